#include "extractor/project/gather.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "extractor/lower/library.h"
#include "extractor/lower/program.h"
#include "extractor/project/assignments.h"
#include "extractor/project/options.h"
#include "extractor/project/renames.h"
#include "extractor/translate.h"
#include "support/utf8.h"

namespace kgen::project {
namespace {

using Path = std::span<const std::string_view>;
using Use = FreeName::Use;

constexpr int kMaxDependencyDepth = 200;
constexpr std::size_t kMaxRenames = 200;

// Stands in for a module that the kernel reaches into, as in `geometry.EPSILON`: a class with the members in use.
struct StandIn {
  std::map<std::string, std::string> members;  // Each with the top-level name that it takes.
  std::map<std::string, StandIn> submodules;
};

// One top-level statement of the result, or the overloads of one helper.
struct Piece {
  Position origin;
  const PythonModule* module = nullptr;
  std::vector<const Node*> statements;
  std::string name;
  std::string line;  // An import or an alias, in place of statements.
  std::optional<StandIn> stand_in;

  std::vector<Piece*> needs;
  bool written = false;
};

bool is_python_function(const Node& node) { return node.is(Kind::Function) && node.decorators.empty(); }

bool unpacks(const Node& statement) {
  return !std::ranges::all_of(syntax::targets_of(statement), [](const Node* target) { return target->is(Kind::Name); });
}

bool have_same_text(const Entity& left, const Entity& right) {
  // Equal text may still name different things, but then those are in conflict.
  return left.scope != nullptr && right.scope != nullptr && left.name == right.name &&
         !left.statement().is(Kind::Class) && !unpacks(left.statement()) &&
         std::ranges::equal(left.statements, right.statements, {}, &Node::source, &Node::source);
}

// Whether the file binds the name only below this use of it, which Python makes on import.
bool is_bound_later(Scope& scope, const FreeName& name) {
  const Bindings& globals = scope.module->scope().bindings;
  const auto bound = globals.find(name.path[0]);
  return scope.function() == nullptr && !(scope.is_class() && scope.bindings.contains(name.path[0])) &&
         bound != globals.end() && std::ranges::all_of(bound->second, [&](const Binding& binding) {
           return binding.runs_in == nullptr && binding.line() > name.node->location.line;
         });
}

// Until a class has bound a name, its body means the global, as in a stand-in's `EPSILON = EPSILON`.
Scope& scope_of_use(Scope& scope, std::string_view name, const Node& use) {
  const auto bound = scope.bindings.find(name);
  const bool is_pending = scope.is_class() && bound != scope.bindings.end() &&
                          bound->second.front().statement->source.end() > use.source.begin();
  return is_pending ? scope.module->scope() : scope;
}

// A decorator or a metaclass may give a class other members than those written in it.
void check_class_is_plain(const PythonModule& module, const Node& definition) {
  for (const syntax::Nodes header : {definition.decorators, definition.children}) {
    for (const Node* node : header) {
      const std::string_view name = syntax::decorator_name(*node).text;
      const bool is_harmless = header.data() == definition.decorators.data()
                                   ? name == "dataclass" || name == "final" || name == "total_ordering"
                                   : !node->is(Kind::Keyword) || (*node)[0].text == "ABCMeta";
      if (is_harmless) continue;
      throw ProjectRefusal(reason::kNeedsInterpreter,
                           fmt::format("only Python can tell what this does to the class {}", definition.text),
                           module.position(*node));
    }
  }
}

// A record has none of a struct's constants, so there the name would mean a global.
void check_field_names_no_member(const Scope& members, const Node& field) {
  for (const FreeName& name : free_names(*field.annotation)) {
    const auto bound = members.bindings.find(name.path[0]);
    if (bound == members.bindings.end() || bound->second[0].statement->is(Kind::Function)) continue;
    throw ProjectRefusal(reason::kUnsupportedFeature, "kgen does not support a field whose type names a member",
                         members.module->position(*name.node));
  }
}

std::string import_line(const Entity& entity, std::string_view name) {
  const std::string_view imported = entity.name.empty() ? std::string_view(entity.library) : entity.name;
  return fmt::format("{}import {}{}", entity.name.empty() ? "" : "from " + entity.library + " ", imported,
                     imported == name ? "" : fmt::format(" as {}", name));
}

ProjectRefusal conflict(std::string_view name, const Position& use) {
  return {reason::kNameConflict,
          fmt::format("the kernel needs two different things called `{}`, and cannot rename either", name), use};
}

// Warp makes a variable of a global that a function reads, which the function may then assign.
bool assigns(const Node& function, std::string_view name) {
  bool found = false;
  syntax::walk(function, [&](const Node& node) {
    for (const Node* target : syntax::targets_of(node))
      syntax::for_each_bound_name(*target, [&](const Node& bound) { found |= bound.text == name; });
  });
  return found;
}

class Gatherer {
 public:
  Gatherer(Resolver& resolver, const Renames& renames, Reads& reads)
      : resolver_(resolver), renames_(renames), assignments_(reads) {
    claims_["wp"] = {{.library = "warp"}};
  }

  GatheredSource gather(const Placed& kernel, const KernelOverload& overload, const KernelOptions& options) {
    PythonModule& module = *kernel.scope->module;
    const Node& node = *kernel.node;
    Piece& root = pieces_.emplace_back(Piece{module.position(node), &module, {&node}});
    claims_[std::string(node.text)] = {{.module = &module}};
    // Not as an assignment to wp.config, which would outlast the record in a program that loads several.
    if (const auto& setting = options.max_unroll) {
      root.needs.push_back(&pieces_.emplace_back(
          Piece{.origin = {module.file, {setting->line, 0}},
                .line = fmt::format(R"(wp.set_module_options({{"max_unroll": {}}}))", setting->value)}));
    }
    for (const Node* call : options.calls) {
      Piece& piece = pieces_.emplace_back(Piece{module.position(*call), &module, {call}});
      require_names(module.scope(), *call, piece);
      root.needs.push_back(&piece);
    }
    apply_overload(overload, root);
    require_names(*kernel.scope, node, root);
    return finish(root);
  }

  // The definitions that the expression needs.
  GatheredSource gather(Scope& scope, const Node& expression) {
    Piece& root = pieces_.emplace_back(Piece{scope.module->position(expression)});
    require_names(scope, expression, root);
    return finish(root);
  }

 private:
  struct Claim {
    Entity entity;
    Piece* piece = nullptr;
    std::string name;  // In the project.
  };

  void apply_overload(const KernelOverload& overload, Piece& kernel) {
    for (const LoopValue& loop : overload.loop_values) require_names(*loop.scope, *loop.value, kernel);
    for (const auto& [annotation, type] : overload.types) {
      syntax::walk(*type, [&](const Node& node) {
        const auto loop = std::ranges::find(overload.loop_values, node.text, &LoopValue::variable);
        if (node.is(Kind::Name) && loop != overload.loop_values.end())
          edits_.replace(node.source, edits_.apply(loop->value->source));
      });
      require_names(*overload.scope, *type, kernel);
      edits_.replace(annotation->source, edits_.apply(type->source));
    }
  }

  // Changes one mention of a name, if the entity has been renamed.
  void respell(const Entity& entity, std::string_view mention, const Node& statement, const Position& use) {
    const std::string_view spelling = renames_.spelling(entity, mention);
    if (spelling == mention) return;
    // A name that Python normalises is no view of the file's text.
    if (!is_ascii(mention) || statement.source.find(spelling) != std::string_view::npos) throw conflict(mention, use);
    edits_.replace(mention, std::string(spelling));
  }

  GatheredSource finish(Piece& root) {
    for (const auto& [name, use] : plain_operators_) {
      const auto claim = claims_.find(name);
      if (claim != claims_.end() && claim->second.entity.scope != nullptr &&
          claim->second.entity.statement().is(Kind::Function))
        throw NameClash(conflict(name, use), claim->second.entity, name);
    }
    assignments_.respell(selection_, [&](std::string_view name) { return claims_.contains(name); });
    for (Piece& piece : pieces_) {
      if (piece.line.starts_with("import ") || piece.line.starts_with("from "))
        write(piece, SourceWriter::Sort::Import);
    }
    for (Piece* piece : root.needs) write_after_needs(*piece);
    for (Piece& piece : pieces_) {
      if (&piece != &root) write_after_needs(piece);
    }
    write(root, SourceWriter::Sort::Definition);
    return writer_.take();
  }

  void require_names(Scope& scope, const Node& node, Piece& user) {
    const Position here = scope.module->position(node);
    if (++depth_ > kMaxDependencyDepth)
      throw ProjectRefusal(reason::kLimitExceeded,
                           fmt::format("definitions depend on each other more than {} deep", kMaxDependencyDepth),
                           here);
    Scope* enclosing = &scope;
    while (enclosing->is_class() && node.is(Kind::Function)) enclosing = enclosing->parent;
    for (const FreeName& name : free_names(node, assignments_.add(node))) {
      if (edits_.covers(name.node->source)) continue;
      const Position use = scope.module->position(*name.node);
      Scope& home = scope_of_use(*enclosing, name.path[0], *name.node);
      const Entity entity = name.use == Use::AsOperator ? resolve_operator(home, name.path[0], use)
                                                        : resolver_.resolve(home, name.path[0], use);
      if ((name.use == Use::AtDefinition || name.use == Use::InStatic) && is_bound_later(home, name)) {
        throw ProjectRefusal(reason::kAmbiguousName,
                             fmt::format("`{}` is needed here, before the file defines it", name.path[0]), use);
      }
      if (name.use == Use::AsOperator && (entity.scope == nullptr || !has_decorator(entity.statement(), "func"))) {
        plain_operators_.emplace(name.path[0], use);
        continue;
      }
      if (renames_.spelling(entity, name.path[0]) != name.path[0] &&
          (name.use == Use::AsOperator || (node.is(Kind::Function) && assigns(node, name.path[0])))) {
        throw conflict(name.path[0], use);
      }
      respell(entity, name.path[0], node, use);
      Piece* piece = require(entity, name.path[0], Path(name.path).subspan(1), use, user);
      // A helper may use a stand-in that holds the helper itself. Only its body needs it, so that can come later.
      if (piece != nullptr && piece != &user && (!piece->stand_in || name.use != Use::InBody))
        user.needs.push_back(piece);
    }
    --depth_;
  }

  // Whatever else has an operator's name, only a helper takes its place.
  Entity resolve_operator(Scope& scope, std::string_view name, const Position& use) {
    const auto is_helper = [](const Target& target) {
      return target.sort == Target::Sort::Definition && Binding{target.node}.is_helper();
    };
    return std::ranges::any_of(trace_name(resolver_.modules(), scope, name), is_helper)
               ? resolver_.resolve(scope, name, use)
               : Entity();
  }

  void check_library_is_unchanged(const Entity& entity, Path rest, const Position& use) const {
    std::string path = entity.name.empty() ? entity.library : fmt::format("{}.{}", entity.library, entity.name);
    for (std::size_t index = 0;; path.append(".").append(rest[index++])) {
      if (const Change* change = resolver_.changes().find_in_library(path))
        throw ProjectRefusal(reason::kAmbiguousName, fmt::format("{} is set at {}", path, change->place), use);
      if (index == rest.size()) return;
    }
  }

  // Makes `name` mean the entity at the top level, and returns the piece that does so, if one is needed.
  Piece* require(const Entity& entity, std::string_view name, Path rest, const Position& use, Piece& user) {
    if (entity.scope != nullptr && entity.scope->is_class()) {
      keep_member(entity, rest, use, user);
      return nullptr;
    }
    if (name == "wp" && entity.is_unbound())
      throw ProjectRefusal(reason::kUndefinedName, "the file does not `import warp as wp`", use);
    if (!entity.library.empty()) check_library_is_unchanged(entity, rest, use);
    const std::string spelling(renames_.spelling(entity, name));
    const auto [place, is_new] = claims_.try_emplace(spelling, Claim{entity, nullptr, std::string(name)});
    Claim& claim = place->second;
    if (claim.entity != entity && (renames_.size() > 0 || !have_same_text(claim.entity, entity))) {
      if (!entity.is_unbound()) throw NameClash(conflict(name, use), entity, name);
      if (claim.piece != nullptr) throw NameClash(conflict(name, use), claim.entity, claim.name);
      throw conflict(name, use);
    }
    if (claim.entity != entity) assignments_.add_twin(entity.statement(), claim.entity.statement());
    if (entity.is_unbound() || (spelling == "wp" && !is_new)) return nullptr;
    if (is_new) claim.piece = &pieces_.emplace_back(Piece{.origin = use, .name = spelling});
    if (claim.piece == nullptr) throw NameClash(conflict(name, use), entity, name);
    Piece& piece = *claim.piece;
    if (!entity.library.empty()) {
      if (!entity.name.empty() && !lower::library_attribute(entity.library, entity.name, resolver_.dialect())) {
        throw ProjectRefusal(
            entity.library.starts_with("warp") ? reason::kUnsupportedFeature : reason::kNeedsInterpreter,
            fmt::format("kgen does not support {}.{}", entity.library, entity.name), use);
      }
      piece.line = import_line(entity, spelling);
    } else if (entity.module != nullptr) {
      if (is_new) piece.stand_in.emplace();
      add_to_stand_in(*piece.stand_in, *entity.module, rest, use, piece);
    } else if (entity.name != name) {
      piece.line = fmt::format("{} = {}", spelling, renames_.spelling(entity, entity.name));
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
    for (const Node* statement : entity.statements) {
      const auto [owner, is_first] = owners_.try_emplace(statement, &piece);
      if (!statement->body.empty()) respell(entity, statement->text, *statement, piece.origin);
      is_first ? piece.statements.push_back(statement) : piece.needs.push_back(owner->second);
      assignments_.need(*statement, entity.name);
      for (const Node* target : syntax::targets_of(*statement)) {
        syntax::for_each_bound_name(*target, [&](const Node& other) {
          if (other.text == entity.name) return respell(entity, other.text, *statement, piece.origin);
          if (is_first && &other == target) siblings.push_back({entity.scope, other.text, {statement}});
        });
      }
    }
    for (const Entity& sibling : siblings) require(sibling, sibling.name, {}, piece.origin, piece);
  }

  // Brings in what the definition needs, and of a class the member that `rest` names.
  void require_definition(const Entity& entity, Path rest, const Position& use, Piece& piece) {
    Scope& scope = *entity.scope;
    for (const Node* definition : entity.statements) {
      const Node& statement = *definition;
      if (is_python_function(statement) || has_decorator(statement, "kernel")) {
        throw ProjectRefusal(reason::kNeedsInterpreter,
                             fmt::format("only Python can call `{}`, which is not a @wp.func", entity.name), use);
      }
      if (!visited_.insert(&statement).second) continue;
      statement.is(Kind::Class) ? require_class(scope, statement, piece) : require_names(scope, statement, piece);
    }
    require_derivatives(entity, use, piece);
    const Node& statement = entity.statement();
    if (rest.empty()) return;
    if (statement.is(Kind::Class) && class_form(statement) != ClassForm::Struct) {
      Scope& members = members_of(scope, statement, use);
      if (!members.bindings.contains(rest[0])) {
        throw ProjectRefusal(reason::kNeedsInterpreter,
                             fmt::format("the class {} does not itself define `{}`", entity.name, rest[0]), use);
      }
      keep_member(resolver_.resolve(members, rest[0], use), rest.subspan(1), use, piece);
    } else if (statement.is(Kind::Assign)) {
      follow_alias(scope, *statement.children.back(), rest, use, piece);
    }
  }

  // Warp prints a helper's custom gradient and replay with it, even in forward code.
  void require_derivatives(const Entity& helper, const Position& use, Piece& piece) {
    const auto found = helper.scope->derivatives.find(helper.name);
    if (found == helper.scope->derivatives.end() || !with_derivatives_.insert(&helper.statement()).second) return;
    for (const Placed& derivative : found->second) {
      const Certainty runs = resolver_.runs(derivative.guard);
      if (runs == Certainty::Maybe) {
        throw ProjectRefusal(
            reason::kAmbiguousName,
            fmt::format("`{}` gets a custom gradient or replay in a block that may not run", helper.name), use);
      }
      const Node& node = *derivative.node;
      if (runs == Certainty::Yes) require({helper.scope, node.text, {&node}}, node.text, {}, use, piece);
    }
  }

  // With `Short = Long`, Short.X needs Long.X.
  void follow_alias(Scope& scope, const Node& value, Path rest, const Position& use, Piece& piece) {
    std::vector<std::string_view> path = dotted_path(value);
    if (path.empty()) return;
    if (++depth_ > kMaxDependencyDepth)
      throw ProjectRefusal(reason::kLimitExceeded, "these aliases go round in a circle", use);
    path.insert(path.end(), rest.begin(), rest.end());
    require(resolver_.resolve(scope_of_use(scope, path[0], value), path[0], use), path[0], Path(path).subspan(1), use,
            piece);
    --depth_;
  }

  void require_class(Scope& scope, const Node& definition, Piece& piece) {
    const ClassForm form = class_form(definition);
    if (form == ClassForm::Group) return check_class_is_plain(*scope.module, definition);
    for (const syntax::Nodes header : {definition.decorators, definition.children}) {
      for (const Node* node : header) require_names(scope, *node, piece);
    }
    // A field's annotation means the global, even if another field has that name.
    Scope& names = form == ClassForm::Struct ? scope : members_of(scope, definition, piece.origin);
    for (const Node* member : definition.body) {
      if (form == ClassForm::Struct && member->is(Kind::Annotated)) {
        check_field_names_no_member(members_of(scope, definition, piece.origin), *member);
        assignments_.add_field(*member);
      }
      if (is_essential(form, *member) && visited_.insert(member).second) require_names(names, *member, piece);
    }
  }

  static Scope& members_of(const Scope& scope, const Node& definition, const Position& use) {
    const auto members = scope.module->inner_scopes.find(&definition);
    if (members == scope.module->inner_scopes.end())
      throw ProjectRefusal(reason::kTypeError, "a class cannot be a kernel or a helper", use);
    return *members->second;
  }

  void keep_member(const Entity& member, Path rest, const Position& use, Piece& piece) {
    if (member.scope == nullptr || !member.scope->is_class())
      throw ProjectRefusal(reason::kNeedsInterpreter, "kgen does not follow an import inside a class", use);
    selection_.members.insert(member.statements.begin(), member.statements.end());
    assignments_.need(member.statement(), member.name);
    require_definition(member, rest, use, piece);
    if (lower::counts_on(member.statement())) keep_members_before(*member.scope, member.statement(), piece);
  }

  void keep_members_before(Scope& type, const Node& counted, Piece& piece) {
    for (const Node* member : type.owner->body) {
      if (member == &counted) return;
      if (syntax::targets_of(*member).empty() || !selection_.members.insert(member).second) continue;
      if (visited_.insert(member).second) require_names(type, *member, piece);
    }
  }

  void add_to_stand_in(StandIn& stand_in, PythonModule& module, Path rest, const Position& use, Piece& piece) {
    if (rest.empty()) return;
    const Entity member = resolver_.member_of(module, rest[0], use);
    if (member.module != nullptr)
      return add_to_stand_in(stand_in.submodules[std::string(rest[0])], *member.module, rest.subspan(1), use, piece);
    const std::string_view name = member.scope != nullptr ? member.name : rest[0];
    stand_in.members[std::string(rest[0])] = renames_.spelling(member, name);
    if (Piece* needed = require(member, name, rest.subspan(1), use, piece)) piece.needs.push_back(needed);
  }

  void write_after_needs(Piece& piece) {
    if (std::exchange(piece.written, true)) return;
    for (Piece* needed : piece.needs) write_after_needs(*needed);
    const bool is_definition = piece.stand_in || (!piece.statements.empty() && !piece.statements[0]->body.empty());
    write(piece, is_definition ? SourceWriter::Sort::Definition : SourceWriter::Sort::Constant);
  }

  void write(Piece& piece, SourceWriter::Sort sort) {
    piece.written = true;
    if (piece.stand_in || !piece.line.empty()) {
      writer_.separate(sort);
      piece.stand_in ? write_stand_in(piece.name, *piece.stand_in, "", piece.origin)
                     : writer_.write_line(piece.line, piece.origin);
    }
    for (const Node* statement : piece.statements) {
      writer_.separate(sort);
      writer_.write(*piece.module, *statement);
    }
  }

  void write_stand_in(std::string_view name, const StandIn& stand_in, const std::string& indentation,
                      const Position& origin) {
    const std::string inner = indentation + "    ";
    writer_.write_line(fmt::format("{}class {}:", indentation, name), origin);
    for (const auto& [member, global] : stand_in.members) {
      if (member != global && stand_in.members.contains(global)) throw conflict(global, origin);
      writer_.write_line(fmt::format("{}{} = {}", inner, member, global), origin);
    }
    for (const auto& [member, submodule] : stand_in.submodules) write_stand_in(member, submodule, inner, origin);
    if (stand_in.members.empty() && stand_in.submodules.empty()) writer_.write_line(inner + "pass", origin);
  }

  Resolver& resolver_;
  const Renames& renames_;
  std::deque<Piece> pieces_;
  std::map<std::string, Claim, std::less<>> claims_;
  std::map<std::string_view, Position> plain_operators_;  // Those that some function needs to be Warp's own.
  std::unordered_map<const Node*, Piece*> owners_;

  std::unordered_set<const Node*> visited_;
  std::unordered_set<const Node*> with_derivatives_;
  Assignments assignments_;
  Selection selection_;
  Edits& edits_ = selection_.edits;
  SourceWriter writer_{selection_};
  int depth_ = 0;
};

GatheredSource gather_with_renames(Resolver& resolver, const FoundKernel& kernel, const KernelOptions& options,
                                   Reads& reads) {
  for (Renames renames;;) {
    try {
      return Gatherer(resolver, renames, reads).gather(kernel.definition, kernel.overload, options);
    } catch (const NameClash& clash) {
      if (renames.size() == kMaxRenames) throw;
      renames.add(clash);
    }
  }
}

// A tile may be as long as the block, and wp.static() can ask for that length, so each device has its own reads.
void find_reads(std::string_view trial, const Dialect& dialect, std::set<int>& found) {
  lower::find_reads(trial, block_size(Device::Cpu), dialect, found);
  try {
    lower::find_reads(trial, block_size(Device::Cuda), dialect, found);
  } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the record may have no CUDA
  }
}

}  // namespace

GatheredSource gather_kernel(Resolver& resolver, const FoundKernel& kernel) {
  resolver.assume_running(kernel.definition);
  const KernelOptions& options = find_options(resolver, kernel.definition);
  GatheredSource source = Reads::settle(
      options.omitted, [&](Reads& reads) { return gather_with_renames(resolver, kernel, options, reads); },
      [&](std::string_view trial, std::set<int>& found) { find_reads(trial, resolver.dialect(), found); });
  check_doubts(options.doubts, source.text, kernel.definition, resolver.dialect());
  return source;
}

std::optional<bool> evaluate_condition(Resolver& resolver, Scope& scope, const Node& condition) {
  const auto holds = [&](std::string_view definitions, std::set<int>& found) {
    return lower::is_true_after(definitions, condition.source, resolver.dialect(), found);
  };
  try {
    const auto gather = [&](Reads& reads) { return Gatherer(resolver, {}, reads).gather(scope, condition); };
    std::set<int> none;
    return holds(Reads::settle({}, gather, holds).text, none);
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

}  // namespace kgen::project
