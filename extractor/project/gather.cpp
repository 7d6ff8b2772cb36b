#include "extractor/project/gather.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "extractor/lower/library.h"
#include "extractor/project/free_names.h"

namespace kgen::project {
namespace {

using Path = std::span<const std::string_view>;
using Sort = SourceWriter::Sort;
using Use = FreeName::Use;

constexpr int kMaxDependencyDepth = 200;

// Stands in for a module that the kernel reaches into, as in `geometry.EPSILON`: a class with the members in use.
struct StandIn {
  std::map<std::string, std::string> members;  // Each with the top-level name that it takes.
  std::map<std::string, StandIn> submodules;
};

// One top-level statement of the result, or the overloads of one helper.
struct Piece {
  Position origin;
  const Module* module = nullptr;
  std::vector<const Node*> statements;
  std::string name;
  std::string line;  // An import or an alias, in place of statements.
  std::optional<StandIn> stand_in;

  std::vector<Piece*> needs;
  bool written = false;
};

bool is_python_function(const Node& node) { return node.is(Kind::Function) && node.decorators.empty(); }

bool has_custom_derivative(const Scope& scope, std::string_view helper) {
  return std::ranges::any_of(scope.module->decorated, [&](const Decorated& other) {
    return other.scope == &scope && std::ranges::any_of(other.node->decorators, [&](const Node* decorator) {
             const std::string_view role = syntax::decorator_name(*decorator).text;
             return (role == "func_grad" || role == "func_replay") && decorator->children.size() == 2 &&
                    (*decorator)[1].is_name(helper);
           });
  });
}

bool have_same_text(const Entity& left, const Entity& right) {
  const auto text = [](const Binding& binding) { return binding.statement->source; };
  return left.scope != nullptr && right.scope != nullptr && left.name == right.name &&
         !left.statement().is(Kind::Class) && std::ranges::equal(left.bindings(), right.bindings(), {}, text, text);
}

std::string import_line(const Entity& entity, std::string_view name) {
  const std::string_view imported = entity.name.empty() ? std::string_view(entity.library) : entity.name;
  return fmt::format("{}import {}{}", entity.name.empty() ? "" : "from " + entity.library + " ", imported,
                     imported == name ? "" : fmt::format(" as {}", name));
}

class Gatherer {
 public:
  explicit Gatherer(Resolver& resolver) : resolver_(resolver) {}

  GatheredSource gather(const Decorated& kernel) {
    Module& module = *kernel.scope->module;
    const Node& node = *kernel.node;
    Piece& root = pieces_.emplace_back(Piece{module.position(node), &module, {&node}});
    claims_["wp"] = {{.library = "warp"}};
    claims_[std::string(node.text)] = {{.module = &module}};
    for (const Node* call : module.option_calls) add_options(module, *call, root);
    require_names(*kernel.scope, node, root);
    for (const auto& [name, use] : plain_operators_) {
      const auto claim = claims_.find(name);
      if (claim != claims_.end() && claim->second.entity.scope != nullptr &&
          claim->second.entity.statement().is(Kind::Function))
        refuse_conflict(name, use);
    }
    for (Piece& piece : pieces_) {
      if (piece.line.starts_with("import ") || piece.line.starts_with("from ")) write(piece, Sort::Import);
    }
    for (Piece* piece : root.needs) write_after_needs(*piece);
    for (Piece& piece : pieces_) {
      if (&piece != &root) write_after_needs(piece);
    }
    write(root, Sort::Definition);
    return writer_.take();
  }

 private:
  struct Claim {
    Entity entity;
    Piece* piece = nullptr;
  };

  // The records are forward-only whatever the module says, so that one option is no reason to keep the call.
  void add_options(Module& module, const Node& statement, Piece& root) {
    const Node& call = statement[0];
    if (call.children.size() != 2) return;  // With a second argument it is about another module.
    if (call[1].is(Kind::Dict) && call[1].children.size() == 2 &&
        call[1][0].source.find("enable_backward") != std::string_view::npos)
      return;
    Piece& piece = pieces_.emplace_back(Piece{module.position(statement), &module, {&statement}});
    require_names(module.scope(), statement, piece);
    root.needs.push_back(&piece);
  }

  void require_names(Scope& scope, const Node& node, Piece& user) {
    const Position here = scope.module->position(node);
    if (++depth_ > kMaxDependencyDepth)
      throw ProjectRefusal(reason::kLimitExceeded,
                           fmt::format("definitions depend on each other more than {} deep", kMaxDependencyDepth),
                           here);
    Scope* enclosing = &scope;
    while (enclosing->is_class() && node.is(Kind::Function)) enclosing = enclosing->parent;
    for (const FreeName& name : free_names(node)) {
      const Position use = scope.module->position(*name.node);
      const bool is_optional = name.use == Use::AsOperator || name.use == Use::InStatic;
      const Entity entity = is_optional ? resolve_if_possible(*enclosing, name.path[0], use)
                                        : resolver_.resolve(*enclosing, name.path[0], use);
      if (name.use == Use::AsOperator && (entity.scope == nullptr || !has_decorator(entity.statement(), "func"))) {
        plain_operators_.emplace(name.path[0], use);
        continue;
      }
      Piece* piece = require(entity, name.path[0], Path(name.path).subspan(1), use, user);
      // A helper may use a stand-in that holds the helper itself. Only its body needs it, so that can come later.
      if (piece != nullptr && piece != &user && (!piece->stand_in || name.use != Use::InBody))
        user.needs.push_back(piece);
    }
    --depth_;
  }

  Entity resolve_if_possible(Scope& scope, std::string_view name, const Position& use) {
    try {
      return resolver_.resolve(scope, name, use);
    } catch (const ProjectRefusal&) {
      return {};
    }
  }

  [[noreturn]] static void refuse_conflict(std::string_view name, const Position& use) {
    throw ProjectRefusal(
        reason::kNameConflict,
        fmt::format("the kernel needs two different things called `{}`, and one file cannot hold both", name), use);
  }

  // Makes `name` mean the entity at the top level, and returns the piece that does so, if one is needed.
  Piece* require(const Entity& entity, std::string_view name, Path rest, const Position& use, Piece& user) {
    if (entity.scope != nullptr && entity.scope->is_class()) {
      keep_member(entity, rest, use, user);
      return nullptr;
    }
    if (name == "wp" && entity.is_unbound())
      throw ProjectRefusal(reason::kUndefinedName, "the file does not `import warp as wp`", use);
    const auto [place, is_new] = claims_.try_emplace(std::string(name), Claim{entity});
    Claim& claim = place->second;
    if (claim.entity != entity && !have_same_text(claim.entity, entity)) refuse_conflict(name, use);
    if (entity.is_unbound() || (name == "wp" && !is_new)) return nullptr;
    if (is_new) claim.piece = &pieces_.emplace_back(Piece{.origin = use, .name = std::string(name)});
    if (claim.piece == nullptr) refuse_conflict(name, use);
    Piece& piece = *claim.piece;
    if (!entity.library.empty()) {
      if (!entity.name.empty() && !lower::library_attribute(entity.library, entity.name)) {
        throw ProjectRefusal(
            entity.library.starts_with("warp") ? reason::kUnsupportedFeature : reason::kNeedsInterpreter,
            fmt::format("kgen does not support {}.{}", entity.library, entity.name), use);
      }
      piece.line = import_line(entity, name);
    } else if (entity.module != nullptr) {
      if (is_new) piece.stand_in.emplace();
      add_to_stand_in(*piece.stand_in, *entity.module, rest, use, piece);
    } else if (entity.name != name) {
      piece.line = fmt::format("{} = {}", name, entity.name);
      piece.needs.push_back(require(entity, entity.name, rest, use, user));
    } else {
      if (is_new) adopt_statements(entity, piece);
      require_definition(entity, rest, use, piece);
    }
    return &piece;
  }

  // `a, b = 1, 2` is written once, for whichever name comes first.
  void adopt_statements(const Entity& entity, Piece& piece) {
    piece.module = entity.scope->module;
    std::vector<Entity> siblings;
    for (const Binding& binding : entity.bindings()) {
      const auto [owner, is_first] = owners_.try_emplace(binding.statement, &piece);
      is_first ? piece.statements.push_back(binding.statement) : piece.needs.push_back(owner->second);
      for (const Node* target : is_first ? syntax::targets_of(*binding.statement) : syntax::Nodes()) {
        syntax::for_each_bound_name(*target, [&](const Node& other) {
          if (other.text != entity.name) siblings.push_back({entity.scope, other.text});
        });
      }
    }
    for (const Entity& sibling : siblings) require(sibling, sibling.name, {}, piece.origin, piece);
  }

  // Brings in what the definition needs, and of a class the member that `rest` names.
  void require_definition(const Entity& entity, Path rest, const Position& use, Piece& piece) {
    Scope& scope = *entity.scope;
    for (const Binding& binding : entity.bindings()) {
      const Node& statement = *binding.statement;
      if (is_python_function(statement) || has_decorator(statement, "kernel")) {
        throw ProjectRefusal(reason::kNeedsInterpreter,
                             fmt::format("only Python can call `{}`, which is not a @wp.func", entity.name), use);
      }
      if (!visited_.insert(&statement).second) continue;
      if (statement.is(Kind::Function) && has_custom_derivative(scope, entity.name)) {
        throw ProjectRefusal(
            reason::kUnsupportedFeature,
            fmt::format("`{}` has a custom gradient or replay, which Warp prints too and kgen does not support",
                        entity.name),
            use);
      }
      statement.is(Kind::Class) ? require_class(scope, statement, piece) : require_names(scope, statement, piece);
    }
    const Node& statement = entity.statement();
    if (rest.empty()) return;
    if (statement.is(Kind::Class) && class_form(statement) != ClassForm::Struct) {
      Scope& members = *scope.module->class_scopes.at(&statement);
      if (!members.bindings.contains(rest[0])) {
        throw ProjectRefusal(reason::kNeedsInterpreter,
                             fmt::format("the class {} does not itself define `{}`", entity.name, rest[0]), use);
      }
      keep_member(resolver_.resolve(members, rest[0], use), rest.subspan(1), use, piece);
    } else if (statement.is(Kind::Assign)) {
      follow_alias(scope, *statement.children.back(), rest, use, piece);
    }
  }

  // With `Short = Long`, Short.X needs Long.X.
  void follow_alias(Scope& scope, const Node& value, Path rest, const Position& use, Piece& piece) {
    std::vector<std::string_view> path = dotted_path(value);
    if (path.empty()) return;
    if (++depth_ > kMaxDependencyDepth)
      throw ProjectRefusal(reason::kLimitExceeded, "these aliases go round in a circle", use);
    path.insert(path.end(), rest.begin(), rest.end());
    require(resolver_.resolve(scope, path[0], use), path[0], Path(path).subspan(1), use, piece);
    --depth_;
  }

  void require_class(Scope& scope, const Node& definition, Piece& piece) {
    const ClassForm form = class_form(definition);
    if (form == ClassForm::Group) return;
    for (const syntax::Nodes header : {definition.decorators, definition.children}) {
      for (const Node* node : header) require_names(scope, *node, piece);
    }
    // A field's annotation means the global, even if another field has that name.
    Scope& names = form == ClassForm::Struct ? scope : *scope.module->class_scopes.at(&definition);
    for (const Node* member : definition.body) {
      if (is_essential(form, *member) && visited_.insert(member).second) require_names(names, *member, piece);
      if (form == ClassForm::Struct && member->is(Kind::Annotated) && member->children.size() > 1)
        require_names(names, *member->annotation, piece);
    }
  }

  void keep_member(const Entity& member, Path rest, const Position& use, Piece& piece) {
    if (member.scope == nullptr || !member.scope->is_class())
      throw ProjectRefusal(reason::kNeedsInterpreter, "kgen does not follow an import inside a class", use);
    for (const Binding& binding : member.bindings()) kept_.insert(binding.statement);
    require_definition(member, rest, use, piece);
  }

  void add_to_stand_in(StandIn& stand_in, Module& module, Path rest, const Position& use, Piece& piece) {
    if (rest.empty()) return;
    const Entity member = resolver_.member_of(module, rest[0], use);
    if (member.module != nullptr)
      return add_to_stand_in(stand_in.submodules[std::string(rest[0])], *member.module, rest.subspan(1), use, piece);
    const std::string_view name = member.scope != nullptr ? member.name : rest[0];
    stand_in.members[std::string(rest[0])] = name;
    if (Piece* needed = require(member, name, rest.subspan(1), use, piece)) piece.needs.push_back(needed);
  }

  void write_after_needs(Piece& piece) {
    if (std::exchange(piece.written, true)) return;
    for (Piece* needed : piece.needs) write_after_needs(*needed);
    const bool is_definition = piece.stand_in || (!piece.statements.empty() && !piece.statements[0]->body.empty());
    write(piece, is_definition ? Sort::Definition : Sort::Constant);
  }

  void write(Piece& piece, Sort sort) {
    piece.written = true;
    if (piece.stand_in || !piece.line.empty()) {
      writer_.separate(sort);
      piece.stand_in ? write_stand_in(piece.name, *piece.stand_in, "", piece.origin)
                     : writer_.write_line(piece.line, piece.origin);
    }
    for (const Node* statement : piece.statements) {
      writer_.separate(sort);
      writer_.write(*piece.module, *statement, kept_);
    }
  }

  void write_stand_in(std::string_view name, const StandIn& stand_in, const std::string& indentation,
                      const Position& origin) {
    const std::string inner = indentation + "    ";
    writer_.write_line(fmt::format("{}class {}:", indentation, name), origin);
    for (const auto& [member, global] : stand_in.members) {
      if (member != global && stand_in.members.contains(global)) refuse_conflict(global, origin);
      writer_.write_line(fmt::format("{}{} = {}", inner, member, global), origin);
    }
    for (const auto& [member, submodule] : stand_in.submodules) write_stand_in(member, submodule, inner, origin);
    if (stand_in.members.empty() && stand_in.submodules.empty()) writer_.write_line(inner + "pass", origin);
  }

  Resolver& resolver_;
  std::deque<Piece> pieces_;
  std::map<std::string, Claim, std::less<>> claims_;
  std::map<std::string_view, Position> plain_operators_;  // Those that some function needs to be Warp's own.
  std::unordered_map<const Node*, Piece*> owners_;

  std::unordered_set<const Node*> visited_;
  SourceWriter::Kept kept_;
  SourceWriter writer_;
  int depth_ = 0;
};

}  // namespace

bool is_kernel(Resolver& resolver, const Decorated& candidate) {
  const Node& node = *candidate.node;
  if (node.is(Kind::Invalid)) return node.source.starts_with("@wp.kernel");
  return std::ranges::any_of(node.decorators, [&](const Node* decorator) {
    const std::vector<std::string_view> path = dotted_path(syntax::decorator_name(*decorator));
    if (path.empty() || (path.size() > 1 && path.back() != "kernel")) return false;
    try {
      const Entity entity = resolver.resolve(*candidate.scope, path[0], candidate.scope->module->position(node));
      if (!entity.is_unbound()) return entity.library == "warp" && entity.name == (path.size() == 1 ? "kernel" : "");
    } catch (const ProjectRefusal&) {
      return path[0] == "wp";  // Gathering will say what is wrong.
    }
    return path[0] == "wp";
  });
}

GatheredSource gather_kernel(Resolver& resolver, const Decorated& kernel) {
  const Node& node = *kernel.node;
  if (node.is(Kind::Invalid))
    throw ProjectRefusal(reason::kSyntaxError, std::string(node.text), kernel.scope->module->position(node));
  return Gatherer(resolver).gather(kernel);
}

}  // namespace kgen::project
