#include "extractor/lower/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "extractor/lower/library.h"
#include "extractor/lower/watched.h"
#include "language/codegen_rules.h"
#include "support/ranges.h"
#include "support/utf8.h"

namespace kgen::lower {
namespace {

// Where a statement stands: at the top of the module, or in a class.
struct Scope {
  Names& names;
  std::string prefix;  // "Outer__Inner__", as Warp spells a qualified name.
};

bool is_inert(const Node& statement) {
  return statement.is(Kind::Pass) || (statement.is(Kind::Expression) && statement[0].is_literal());
}

std::string native_identifier(const Scope& scope, std::string_view name) {
  std::string identifier = scope.prefix + std::string(name);
  std::erase_if(identifier, [](char c) { return (c & 0x80) != 0; });
  return identifier;
}

// Whether Warp is sure to meet the construct, and so reject it. Python evaluates the header and what is in wp.static(),
// a constant may rule out a branch or a loop, and nothing may call a helper.
bool is_sure_to_be_lowered(const Node& construct, const Node& function) {
  if (!has_decorator(function, "kernel") || construct.text == "this number" || construct.text == "global") return false;
  return std::ranges::any_of(function.body, [&](const Node* statement) {
    bool holds = statement == &construct;
    if (statement->body.empty() && !statement->is(Kind::Assert) &&
        statement->source.find("static") == std::string_view::npos) {
      syntax::walk(*statement, [&](const Node& node) { holds |= &node == &construct; });
    }
    return holds;
  });
}

// Warp never looks at a branch that a constant rules out, but Python must be able to compile it.
void check_syntax(const Node& statement, bool check_identifiers) {
  syntax::walk(statement, [&](const Node& node) {
    if (node.is(Kind::Invalid)) {
      refuse(node.text.starts_with("nested") ? reason::kLimitExceeded : reason::kSyntaxError, node,
             std::string(node.text));
    }
    const auto why = [&] {
      return is_sure_to_be_lowered(node, statement) ? reason::kUnsupportedSyntax : reason::kUnsupportedFeature;
    };
    if (node.is(Kind::Unsupported) && statement.is(Kind::Function))
      refuse(why(), node, "a kernel cannot hold {}", node.text);
    if (node.is(Kind::Other)) refuse(why(), node, "kgen does not support `{}` here", node.text);
    if (check_identifiers && !node.is(Kind::String) && !is_sure_identifier(node.text)) {
      refuse(reason::kUnsupportedFeature, node, "kgen cannot tell whether Python takes this as a name");
    }
  });
}

// A snippet goes into the C++ as it is, so it must not reach past its own function.
std::string checked_snippet(const Object& object, const Node& at) {
  if (object.string() == nullptr) refuse(reason::kTypeError, at, "a native snippet must be a string");
  const std::string& text = *object.string();
  bool escapes = text.find("_Pragma") != std::string::npos || text.find("%:") != std::string::npos;
  int depth = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    depth += static_cast<int>(text[index] == '{') - static_cast<int>(text[index] == '}');
    escapes |= depth < 0;
    if (text[index] != '#') continue;
    const std::string_view directive = python_strip(std::string_view(text).substr(index + 1, 40));
    escapes |= !directive.starts_with("if") && !directive.starts_with("el") && !directive.starts_with("endif") &&
               !directive.starts_with("pragma unroll");
  }
  if (escapes || depth != 0)
    refuse(reason::kUnsupportedFeature, at,
           "a native snippet may hold no directive but #if and #pragma unroll, and no unmatched brace");
  return text;
}

ir::Inlining read_inlining(const Object& option, const Node& at) {
  if (option.is_none()) return ir::Inlining::Default;
  const Constant* constant = option.as<Constant>();
  if (constant == nullptr || constant->as<bool>() == nullptr || constant->origin != Constant::Origin::Python)
    refuse(reason::kTypeError, at, "`inline` must be True, False or None");
  return *constant->as<bool>() ? ir::Inlining::Always : ir::Inlining::Never;
}

bool is_harmless_decorator(const Object& decorator) {
  return decorator.is_library("typing.no_type_check") || decorator.is_library("typing.final");
}

class ProgramReader {
 public:
  ProgramReader(const syntax::Tree& tree, Program& program) : tree_(tree), program_(program) {
    program_.home.tree = &tree_;
    program_.home.globals.dialect = program_.dialect;
    program_.home.globals["wp"] = LibraryName{"warp"};
  }

  void read_global(const Node& statement) { read_statement(statement, {program_.home.globals}); }

  void read_statements() {
    const bool ascii = is_ascii(tree_.source);
    for (const Node* statement : tree_.statements) {
      if (!ascii || !tree_.is_plain) check_syntax(*statement, !ascii);
      read_global(*statement);
    }
  }

  void finish() {
    if (program_.kernel == nullptr) throw Refusal(reason::kNoKernel, "the source defines no @wp.kernel");
    apply_options(module_options_, kernel_options_, *program_.kernel->node, program_);
  }

 private:
  Evaluator evaluator(const Scope& scope) const {
    return Evaluator(program_.home.globals, scope.prefix.empty() ? nullptr : &scope.names);
  }

  void read_statement(const Node& statement, const Scope& scope) {
    if (is_inert(statement)) return;
    switch (statement.kind) {
      case Kind::Import:
      case Kind::ImportFrom: return read_import(statement, scope);
      case Kind::Function: return read_function(statement, scope);
      case Kind::Class: return read_class(statement, scope);
      case Kind::Annotated:
      case Kind::Assign: {
        if (statement.children.size() == 1) return;
        const Object value = evaluator(scope).evaluate(*statement.children.back());
        if (statement.children.size() == 2 && statement[0].is(Kind::Attribute))
          return read_config(statement[0], value, scope);
        for (const Node* target : syntax::targets_of(statement)) bind(*target, value, scope);
        return;
      }
      case Kind::Expression:
        if (const Node& call = statement[0]; call.is(Kind::Call) && call.children.size() == 2 &&
                                             evaluator(scope).evaluate(call[0]).is_library("warp.set_module_options")) {
          module_options_.push_back(read_whole(evaluator(scope).evaluate(call[1]), call));
          return;
        }
        [[fallthrough]];
      default: refuse_evaluation(statement);
    }
  }

  // Warp copies these settings into a module when it first hears of it, so later ones are refused.
  void read_config(const Node& target, const Object& value, const Scope& scope) {
    const bool is_early = !has_struct_ && program_.definitions.empty() && module_options_.empty();
    if (!is_early || !evaluator(scope).evaluate(target[0]).is_library("warp.config")) refuse_evaluation(target);
    if (target.text == "max_unroll") {
      program_.max_unroll = small_integer(value, target, target.text);
    } else if (target.text == "default_grid_stride") {
      program_.cuda.grid_stride = is_true(value, target);
    } else {
      refuse_evaluation(target);
    }
  }

  void bind(const Node& target, const Object& value, const Scope& scope) {
    if (target.is(Kind::Name)) {
      scope.names[target.text] = value;
      return;
    }
    const auto* collection = value.as<Collection>();
    if (!target.is(Kind::Tuple) || collection == nullptr || collection->kind == Kind::Dict ||
        collection->items->size() != target.children.size()) {
      refuse_evaluation(target);
    }
    for (std::size_t index = 0; index < target.children.size(); ++index) {
      const Object& item = (*collection->items)[index];
      bind(target[index], target[index].is_name(kUnreadTarget) ? item : read_item(item, target), scope);
    }
  }

  void read_import(const Node& statement, const Scope& scope) const {
    for (const Node* alias : statement.children) {
      const std::string_view module = statement.is(Kind::Import) ? alias->text : statement.text;
      if (!is_known_module(module)) refuse(reason::kForeignLibrary, statement, "only Python can import {}", module);
      if (alias->text == "*") refuse_evaluation(statement);
      const bool renamed = !alias->children.empty();
      const std::string_view name = renamed ? (*alias)[0].text : alias->text.substr(0, alias->text.find('.'));
      const auto member = statement.is(Kind::Import) ? LibraryName{std::string(renamed ? module : name)}
                                                     : library_attribute(module, alias->text, *program_.dialect);
      const auto* builtin = member ? member->as<const Builtin*>() : nullptr;
      if (!member || (builtin != nullptr && !member->is_function()))
        refuse_library_attribute(module, alias->text, *program_.dialect, *alias);
      scope.names[name] = *member;
    }
  }

  // The decorator that says what the function is. Others may stand around it if they leave the function as it is.
  const Node& main_decorator(const Node& function, const Scope& scope) const {
    std::vector<const Node*> decorators(function.decorators.begin(), function.decorators.end());
    if (!scope.prefix.empty() && decorators.size() > 1 && decorators[0]->is_name("staticmethod")) {
      if (scope.names.contains(function.text) || !has_decorator(function, "func")) refuse_evaluation(function);
      decorators.erase(decorators.begin());
    }
    while (decorators.size() > 1 && is_harmless_decorator(evaluator(scope).evaluate(*decorators.back())))
      decorators.pop_back();
    if (decorators.size() != 1)
      refuse(reason::kNeedsInterpreter, function, "`{}` is a Python function, not a plain @wp.func", function.text);
    return *decorators[0];
  }

  void read_function(const Node& node, const Scope& scope) {
    const Node& decorator = main_decorator(node, scope);
    const Object role = evaluator(scope).evaluate(syntax::decorator_name(decorator));
    const auto options = decorator.is(Kind::Call) ? evaluator(scope).arguments_of(decorator) : Evaluator::Arguments();
    Definition& definition = read_signature(node, program_.home, evaluator(scope), program_);
    if (role.is_library("warp.kernel")) return add_kernel(definition, options, scope);
    if (role.is_library("warp.func_grad")) return add_callback(definition, ir::Role::CustomGradient, options, scope);
    if (role.is_library("warp.func_replay")) return add_callback(definition, ir::Role::CustomReplay, options, scope);
    if (role.is_library("warp.func_native") && decorator[0].is(Kind::Attribute)) {
      const auto bound = options.bind({"snippet", "adj_snippet", "replay_snippet"});
      if (!bound || bound->front() == nullptr) refuse(reason::kTypeError, decorator, "wp.func_native needs a snippet");
      const auto given = [&](int index) { return (*bound)[index] != nullptr && !(*bound)[index]->is_none(); };
      definition.snippets = {checked_snippet(*bound->front(), decorator),
                             given(1) ? checked_snippet(*(*bound)[1], decorator) : ""};
      if (definition.declared_result && definition.declared_result->is(TypeKind::Struct))
        refuse(reason::kUnsupportedFeature, node, "Warp does not let a native function return a struct");
      if (given(2)) definition.snippets->replay = checked_snippet(*(*bound)[2], decorator);
    } else {
      const Object* inlining = program_.dialect->codegen.inline_option ? options.keyword("inline") : nullptr;
      const std::size_t known = (options.keyword("module") != nullptr ? 1U : 0U) + (inlining != nullptr ? 1U : 0U);
      if (!role.is_library("warp.func") || options.size() != known)
        refuse(reason::kUnsupportedFeature, decorator, "kgen does not support this decorator");
      if (inlining != nullptr) definition.inlining = read_inlining(*inlining, decorator);
    }
    add_helper(definition, scope);
  }

  void add_kernel(Definition& definition, const Evaluator::Arguments& options, const Scope& scope) {
    const Node& node = *definition.node;
    if (program_.kernel != nullptr || !scope.prefix.empty())
      refuse(reason::kUnsupportedFeature, node, "a record holds one kernel, at the top level");
    if (!is_ascii(node.text))
      refuse(reason::kUnsupportedFeature, node, "Warp drops the non-ASCII letters from a kernel's name");
    if (definition.declared_result) refuse(reason::kTypeError, node, "a kernel cannot return a value");
    for (std::size_t index = 0; index < node.children.size(); ++index) {
      if (definition.parameters[index].type.is(TypeKind::Tile))
        refuse(reason::kTypeError, node[index], "a kernel cannot take a tile");
      if (definition.by_reference[index] || definition.parameters[index].type.is_opaque("Function"))
        refuse(reason::kTypeError, node[index], "only a helper can take a reference or a function");
      if (definition.parameters[index].type.is(TypeKind::Tuple))
        refuse(reason::kUnsupportedFeature, node[index], "kgen does not support a kernel that takes a tuple");
      if (is_generic(definition.parameters[index].type))
        refuse(reason::kGenericKernel, node[index], "this parameter's type is known only at launch");
    }
    definition.native_name = node.text;
    program_.kernel = &definition;
    kernel_options_ = options;
    scope.names[node.text] = LibraryName{"kernel"};
  }

  // Where the source calls Warp's own function of this name too, that has taken the first numbers.
  std::string number_helper(const std::string& key) {
    const bool uses_warps =
        count_warp_definitions(key) > 0 && tree_.source.find("wp." + key + "(") != std::string::npos;
    return fmt::format("{}_{}", key, definitions_by_key_[key]++ + (uses_warps ? count_warp_definitions(key) : 0));
  }

  void add_helper(Definition& definition, const Scope& scope) {
    definition.key = native_identifier(scope, definition.node->text);
    definition.native_name = number_helper(definition.key);
    Object& named = scope.names[definition.node->text];
    if (named.as<const Builtin*>() != nullptr || named.as<WarpFunction>() != nullptr)
      refuse(reason::kUnsupportedFeature, *definition.node, "kgen does not support adding overloads to a builtin");
    if (named.as<Overloads*>() == nullptr) named = &program_.overload_sets.emplace_back();
    (*named.as<Overloads*>())->add(definition);
  }

  // It belongs to the first overload whose parameters it starts with.
  void add_callback(Definition& callback, ir::Role role, const Evaluator::Arguments& options, const Scope& scope) {
    const Node& node = *callback.node;
    Overloads* const* overloads = options.positional.size() == 1 ? options.positional[0].as<Overloads*>() : nullptr;
    if (overloads == nullptr)
      refuse(reason::kUnsupportedFeature, node, "kgen supports a custom gradient or replay of a @wp.func only");
    const bool is_gradient = role == ir::Role::CustomGradient;
    const auto found = std::ranges::find_if((*overloads)->concrete, [&](const Definition* helper) {
      const auto ends =
          std::ranges::mismatch(helper->parameters, callback.parameters, {}, &NamedType::type, &NamedType::type);
      return ends.in1 == helper->parameters.end() && (is_gradient || ends.in2 == callback.parameters.end());
    });
    if (found == (*overloads)->concrete.end() || (*found)->snippets)
      refuse(reason::kUnsupportedFeature, node, "no plain overload of the helper takes these parameters");
    Definition& helper = **found;
    callback.role = role;
    callback.inlining = helper.inlining;
    callback.native_name = is_gradient ? helper.native_name : number_helper("replay_" + helper.key);
    (is_gradient ? helper.custom_gradient : helper.custom_replay) = &callback;
    scope.names[node.text] = LibraryName{"function"};
  }

  void read_class(const Node& node, const Scope& scope) {
    const auto only = [&](syntax::Nodes nodes) {
      if (nodes.size() > 1) refuse_evaluation(*nodes[1]);
      return nodes.empty() ? Object() : evaluator(scope).evaluate(*nodes[0]);
    };
    const Object decorator = only(node.decorators);
    const Object base = only(node.children);
    const bool is_flag = base.is_library("enum.IntFlag");
    if ((is_flag || base.is_library("enum.IntEnum")) && (decorator.is_none() || decorator.is_library("enum.unique"))) {
      return read_enum(node, scope, is_flag ? Constant::Origin::IntFlag : Constant::Origin::IntEnum);
    }
    if (base.is_library("enum.Enum") && (decorator.is_none() || decorator.is_library("enum.unique")))
      return read_plain_enum(node, scope);
    if (base.as<TypeObject>() != nullptr && base.as<TypeObject>()->type.is_composite() && decorator.is_none()) {
      // A named vector or matrix type. A member could change how it behaves.
      for (const Node* statement : node.body) {
        if (!is_inert(*statement))
          refuse(reason::kUnsupportedFeature, *statement, "kgen does not support members in a vector or matrix class");
      }
      scope.names[node.text] = base;
      return;
    }
    if (!base.is_none() && !base.is_library("builtins.object")) refuse_evaluation(node[0]);
    if (decorator.is_library("warp.struct")) return read_struct(node, scope);
    if (!decorator.is_none()) refuse_evaluation(*node.decorators[0]);
    auto members = std::make_shared<Names>();
    const Scope inner{*members, native_identifier(scope, node.text) + "__"};
    for (const Node* statement : node.body) read_statement(*statement, inner);
    scope.names[node.text] = Class{members};
  }

  void read_struct(const Node& node, const Scope& scope) {
    has_struct_ = true;
    std::vector<NamedType> fields;
    for (const Node* statement : node.body) {
      if (is_inert(*statement)) continue;
      if (!statement->is(Kind::Annotated) || !(*statement)[0].is(Kind::Name)) refuse_evaluation(*statement);
      if (statement->children.size() > 1) evaluator(scope).evaluate((*statement)[1]);
      const std::string_view name = (*statement)[0].text;
      if (name.starts_with("__") || contains(fields, name, &NamedType::name)) refuse_evaluation(*statement);
      fields.push_back({std::string(name), evaluator(scope).annotation(*statement->annotation)});
    }
    scope.names[node.text] = TypeObject{make_struct_type(native_identifier(scope, node.text), std::move(fields), node)};
  }

  // Its members are no values to Warp, but each has one.
  void read_plain_enum(const Node& node, const Scope& scope) {
    auto members = std::make_shared<Names>();
    for (const Node* statement : node.body) {
      if (is_inert(*statement)) continue;
      if (!statement->is(Kind::Assign) || statement->children.size() != 2 || !(*statement)[0].is(Kind::Name) ||
          (*statement)[0].text.starts_with('_'))
        refuse_evaluation(*statement);
      Object value = evaluator(scope).evaluate((*statement)[1]);
      const bool only_counts =
          std::ranges::all_of(node.body, [](const Node* member) { return is_inert(*member) || counts_on(*member); });
      if (value.is_library("enum.auto()") && only_counts) value = python_int(std::ssize(*members) + 1);
      if (value.as<Constant>() == nullptr) refuse_evaluation(*statement);
      (*members)[(*statement)[0].text] = Class{std::make_shared<Names>(Names{{"value", value}, {"_value_", value}})};
    }
    scope.names[node.text] = Class{members};
  }

  void read_enum(const Node& node, const Scope& scope, Constant::Origin origin) {
    auto members = std::make_shared<Names>();
    int highest = 0;
    bool in_order = true;  // Python versions disagree on auto() after members that are out of order.
    for (const Node* statement : node.body) {
      if (is_inert(*statement)) continue;
      if (statement->is(Kind::Function) && statement->decorators.size() == 2) {
        read_function(*statement, {*members, native_identifier(scope, node.text) + "__"});
        continue;
      }
      const bool assigns =
          (statement->is(Kind::Assign) || statement->is(Kind::Annotated)) && statement->children.size() == 2;
      const std::string_view name = assigns && (*statement)[0].is(Kind::Name) ? (*statement)[0].text : "_";
      if (name.starts_with('_') || members->contains(name)) refuse_evaluation(*statement);
      Object value = Evaluator(program_.home.globals, members.get()).evaluate((*statement)[1]);
      if (value.is_library("enum.auto()") && in_order && counts_on(*statement)) {
        value =
            python_int(origin == Constant::Origin::IntFlag ? 1L << std::bit_width<unsigned>(highest) : highest + 1L);
      }
      const ir::Number& number = plain_number(value, *statement);
      // Python passes a member through int().
      const double* real = origin == Constant::Origin::IntEnum ? std::get_if<double>(&number) : nullptr;
      if (real != nullptr ? !(std::abs(*real) < 0x1p53) : !std::holds_alternative<Integer>(number))
        refuse_evaluation(*statement);
      const Integer integer = real != nullptr ? static_cast<Integer>(*real) : std::get<Integer>(number);
      in_order &= integer >= highest && integer < 1 << 30;
      if (in_order) highest = static_cast<int>(integer);
      (*members)[name] = python_constant(integer);
    }
    for (auto& [name, member] : *members) {
      if (auto* constant = std::get_if<Constant>(&member)) constant->origin = origin;
    }
    scope.names[node.text] = Class{members};
  }

  const syntax::Tree& tree_;
  Program& program_;
  std::unordered_map<std::string, int> definitions_by_key_;
  std::vector<Object> module_options_;
  Evaluator::Arguments kernel_options_;
  bool has_struct_ = false;
};

}  // namespace

void read_program(const syntax::Tree& tree, Program& program) {
  ProgramReader reader(tree, program);
  reader.read_statements();
  reader.finish();
}

void read_program_leniently(const syntax::Tree& tree, Program& program,
                            const std::function<void(const Node&, const std::function<void()>&)>& attempt) {
  ProgramReader reader(tree, program);
  for (const Node* statement : tree.statements) attempt(*statement, [&] { reader.read_global(*statement); });
}

bool counts_on(const Node& member) {
  const bool has_value = (member.is(Kind::Assign) || member.is(Kind::Annotated)) && member.children.size() == 2;
  return has_value && member[1].is(Kind::Call) && member[1].children.size() == 1 && member[1][0].text == "auto";
}

bool is_true_after(std::string_view definitions, std::string_view expression, const Dialect& dialect,
                   std::set<int>& reads) {
  const std::string source = fmt::format("{}\n_ = ({})\n", definitions, expression);
  const syntax::Tree tree = syntax::parse(source);
  Program program;
  program.dialect = &dialect;
  program.home.globals.reads = &reads;
  ProgramReader(tree, program).read_statements();
  return is_true(program.home.globals["_"], *tree.statements.back());
}

}  // namespace kgen::lower
