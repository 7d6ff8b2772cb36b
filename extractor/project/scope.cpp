#include "extractor/project/scope.h"

namespace kgen::project {
namespace {

class ScopeReader {
 public:
  explicit ScopeReader(PythonModule& module) : module_(module) {}

  void read(syntax::Nodes statements, Scope& scope, const Guard* guard) {
    for (const Node* statement : statements) read({statement, &scope, guard});
  }

 private:
  void read(const Placed& placed) {
    const Node& statement = *placed.node;
    module_.statements.push_back(placed);
    read_inline_bindings(placed);
    read_handed_on(placed);
    switch (statement.kind) {
      case Kind::Function:
      case Kind::Class: return read_definition(placed);
      case Kind::Import:
      case Kind::ImportFrom: return read_import(placed);
      case Kind::Invalid:
        read_invalid(placed);
        // The body of a definition that does not parse binds nothing out here.
        if (statement.source.starts_with('@') || statement.source.starts_with("def ")) return;
        break;
      case Kind::Other:
        if (statement.text == "global" || statement.text == "nonlocal") return read_declaration(placed);
        bind_targets(statement.children, placed);
        break;
      default:
        if (!statement.is(Kind::Annotated) || statement.children.size() > 1)
          bind_targets(syntax::targets_of(statement), placed);
    }
    const bool always_runs = statement.is(Kind::Other) && (statement.text == "with" || statement.text == "finally");
    for (const bool is_else : {false, true}) {
      const syntax::Nodes block = is_else ? statement.orelse : statement.body;
      if (block.empty()) continue;
      read(block, *placed.scope,
           always_runs ? placed.guard : &module_.guards.emplace_back(&statement, is_else, placed.scope, placed.guard));
    }
  }

  static void bind(std::string_view name, Binding binding, Scope& scope) {
    const auto outside = scope.declared_outside.find(name);
    if (outside == scope.declared_outside.end()) return scope.bindings[name].push_back(binding);
    binding.runs_in = &scope;
    outside->second->bindings[name].push_back(binding);
  }

  static void bind_targets(syntax::Nodes targets, const Placed& placed) {
    for (const Node* target : targets) {
      syntax::for_each_bound_name(
          *target, [&](const Node& name) { bind(name.text, {placed.node, placed.guard}, *placed.scope); });
    }
  }

  static void read_inline_bindings(const Placed& placed) {
    Scope& scope = *placed.scope;
    walk_header(*placed.node, [&](const Node& node) {
      if (node.is(Kind::Assign)) bind(node[0].text, {.statement = &node, .runs_in = &scope}, scope);
      if (!node.is(Kind::For)) return;
      syntax::for_each_bound_name(
          node[0], [&](const Node& name) { scope.comprehension_variables[name.text].push_back({&node}); });
    });
  }

  static void read_handed_on(const Placed& placed) {
    const Node& statement = *placed.node;
    if (statement.is(Kind::Return) && !statement.children.empty()) placed.scope->returned.push_back(&statement[0]);
    if ((!statement.is(Kind::Assign) && !statement.is(Kind::Annotated)) || statement.children.size() == 1) return;
    if (!statement[0].is(Kind::Attribute) || !statement[0][0].is_name("self")) return;
    for (Scope* outer = placed.scope; outer != nullptr; outer = outer->parent) {
      if (outer->is_class()) outer->stored[statement[0].text].push_back(placed);
    }
  }

  void read_definition(const Placed& placed) {
    const Node& definition = *placed.node;
    bind(definition.text, {&definition, placed.guard}, *placed.scope);
    if (const Node* helper = derived_helper(definition)) {
      if (helper->is(Kind::Name)) placed.scope->derivatives[helper->text].push_back(placed);
      return;
    }
    // What a kernel or helper assigns, it assigns on the device.
    if (has_decorator(definition, "kernel") || has_decorator(definition, "func")) return;
    Scope& inner = module_.scopes.emplace_back(Scope{&module_, placed.scope, &definition, placed.guard});
    module_.inner_scopes[&definition] = &inner;
    for (const Node* parameter : definition.children) {
      if (parameter->is(Kind::Parameter)) inner.bindings[parameter->text].push_back({parameter});
    }
    read(definition.body, inner, nullptr);
  }

  static void read_import(const Placed& placed) {
    for (const Node* alias : placed.node->children) {
      const Binding binding{placed.node, placed.guard, alias};
      const std::string_view name =
          alias->children.empty() ? alias->text.substr(0, alias->text.find('.')) : (*alias)[0].text;
      name == "*" ? placed.scope->star_imports.push_back(binding) : bind(name, binding, *placed.scope);
    }
  }

  void read_declaration(const Placed& placed) {
    syntax::for_each_bound_name((*placed.node)[0], [&](const Node& name) {
      Scope* home = placed.node->text == "global" ? &module_.scope() : placed.scope->parent;
      // The function that owns a nonlocal may assign it only further down, so the nearest one is the fallback.
      for (Scope* outer = home; outer != nullptr && outer->owner != nullptr; outer = outer->parent) {
        if (!outer->is_function() || !outer->bindings.contains(name.text)) continue;
        home = outer;
        break;
      }
      if (home != nullptr && home != placed.scope) placed.scope->declared_outside[name.text] = home;
    });
  }

  void read_invalid(const Placed& placed) const {
    const Node& statement = *placed.node;
    for (const Node* name : statement.children) {
      const std::string_view after(name->source.end(), module_.tree.source.end());
      if (after.starts_with('.') && !statement.source.starts_with("import")) continue;
      bind(name->text, {&statement, placed.guard}, *placed.scope);
      if (!statement.body.empty()) break;
    }
  }

  PythonModule& module_;
};

}  // namespace

bool Binding::is_plain() const {
  return runs_in == nullptr && (alias != nullptr || statement->is(Kind::Function) || statement->is(Kind::Class) ||
                                statement->is(Kind::Assign) || statement->is(Kind::Annotated));
}

bool Binding::is_helper() const {
  return statement->is(Kind::Function) &&
         (has_decorator(*statement, "func") || has_decorator(*statement, "func_native"));
}

Scope* Scope::function() {
  Scope* scope = this;
  while (scope != nullptr && !scope->is_function()) scope = scope->parent;
  return scope;
}

const Node* derived_helper(const Node& function) {
  for (const Node* decorator : function.decorators) {
    if (!decorator->is(Kind::Call) || decorator->children.size() != 2) continue;
    if ((*decorator)[0].text == "func_grad" || (*decorator)[0].text == "func_replay") return &(*decorator)[1];
  }
  return nullptr;
}

std::unique_ptr<PythonModule> read_module(std::string path, const std::shared_ptr<SourceFile>& file) {
  auto module = std::make_unique<PythonModule>(PythonModule{std::move(path), file});
  module->tree = syntax::parse(module->file->text);
  ScopeReader(*module).read(module->tree.statements, module->scopes.emplace_back(Scope{module.get()}), nullptr);
  for (const Placed& placed : module->statements) {
    const Node& node = *placed.node;
    if (has_decorator(node, "kernel") || has_decorator(node, "func") || derived_helper(node) != nullptr)
      file->device_code.emplace_back(node.first_line, node.last_line);
  }
  return module;
}

}  // namespace kgen::project
