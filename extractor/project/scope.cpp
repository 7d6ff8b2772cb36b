#include "extractor/project/scope.h"

#include <algorithm>

namespace kgen::project {
namespace {

bool has_block(const Node& statement) { return !statement.body.empty(); }

class ScopeReader {
 public:
  explicit ScopeReader(Module& module) : module_(module) {}

  void read(syntax::Nodes statements, Scope& scope) {
    for (const Node* statement : statements) read(*statement, scope);
  }

 private:
  void read(const Node& statement, Scope& scope) {
    switch (statement.kind) {
      case Kind::Function:
      case Kind::Class: return read_definition(statement, scope);
      case Kind::Import:
      case Kind::ImportFrom: return read_import(statement, scope);
      case Kind::Expression: return read_call(statement, scope);
      case Kind::Invalid:
        if (statement.source.starts_with('@')) module_.decorated.push_back({&statement, &scope});
        [[fallthrough]];
      case Kind::Other: read_passed_over(statement, scope); break;
      default: read_targets(statement, scope);
    }
    // The body of a definition that does not parse binds nothing out here.
    const bool is_broken_definition =
        statement.is(Kind::Invalid) && (statement.source.starts_with('@') || statement.source.starts_with("def "));
    if (!has_block(statement) || is_broken_definition) return;
    read(statement.body, scope);
    read(statement.orelse, scope);
  }

  void read_definition(const Node& definition, Scope& scope) {
    scope.bindings[definition.text].push_back({&definition});
    if (definition.is(Kind::Function) && !definition.decorators.empty())
      module_.decorated.push_back({&definition, &scope});
    // What a kernel or helper assigns, it assigns on the device.
    if (has_decorator(definition, "kernel") || has_decorator(definition, "func")) return;
    Scope& inner = module_.scopes.emplace_back(Scope{&module_, &scope, &definition});
    if (definition.is(Kind::Class)) module_.class_scopes[&definition] = &inner;
    for (const Node* parameter : definition.children) {
      if (parameter->is(Kind::Parameter)) inner.bindings[parameter->text].push_back({parameter});
    }
    read(definition.body, inner);
  }

  static void read_import(const Node& statement, Scope& scope) {
    for (const Node* alias : statement.children) {
      const std::string_view name =
          alias->children.empty() ? alias->text.substr(0, alias->text.find('.')) : (*alias)[0].text;
      if (name == "*") {
        scope.star_imports.push_back(&statement);
      } else {
        scope.bindings[name].push_back({&statement, alias});
      }
    }
  }

  void read_call(const Node& statement, const Scope& scope) {
    const Node& call = statement[0];
    if (!call.is(Kind::Call)) return;
    if (call[0].text == "set_module_options" && scope.owner == nullptr) module_.option_calls.push_back(&statement);
    if (call[0].is(Kind::Attribute) && call[0][0].is(Kind::Name)) module_.changed.emplace(call[0][0].text);
  }

  void read_passed_over(const Node& statement, Scope& scope) {
    const bool is_broken_definition = statement.is(Kind::Invalid) && has_block(statement);
    std::vector<const Node*> names;
    for (const Node* target : statement.children)
      syntax::for_each_bound_name(*target, [&](const Node& name) { names.push_back(&name); });
    for (const Node* name : names) {
      const std::string_view after(name->source.end(), module_.tree.source.end());
      if (after.starts_with('.') && !statement.source.starts_with("import")) continue;
      scope.bindings[name->text].push_back({&statement});
      if (is_broken_definition) break;
      if (statement.text == "global") module_.scope().bindings[name->text].push_back({&statement});
      for (Scope* outer = scope.parent; statement.text == "nonlocal" && outer != nullptr && outer->owner != nullptr;
           outer = outer->parent) {
        outer->bindings[name->text].push_back({&statement});
      }
    }
  }

  void read_targets(const Node& statement, Scope& scope) {
    if (statement.is(Kind::Annotated) && statement.children.size() == 1) return;
    for (const Node* target : syntax::targets_of(statement)) {
      syntax::for_each_bound_name(*target,
                                  [&](const Node& name) { scope.bindings[name.text].push_back({&statement}); });
      if (!target->is(Kind::Attribute) && !target->is(Kind::Subscript)) continue;
      const Node& object = (*target)[0];
      if (object.is(Kind::Name)) module_.changed.emplace(object.text);
      const Node& member = target->is(Kind::Attribute) ? *target : object;
      if (member.is(Kind::Attribute) && member[0].is(Kind::Name)) module_.changed.emplace(member.source);
    }
  }

  Module& module_;
};

}  // namespace

bool Binding::is_plain() const {
  return alias != nullptr || statement->is(Kind::Function) || statement->is(Kind::Class) ||
         statement->is(Kind::Assign) || statement->is(Kind::Annotated);
}

std::unique_ptr<Module> read_module(std::string path, std::shared_ptr<const SourceFile> file) {
  auto module = std::make_unique<Module>(Module{std::move(path), std::move(file)});
  module->tree = syntax::parse(module->file->text);
  ScopeReader(*module).read(module->tree.statements, module->scopes.emplace_back(Scope{module.get()}));
  for (const std::string_view name : module->tree.assigned_inline) module->changed.emplace(name);
  return module;
}

}  // namespace kgen::project
