#include "generators/text/respell.h"

#include <algorithm>
#include <array>
#include <utility>

#include "generators/builder/negation.h"
#include "generators/text/usage.h"
#include "language/builtins.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

class Respeller {
 public:
  Respeller(Program& program, const Policy& policy, RandomStream& random)
      : program_(program), policy_(policy), weights_(policy.weights), random_(random) {}

  void run() {
    for (function_ = 0; function_ < program_.functions.size(); ++function_) {
      // From here on a node has one parent, so that it can be changed in place.
      for (Statement& statement : body()) {
        statement.target = copy(statement.target);
        statement.value = copy(statement.value);
      }
      for (at_ = function_ == 0 ? 1 : 0; at_ < body().size(); ++at_) rewrite_statement();
      if (function_ > 0 && body().size() == 1 && program_.functions[function_].named_for != kNone) rewrite_helper();
    }
    if (policy_.allows(kStruct) && !(policy_.ruled_out & kHelperCall) && random_.chance(weights_.struct_of_locals))
      gather_locals();
    for (function_ = 0; function_ < program_.functions.size(); ++function_) {
      assign_together();
      for (const Statement& statement : body()) {
        const bool tests = statement.kind >= StatementKind::If && statement.kind <= StatementKind::While &&
                           statement.kind != StatementKind::For;
        if (statement.value != kNone) rewrite_tree(statement.value, tests, !updates_in_place(statement));
      }
    }
  }

 private:
  Body& body() { return program_.functions[function_].body; }
  Node& node(NodeId id) { return program_.nodes[id]; }
  NodeId operand(NodeId id, std::size_t index) const { return program_.operands(id)[index]; }
  bool wants(double factor) { return random_.chance(weights_.rewrite * factor); }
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

  bool updates_in_place(const Statement& statement) {
    return statement.kind == StatementKind::Assign && node(statement.value).operation &&
           node(statement.value).operand_count == 2 && program_.same(statement.target, operand(statement.value, 0));
  }

  void rewrite_statement() {
    const Statement statement = body()[at_];
    if (statement.value == kNone || program_.has_effect(statement.value)) return;
    if (statement.kind == StatementKind::Assign && random_.chance(weights_.stated_type)) state_type();
    if (statement.kind == StatementKind::If && !(policy_.wanted & (kElse | kIf)) && wants(weights_.merge_branches))
      merge_branches();
    if (statement.kind == StatementKind::For && !(policy_.wanted & kNestedLoop) && policy_.allows(kWhile) &&
        wants(weights_.while_for_loop))
      count_by_hand();
  }

  // n = counts[i]  becomes  n = int(counts[i]), and so does a number that is stored.
  void state_type() {
    Statement& statement = body()[at_];
    const Type type = node(statement.value).type;
    const NodeKind wanted = node(statement.target).kind == NodeKind::Load ? NodeKind::Literal : NodeKind::Load;
    if (node(statement.value).kind == wanted && (type == Scalar::Int32 || type == Scalar::Float32))
      statement.value = program_.add({.kind = NodeKind::Construct, .type = type}, std::array{statement.value});
  }

  // if c: x = a; else: x = b  becomes  x = a if c else b.
  void merge_branches() {
    if (block_end(body(), at_) != at_ + 2 || at_ + 3 >= body().size()) return;
    const Statement header = body()[at_];
    const Statement first = body()[at_ + 1];
    const Statement second = body()[at_ + 3];
    if (body()[at_ + 2].kind != StatementKind::Else || body()[at_ + 2].depth != header.depth ||
        block_end(body(), at_ + 2) != at_ + 4 || first.kind != StatementKind::Assign ||
        second.kind != StatementKind::Assign || !program_.same(first.target, second.target) ||
        !node(first.value).type.is_numeric() || program_.has_effect(first.value) || program_.has_effect(second.value) ||
        node_count(program_, first.value) + node_count(program_, second.value) > 12) {
      return;
    }
    // wp.where computes both sides, which is safe only if there is nothing to compute.
    const bool eager = node(first.value).operand_count + node(second.value).operand_count == 0 &&
                       policy_.allows(kBuiltinCall) && wants(weights_.where_for_choice);
    const Node choice = {.kind = eager ? NodeKind::Operation : NodeKind::Choice,
                         .type = node(first.value).type,
                         .operation = eager ? find_function("where") : nullptr};
    body()[at_].kind = StatementKind::Assign;
    body()[at_].target = first.target;
    body()[at_].value = program_.add(choice, std::array{header.value, first.value, second.value});
    body().erase(body().begin() + at_ + 1, body().begin() + at_ + 4);
  }

  // A `for` becomes a `while`, if Warp does not unroll it anyway.
  void count_by_hand() {
    const Statement header = body()[at_];
    if (node(header.value).kind != NodeKind::Tuple || header.reversed) return;
    const std::size_t end = block_end(body(), at_);
    const std::span<const Statement> inside = std::span(body()).subspan(at_ + 1, end - at_ - 1);
    const std::vector<NodeId> bounds = operands(header.value);
    const VariableId counter = node(header.target).variable;
    const NodeId stop = bounds[bounds.size() > 1 ? 1 : 0];
    const VariableId limit = node(stop).variable;
    if (bounds.size() > 2 && node(bounds[2]).kind != NodeKind::Variable) return;  // It may count down.
    if (limit == kNone || program_.variables[limit].storage == Storage::Constant || program_.variables[limit].written ||
        program_.variables[counter].names == "_" || find_usage(program_, inside)[limit].writes > 0 ||
        find_usage(program_, body())[counter].writes > 1 ||
        contains(inside, StatementKind::Continue, &Statement::kind) ||
        (node(stop).kind == NodeKind::Variable && program_.variables[limit].storage == Storage::Local &&
         !is_loaded(limit))) {
      return;
    }
    const NodeId step = bounds.size() > 2 ? bounds[2] : literal(1, Scalar::Int32);
    const NodeId next = make(find_operator("+"), Scalar::Int32, {program_.add_read(counter), step});
    body().insert(body().begin() + end, {.kind = StatementKind::Assign,
                                         .depth = header.depth + 1,
                                         .target = program_.add_read(counter),
                                         .value = next});
    body()[at_].kind = StatementKind::While;
    body()[at_].target = kNone;
    body()[at_].value = make(find_operator("<"), Scalar::Bool, {program_.add_read(counter), stop});
    const NodeId start = bounds.size() > 1 ? bounds[0] : literal(0, Scalar::Int32);
    insert_above(body(), at_++,
                 {.kind = StatementKind::Assign,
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
    if ((policy_.ruled_out & kIf) || (!connective && node(value).kind != NodeKind::Choice) ||
        !random_.chance(weights_.branching_helper))
      return {returns(value, 0)};
    std::array<NodeId, 3> parts;  // The test, and what is returned if it holds and if not.
    if (node(value).kind == NodeKind::Choice) {
      std::ranges::copy(operands(value), parts.begin());
    } else {
      const bool any = program_.is_operator(value, "or");
      parts = {any ? operand(value, 0) : negation(program_, operand(value, 0)), literal(any ? 1 : 0, Scalar::Bool),
               operand(value, 1)};
    }
    Body statements = {{.kind = StatementKind::If, .value = parts[0]}, returns(parts[1], 1)};
    const bool with_else = policy_.allows(kElse) && random_.chance(weights_.else_after_return);
    if (with_else) statements.push_back({.kind = StatementKind::Else});
    statements.push_back(returns(parts[2], with_else ? 1 : 0));
    return statements;
  }

  // Of a helper that only returns an expression.
  void rewrite_helper() {
    Function& helper = program_.functions[function_];
    const NodeId value = body().front().value;
    const auto is_number = [&](VariableId parameter) { return program_.variables[parameter].rank == 0; };
    const auto is_real = [&](VariableId parameter) { return is_float(program_.variables[parameter].type.scalar()); };
    helper.generic = std::ranges::all_of(helper.parameters, is_number) &&
                     std::ranges::any_of(helper.parameters, is_real) && node(value).type.is_numeric() &&
                     random_.chance(weights_.generic_helper);
    helper.body = returning(value);
    if (!helper.generic && helper.body.size() == 1 && random_.chance(weights_.default_argument)) add_default(value);
  }

  // A number in the helper becomes a parameter with that default.
  void add_default(NodeId value) {
    if (node(value).kind != NodeKind::Operation || node(value).operand_count != 2) return;
    const Operation& operation = *node(value).operation;
    const std::string_view names = is_truth(value)                           ? "threshold/bound"
                                   : operation.name == "mul"                 ? "factor/scale"
                                   : operation.name == "div"                 ? "divisor"
                                   : operation.precedence == Precedence::Sum ? "offset"
                                                                             : "";
    const NodeId number = operand(value, 1);
    if (names.empty() || node(number).kind != NodeKind::Literal ||
        (node(number).type != Scalar::Float32 && node(number).type != Scalar::Int32))
      return;
    const VariableId parameter = declare(node(number).type, names);
    program_.variables[parameter].default_value = detached(number);
    program_.functions[function_].parameters.push_back(parameter);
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
          node(first.value).type != node(second.value).type || !wants(weights_.tuple_assignment)) {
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
    if (node(id).kind == NodeKind::HelperCall && wants(weights_.helper_keyword)) name_arguments(id);
    if (!operation || !changeable || (operation->traits & (kLibrary | kRandom))) return;
    if (policy_.allows(kStatic) && !operation->symbol.empty() && node(id).operand_count == 2) mark_constants(id);
    if (is_truth(id)) return rewrite_condition(id, tested);
    if (contains(program_.topics, operation->name, &Noun::name)) return;  // The kernel is named for it.
    if (operation->symbol.empty()) return rewrite_call(id);
    const auto is_matrix = [&](int index) { return node(operand(id, index)).type.is(TypeKind::Matrix); };
    if (operation->symbol == "*" && (is_matrix(0) || is_matrix(1)) && node(operand(id, 0)).type.is_composite() &&
        node(operand(id, 1)).type.is_composite() && policy_.style.matrix_operator) {
      node(id).operation = find_operator("@");
    } else if (operation->symbol == "*" && node(id).type == Scalar::Float32 &&
               program_.same(operand(id, 0), operand(id, 1)) && policy_.allows(kMath | kBuiltinCall) &&
               wants(weights_.square_as_power)) {
      const NodeId two = literal(2, Scalar::Float32);
      replace(id, make(find_operator("**"), Scalar::Float32, {operand(id, 0), two}));
    } else if (can_swap(id) && wants(weights_.swapped_integers)) {
      replace(id, make(operation, node(id).type, {operand(id, 1), operand(id, 0)}));
    } else if (policy_.allows(kBuiltinCall) && wants(weights_.operator_as_call)) {
      node(id).operation = find_function(operation->name);
    }
  }

  // Without new parentheses, and without 1 + i. Real numbers are swapped as they are read.
  bool can_swap(NodeId id) {
    const Operation& operation = *node(id).operation;
    if (node(id).type != Scalar::Int32 || (operation.symbol != "+" && operation.symbol != "*")) return false;
    const Operation* inner = node(operand(id, 0)).operation;
    return (!inner || inner->precedence > operation.precedence) && !program_.has_effect(id) &&
           (operation.symbol == "*" || node(operand(id, 1)).kind != NodeKind::Literal);
  }

  // x * GAIN  becomes  x * wp.static(GAIN).
  void mark_constants(NodeId id) {
    for (const NodeId part : operands(id)) {
      const Type type = node(part).type;
      if (node(part).kind == NodeKind::Variable && (type == Scalar::Float32 || type == Scalar::Int32) &&
          program_.variables[node(part).variable].storage == Storage::Constant && wants(weights_.static_constant)) {
        const NodeId constant = detached(part);
        replace(part, make(find_function("static"), type, {constant}));
      }
    }
  }

  void rewrite_condition(NodeId id, bool tested) {
    const Operation& operation = *node(id).operation;
    const bool equality = operation.symbol == "==" || operation.symbol == "!=";
    if (equality && node(operand(id, 1)).kind == NodeKind::Literal && node(operand(id, 1)).number == 0 &&
        node(operand(id, 0)).type == Scalar::Int32 &&
        wants(program_.is_operator(operand(id, 0), "&") ? weights_.bare_bit_test : weights_.bare_truth)) {
      const NodeId number = operand(id, 0);
      if (operation.symbol == "==") return replace(id, make(find_operator("not"), Scalar::Bool, {number}));
      replace(id,
              tested ? number : program_.add({.kind = NodeKind::Construct, .type = Scalar::Bool}, std::array{number}));
    } else if (operation.precedence == Precedence::Comparison && !equality && wants(weights_.mirrored_comparison)) {
      replace(id, make(find_operator(mirrored(operation.symbol)), Scalar::Bool, {operand(id, 1), operand(id, 0)}));
    } else if (operation.precedence <= Precedence::Comparison && operation.name != "not" && !equality &&
               wants(weights_.negated_condition)) {
      const NodeId opposite = negation(program_, detached(id));
      replace(id, make(find_operator("not"), Scalar::Bool, {opposite}));
    }
  }

  void rewrite_call(NodeId id) {
    const std::string_view name = node(id).operation->name;
    if (name == "where" && policy_.allows(kElse) && wants(weights_.choice_for_where)) {
      node(id).kind = NodeKind::Choice;
      node(id).operation = nullptr;
    } else if (name == "pow" && wants(weights_.power_operator)) {
      node(id).operation = find_operator("**");
    } else if (name.starts_with("transform_get") && node(operand(id, 0)).kind == NodeKind::Variable &&
               wants(weights_.transform_field)) {
      node(id).kind = NodeKind::Field;
      node(id).pattern = name.ends_with("rotation") ? "q" : "p";
      node(id).operation = nullptr;
    } else if (node(id).operand_count >= 2 && wants(weights_.keyword_argument)) {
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
  const Weights& weights_;
  RandomStream& random_;
  std::size_t function_ = 0;
  std::size_t at_ = 0;
};

}  // namespace

void respell(Program& program, const Policy& policy, RandomStream& random) {
  Respeller(program, policy, random).run();
  // Two rewrites may each have added a `not`.
  for (NodeId outer = 0; outer < std::ssize(program.nodes); ++outer) {
    while (program.is_operator(outer, "not") && program.is_operator(program.operands(outer)[0], "not")) {
      NodeId value = program.operands(program.operands(outer)[0])[0];
      if (program.nodes[value].type != Scalar::Bool)
        value = program.add({.kind = NodeKind::Construct, .type = Scalar::Bool}, std::array{value});
      program.nodes[outer] = program.nodes[value];
    }
  }
}

}  // namespace kgen::gen
