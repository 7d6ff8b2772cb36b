#include "generators/text/respell.h"

#include <algorithm>
#include <array>
#include <utility>

#include "generators/text/usage.h"
#include "language/builtins.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

constexpr int kMostNewHelpers = 2;

class Respeller {
 public:
  Respeller(Program& program, const Policy& policy, Traits kept, RandomStream& random)
      : program_(program), policy_(policy), kept_(kept), random_(random) {}

  void run() {
    for (function_ = 0; function_ < program_.functions.size(); ++function_) {
      // From here on a node has one parent, so that it can be changed in place.
      for (Statement& statement : body()) {
        statement.target = copy(statement.target);
        statement.value = copy(statement.value);
      }
      for (at_ = function_ == 0 ? 1 : 0; at_ < body().size(); ++at_) rewrite_statement();
    }
    if (policy_.allows(kStruct) && !(policy_.ruled_out & kHelperCall) && wants(0.8)) gather_locals();
    for (function_ = 0; function_ < program_.functions.size(); ++function_) {
      if (wants(0.6)) assign_together();
      for (const Statement& statement : body()) {
        const bool tests = statement.kind >= StatementKind::If && statement.kind <= StatementKind::While &&
                           statement.kind != StatementKind::For;
        if (statement.value != kNone) rewrite_tree(statement.value, tests, !updates_in_place(statement));
      }
    }
  }

 private:
  // An expression within the current statement.
  struct Place {
    NodeId node;
    NodeId parent;
    bool certain;  // It runs exactly once each time that the statement is reached.
  };

  Body& body() { return program_.functions[function_].body; }
  Node& node(NodeId id) { return program_.nodes[id]; }
  NodeId operand(NodeId id, std::size_t index) const { return program_.operands(id)[index]; }
  bool wants(double factor) { return random_.chance(policy_.rewrite_rate * factor); }
  bool is_truth(NodeId id) { return node(id).type == Scalar::Bool; }

  // By value, since adding nodes moves the list.
  std::vector<NodeId> operands(NodeId id) const { return {program_.operands(id).begin(), program_.operands(id).end()}; }

  NodeId copy(NodeId id) {
    if (id == kNone) return id;
    std::vector<NodeId> parts = operands(id);
    for (NodeId& part : parts) part = copy(part);
    return program_.add(node(id), parts);
  }

  NodeId detached(NodeId id) { return program_.add(node(id), operands(id)); }
  void replace(NodeId id, NodeId other) { node(id) = node(other); }

  NodeId make(const Operation* operation, const Type& type, std::initializer_list<NodeId> parts) {
    return program_.add({.kind = NodeKind::Operation, .type = type, .operation = operation}, parts);
  }
  NodeId literal(double value, Scalar scalar) {
    return program_.add({.kind = NodeKind::Literal, .type = scalar, .number = value});
  }

  VariableId declare(const Type& type, std::string_view names) {
    return grow(program_.variables, {.type = type, .names = names, .function = static_cast<int>(function_)});
  }

  // The new statement takes over the comment.
  void insert_above(Statement statement) {
    Statement& below = body()[at_];
    statement.depth = below.depth;
    statement.comment = std::exchange(below.comment, {});
    statement.starts_paragraph = std::exchange(below.starts_paragraph, false);
    body().insert(body().begin() + at_++, statement);
  }

  bool updates_in_place(const Statement& statement) {
    return statement.kind == StatementKind::Assign && node(statement.value).operation &&
           node(statement.value).operand_count == 2 && program_.same(statement.target, operand(statement.value, 0));
  }

  // The opposite, for numbers that are not NaN.
  NodeId negation(NodeId id) {
    constexpr std::array<std::string_view, 8> kOpposites = {"<", ">=", ">", "<=", "==", "!=", "and", "or"};
    if (program_.is_operator(id, "not") && is_truth(operand(id, 0))) return operand(id, 0);
    const auto* found = std::ranges::find(kOpposites, node(id).operation ? node(id).operation->symbol : "");
    if (found == kOpposites.end()) return make(find_operator("not"), Scalar::Bool, {id});
    const bool connective = node(id).operation->precedence <= Precedence::And;
    const NodeId left = connective ? negation(operand(id, 0)) : operand(id, 0);
    const NodeId right = connective ? negation(operand(id, 1)) : operand(id, 1);
    return make(find_operator(kOpposites[(found - kOpposites.begin()) ^ 1]), Scalar::Bool, {left, right});
  }

  void find_places(Place place, std::vector<Place>& places) {
    const Node& info = node(place.node);
    if (info.operation && info.operation->name == "static") return;
    const bool computed = info.kind == NodeKind::Operation || info.kind == NodeKind::Choice;
    if (computed && info.type.is_numeric() && node_count(program_, place.node) >= 3) places.push_back(place);
    const bool lazy =
        info.kind == NodeKind::Choice || (info.operation && info.operation->precedence <= Precedence::And);
    for (int index = 0; index < info.operand_count; ++index) {
      find_places({operand(place.node, index), place.node, place.certain && (!lazy || index == 0)}, places);
    }
  }

  void rewrite_statement() {
    const Statement statement = body()[at_];
    if (statement.value == kNone || program_.has_effect(statement.value)) return;
    if (statement.kind == StatementKind::Assert) {
      if (wants(1)) give_name(statement.value, "valid/in_range/ok");
      return;
    }
    if (statement.kind == StatementKind::If && policy_.allows(kElse) && wants(0.008) && lead_with_pass()) return;
    if (statement.kind == StatementKind::If && !(kept_ & (kElse | kIf)) && wants(1.2) && merge_branches()) return;
    if (statement.kind == StatementKind::For && !(kept_ & kNestedLoop) && policy_.allows(kWhile) && wants(1.5))
      return count_by_hand();
    std::vector<Place> places;
    const bool repeats = statement.kind == StatementKind::Elif || statement.kind == StatementKind::While;
    find_places({statement.value, kNone, !repeats}, places);
    if (places.empty()) return;
    const Place place = is_truth(places[0].node) && random_.chance(0.7) ? places[0] : random_.pick(places);
    const bool whole = place.parent == kNone;
    if (whole && updates_in_place(statement)) return;
    // A short kernel has few places, so each is likelier to be taken.
    const double factor = (is_truth(place.node) ? 0.5 : 0.2) * (program_.kernel().size() < 14 ? 2.5 : 1);
    const bool returned = whole && statement.kind == StatementKind::Return;
    if ((policy_.favoured & kHelperCall) && new_helpers_ < kMostNewHelpers && !returned && wants(2 * factor)) {
      move_to_helper(place);
    } else if (place.certain && (!whole || assigned_variable(program_, statement) == kNone) && wants(factor)) {
      give_name(place.node, names_for(place));
    }
  }

  void give_name(NodeId value, std::string_view names) {
    const VariableId local = declare(node(value).type, names);
    const NodeId target = program_.add_read(local);
    insert_above({.kind = StatementKind::Assign, .target = target, .value = detached(value)});
    replace(value, program_.add_read(local));
  }

  // if c: ...  becomes  if not c: pass; else: ...
  bool lead_with_pass() {
    const Statement header = body()[at_];
    const std::size_t end = block_end(body(), at_);
    if (!is_truth(header.value) ||
        (end < body().size() && (body()[end].kind == StatementKind::Elif || body()[end].kind == StatementKind::Else)))
      return false;
    const NodeId opposite = negation(header.value);
    body()[at_].value = opposite;
    const NodeId nothing = program_.add({.kind = NodeKind::Text, .pattern = "pass"});
    body().insert(body().begin() + at_ + 1,
                  {{.kind = StatementKind::Effect, .depth = header.depth + 1, .value = nothing},
                   {.kind = StatementKind::Else, .depth = header.depth}});
    return true;
  }

  bool skips(Place place) {
    return place.parent == kNone && body()[at_].kind == StatementKind::If && body()[at_ + 1].value == kNone;
  }

  std::string_view names_for(Place place) {
    if (is_truth(place.node)) {
      const std::string_view symbol = node(place.node).operation ? node(place.node).operation->symbol : "";
      if (skips(place)) return "skip/done/ignore";
      if (symbol == "==" || symbol == "!=") return symbol == "==" ? "matches/is_same" : "differs/is_other";
      if (symbol == "<" || symbol == "<=") return "below/is_less/under";
      return symbol == ">" || symbol == ">=" ? "above/is_greater/exceeds" : "cond/applies/selected";
    }
    if (place.parent == kNone) return body()[at_].kind == StatementKind::Return ? "result/res" : "value/val/result";
    if (node(place.parent).kind == NodeKind::Load || node(place.parent).kind == NodeKind::Component) {
      if (node(place.node).type == Scalar::Int32) return "index/adr/pos";
    }
    if (program_.is_operator(place.parent, "/"))
      return operand(place.parent, 0) == place.node ? "num/numer" : "denom/den";
    if (program_.is_operator(place.node, "-")) return "diff/delta";
    return program_.is_operator(place.parent, "*") ? "factor/term" : "term/tmp/part";
  }

  // if c: x = a; else: x = b  becomes  x = a if c else b.
  bool merge_branches() {
    if (block_end(body(), at_) != at_ + 2 || at_ + 3 >= body().size()) return false;
    const Statement header = body()[at_];
    const Statement first = body()[at_ + 1];
    const Statement second = body()[at_ + 3];
    if (body()[at_ + 2].kind != StatementKind::Else || body()[at_ + 2].depth != header.depth ||
        block_end(body(), at_ + 2) != at_ + 4 || first.kind != StatementKind::Assign ||
        second.kind != StatementKind::Assign || !program_.same(first.target, second.target) ||
        !node(first.value).type.is_numeric() || program_.has_effect(first.value) || program_.has_effect(second.value) ||
        node_count(program_, first.value) + node_count(program_, second.value) > 12) {
      return false;
    }
    // wp.where computes both sides, which is safe only if there is nothing to compute.
    const bool eager = node(first.value).operand_count + node(second.value).operand_count == 0 &&
                       policy_.allows(kBuiltinCall) && random_.chance(0.5);
    const Node choice = {.kind = eager ? NodeKind::Operation : NodeKind::Choice,
                         .type = node(first.value).type,
                         .operation = eager ? find_function("where") : nullptr};
    body()[at_].kind = StatementKind::Assign;
    body()[at_].target = first.target;
    body()[at_].value = program_.add(choice, std::array{header.value, first.value, second.value});
    body().erase(body().begin() + at_ + 1, body().begin() + at_ + 4);
    return true;
  }

  // A `for` becomes a `while`, if Warp does not unroll it anyway.
  void count_by_hand() {
    const Statement header = body()[at_];
    if (node(header.value).kind != NodeKind::Tuple || header.reversed || node(header.value).operand_count > 2) return;
    const std::size_t end = block_end(body(), at_);
    const std::span<const Statement> inside = std::span(body()).subspan(at_ + 1, end - at_ - 1);
    const std::vector<NodeId> bounds = operands(header.value);
    const VariableId counter = node(header.target).variable;
    const VariableId limit = node(bounds.back()).variable;
    if (limit == kNone || program_.variables[limit].storage == Storage::Constant || program_.variables[limit].written ||
        program_.variables[counter].names == "_" || find_usage(program_, inside)[limit].writes > 0 ||
        find_usage(program_, body())[counter].writes > 1 ||
        contains(inside, StatementKind::Continue, &Statement::kind) ||
        (node(bounds.back()).kind == NodeKind::Variable && program_.variables[limit].storage == Storage::Local &&
         !is_loaded(limit))) {
      return;
    }
    const NodeId one = literal(1, Scalar::Int32);
    const NodeId next = make(find_operator("+"), Scalar::Int32, {program_.add_read(counter), one});
    body().insert(body().begin() + end, {.kind = StatementKind::Assign,
                                         .depth = header.depth + 1,
                                         .target = program_.add_read(counter),
                                         .value = next});
    body()[at_].kind = StatementKind::While;
    body()[at_].target = kNone;
    body()[at_].value = make(find_operator("<"), Scalar::Bool, {program_.add_read(counter), bounds.back()});
    const NodeId start = bounds.size() == 2 ? bounds[0] : literal(0, Scalar::Int32);
    insert_above({.kind = StatementKind::Assign,
                  .target = header.target,
                  .value = program_.add({.kind = NodeKind::Construct, .type = Scalar::Int32}, std::array{start})});
  }

  bool is_loaded(VariableId local) {
    return std::ranges::any_of(body(), [&](const Statement& statement) {
      return assigned_variable(program_, statement) == local &&
             (node(statement.value).kind == NodeKind::Load || node(statement.value).kind == NodeKind::Shape);
    });
  }

  Body returning(NodeId value) {
    const auto returns = [](NodeId result, int depth) {
      return Statement{.kind = StatementKind::Return, .depth = depth, .value = result};
    };
    const bool connective = node(value).operation && node(value).operation->precedence <= Precedence::And;
    if (!policy_.allows(kIf) || (!is_truth(value) && node(value).kind != NodeKind::Choice) || random_.chance(0.45))
      return {returns(value, 0)};
    std::array<NodeId, 3> parts;  // The test, and what is returned if it holds and if not.
    if (node(value).kind == NodeKind::Choice) {
      std::ranges::copy(operands(value), parts.begin());
    } else if (connective) {
      const bool any = program_.is_operator(value, "or");
      parts = {any ? operand(value, 0) : negation(operand(value, 0)), literal(any ? 1 : 0, Scalar::Bool),
               operand(value, 1)};
    } else {
      parts = {value, literal(1, Scalar::Bool), literal(0, Scalar::Bool)};
    }
    Body statements = {{.kind = StatementKind::If, .value = parts[0]}, returns(parts[1], 1)};
    const bool with_else = policy_.allows(kElse) && random_.chance(0.3);
    if (with_else) statements.push_back({.kind = StatementKind::Else});
    statements.push_back(returns(parts[2], with_else ? 1 : 0));
    return statements;
  }

  void move_to_helper(Place place) {
    const std::vector<VariableId> captures =
        find_captures(program_, {.body = {{.kind = StatementKind::Return, .value = place.node}}});
    const auto is_passable = [&](VariableId variable) {
      const Variable& info = program_.variables[variable];
      return info.type.is_numeric() && info.default_value == kNone &&
             (info.group == kNone || !program_.groups[info.group].per_item);
    };
    if (captures.empty() || captures.size() > 6 || !std::ranges::all_of(captures, is_passable)) return;
    const bool truth = is_truth(place.node);
    const bool inverted = truth && random_.chance(skips(place) ? 0.7 : 0.15);
    const NodeId value = inverted ? negation(detached(place.node)) : detached(place.node);
    Function helper = {.names = !truth          ? "evaluate/combine/term_of/formula"
                                : !skips(place) ? "check/passes/meets_condition"
                                : inverted      ? "is_valid/should_process/accepts"
                                                : "should_skip/is_excluded/rejects"};
    const VariableId result = place.parent == kNone ? assigned_variable(program_, body()[at_]) : kNone;
    if (result != kNone && !truth) helper = {.names = "compute/compute/eval/get/calc", .named_for = result};
    helper.body = returning(value);
    helper.generic =
        random_.chance(0.08) && std::ranges::any_of(captures, [&](VariableId variable) {
          return program_.variables[variable].rank == 0 && is_float(program_.variables[variable].type.scalar());
        });
    const int function = grow(program_.functions, std::move(helper));
    const NodeId call =
        program_.add({.kind = NodeKind::HelperCall, .type = node(value).type, .number = static_cast<double>(function)});
    pass_captures(program_, function);
    if (!program_.functions.back().generic && random_.chance(0.4)) add_default(value);
    replace(place.node, inverted ? make(find_operator("not"), Scalar::Bool, {call}) : call);
    ++new_helpers_;
  }

  // A number in the newest helper becomes a parameter with that default.
  void add_default(NodeId value) {
    if (node(value).kind != NodeKind::Operation || node(value).operand_count != 2 ||
        program_.functions.back().body.size() > 1)
      return;
    const NodeId number = operand(value, 1);
    if (node(number).kind != NodeKind::Literal ||
        (node(number).type != Scalar::Float32 && node(number).type != Scalar::Int32))
      return;
    const VariableId parameter = declare(node(number).type, is_truth(value) ? "threshold/bound" : "amount/constant");
    program_.variables[parameter].default_value = detached(number);
    program_.functions.back().parameters.push_back(parameter);
    replace(number, program_.add_read(parameter));
  }

  // Neighbouring locals become the fields of a struct.
  void gather_locals() {
    if (std::ranges::any_of(program_.groups, &Group::per_item)) return;  // Warp cannot index those by a field.
    const Body& kernel = program_.kernel();
    const std::vector<Usage> usage = find_usage(program_, kernel);
    std::vector<int> plain_writes(usage.size());
    for (const Statement& statement : std::span(kernel).subspan(1)) {
      if (const VariableId local = assigned_variable(program_, statement); local != kNone) ++plain_writes[local];
    }
    std::vector<VariableId> fields;
    for (VariableId local = 0; local < std::ssize(usage); ++local) {
      const Type& type = program_.variables[local].type;
      if (plain_writes[local] > 0 && plain_writes[local] == usage[local].writes && is_float(type.scalar()))
        fields.push_back(local);
    }
    if (fields.size() < 2) return;
    for (const VariableId field : std::span(fields).last(std::min<std::size_t>(fields.size(), random_.between(2, 4)))) {
      program_.variables[field].group = static_cast<int>(program_.groups.size());
    }
    program_.groups.push_back({.local = true});
  }

  // a = x; b = y  becomes  a, b = x, y.
  void assign_together() {
    const std::vector<Usage> usage = find_usage(program_, body());
    const auto is_simple = [&](const Statement& statement, VariableId other) {
      const VariableId local = assigned_variable(program_, statement);
      if (local == kNone || usage[local].writes != 1 || program_.variables[local].group != kNone) return false;
      bool simple = node(statement.value).type.is_numeric() && node_count(program_, statement.value) <= 6 &&
                    !program_.has_effect(statement.value);
      program_.walk(statement.value, [&](NodeId part) {
        const VariableId read = node(part).variable;
        simple &= node(part).kind != NodeKind::ThreadId &&
                  (read == kNone || (read != other && usage[read].writes <= 1 && !program_.variables[read].written));
      });
      return simple;
    };
    for (std::size_t at = 0; at + 1 < body().size(); ++at) {
      const Statement first = body()[at];
      const Statement second = body()[at + 1];
      // Warp does not unpack into a name again on the second trip of an unrolled loop.
      if (first.depth > 0 || second.depth != first.depth || second.starts_paragraph || !second.comment.empty() ||
          !is_simple(first, kNone) || !is_simple(second, assigned_variable(program_, first)) ||
          node(first.value).type != node(second.value).type || random_.chance(0.4)) {
        continue;
      }
      body()[at].target = program_.add({.kind = NodeKind::Tuple}, std::array{first.target, second.target});
      body()[at].value = program_.add({.kind = NodeKind::Tuple}, std::array{first.value, second.value});
      body().erase(body().begin() + at + 1);
    }
  }

  // `tested` means that only the truth of the value matters.
  void rewrite_tree(NodeId id, bool tested, bool changeable = true) {
    const Operation* operation = node(id).operation;
    if (operation && operation->name == "static") return;
    const bool connective = operation && operation->precedence <= Precedence::Not;
    for (int index = 0; index < node(id).operand_count; ++index) {
      rewrite_tree(operand(id, index), (connective && tested) || (index == 0 && node(id).kind == NodeKind::Choice));
    }
    if (node(id).kind == NodeKind::HelperCall && wants(0.4)) name_arguments(id);
    if (!operation || !changeable || (operation->traits & (kLibrary | kRandom))) return;
    if (policy_.allows(kStatic) && !operation->symbol.empty() && node(id).operand_count == 2) mark_constants(id);
    if (is_truth(id)) return rewrite_condition(id, tested);
    if (operation->symbol.empty()) return rewrite_call(id);
    const auto is_matrix = [&](int index) { return node(operand(id, index)).type.is(TypeKind::Matrix); };
    if (operation->symbol == "*" && (is_matrix(0) || is_matrix(1)) && node(operand(id, 0)).type.is_composite() &&
        node(operand(id, 1)).type.is_composite() && policy_.style.matrix_operator) {
      node(id).operation = find_operator("@");
    } else if (operation->symbol == "*" && node(id).type == Scalar::Float32 &&
               program_.same(operand(id, 0), operand(id, 1)) && policy_.allows(kMath | kBuiltinCall) && wants(0.6)) {
      const NodeId two = literal(2, Scalar::Float32);
      replace(id, make(find_operator("**"), Scalar::Float32, {operand(id, 0), two}));
    } else if (policy_.allows(kBuiltinCall) && wants(0.012)) {
      node(id).operation = find_function(operation->name);
    }
  }

  // x * GAIN  becomes  x * wp.static(GAIN).
  void mark_constants(NodeId id) {
    for (const NodeId part : operands(id)) {
      const Type type = node(part).type;
      if (node(part).kind == NodeKind::Variable && (type == Scalar::Float32 || type == Scalar::Int32) &&
          program_.variables[node(part).variable].storage == Storage::Constant && wants(1.5)) {
        const NodeId constant = detached(part);
        replace(part, make(find_function("static"), type, {constant}));
      }
    }
  }

  void rewrite_condition(NodeId id, bool tested) {
    const Operation& operation = *node(id).operation;
    const bool equality = operation.symbol == "==" || operation.symbol == "!=";
    if (equality && node(operand(id, 1)).kind == NodeKind::Literal && node(operand(id, 1)).number == 0 &&
        node(operand(id, 0)).type == Scalar::Int32 && wants(program_.is_operator(operand(id, 0), "&") ? 2 : 0.4)) {
      const NodeId number = operand(id, 0);
      if (operation.symbol == "==") return replace(id, make(find_operator("not"), Scalar::Bool, {number}));
      replace(id,
              tested ? number : program_.add({.kind = NodeKind::Construct, .type = Scalar::Bool}, std::array{number}));
    } else if (operation.precedence == Precedence::Comparison && !equality && wants(0.1)) {
      replace(id, make(find_operator(mirrored(operation.symbol)), Scalar::Bool, {operand(id, 1), operand(id, 0)}));
    } else if (operation.precedence <= Precedence::Comparison && operation.name != "not" && wants(0.07)) {
      const NodeId opposite = negation(detached(id));
      replace(id, make(find_operator("not"), Scalar::Bool, {opposite}));
    }
  }

  void rewrite_call(NodeId id) {
    const std::string_view name = node(id).operation->name;
    if (name == "where" && policy_.allows(kElse) && wants(0.8)) {
      node(id).kind = NodeKind::Choice;
      node(id).operation = nullptr;
    } else if (name == "pow" && wants(1)) {
      node(id).operation = find_operator("**");
    } else if (name.starts_with("transform_get") && node(operand(id, 0)).kind == NodeKind::Variable && wants(0.5)) {
      node(id).kind = NodeKind::Field;
      node(id).pattern = name.ends_with("rotation") ? "q" : "p";
      node(id).operation = nullptr;
    } else if (node(id).operand_count >= 2 && wants(0.08)) {
      name_arguments(id);
    }
  }

  void name_arguments(NodeId call) {
    std::vector<NodeId> arguments = operands(call);
    if (arguments.size() < 2 ||
        (!node(call).operation && program_.functions[static_cast<int>(node(call).number)].generic))
      return;
    const Builtin* builtin =
        node(call).operation ? find_builtin(node(call).operation->name, oldest_dialect()) : nullptr;
    // Overloads need not agree on their names.
    if (node(call).operation && (!builtin || builtin->overloads.size() != 1)) return;
    for (int index = random_.between(1, static_cast<int>(arguments.size()) - 1); index < std::ssize(arguments);
         ++index) {
      Node keyword = {.kind = NodeKind::Keyword, .type = node(arguments[index]).type};
      if (builtin) keyword.pattern = builtin->overloads[0].parameters[index].name;
      if (!builtin) keyword.number = program_.functions[static_cast<int>(node(call).number)].parameters[index];
      arguments[index] = program_.add(keyword, std::array{arguments[index]});
    }
    replace(call, program_.add(node(call), arguments));
  }

  Program& program_;
  const Policy& policy_;
  Traits kept_;
  RandomStream& random_;
  std::size_t function_ = 0;
  std::size_t at_ = 0;
  int new_helpers_ = 0;
};

}  // namespace

void respell(Program& program, const Policy& policy, Traits kept, RandomStream& random) {
  Respeller(program, policy, kept, random).run();
}

}  // namespace kgen::gen
