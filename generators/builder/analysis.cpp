#include "generators/builder/analysis.h"

#include <utility>

#include "language/builtins.h"

namespace kgen::gen {
namespace {

constexpr int kMaxTrips = 40;
constexpr double kHuge = 1e30;
constexpr double kLargestCounter = 4095;  // Atomics that return a value act on small counts and masks.

// Examples are compared within 1e-5 + 1e-4 of their size. Rounding errors in larger values, once those cancel, exceed
// that, and smaller values drown in it.
constexpr double kLargestSigned = 25;
constexpr double kLargestPositive = 300;
constexpr double kSmallest = 0.01;

std::string_view opposite(std::string_view symbol) {
  if (symbol == "==" || symbol == "!=") return symbol == "==" ? "!=" : "==";
  return symbol == "<" ? ">=" : symbol == "<=" ? ">" : symbol == ">" ? "<=" : "<";
}

// NaN and infinity only mark a missing value, which their author tests for, so neither is a usual one.
Estimate estimate_of(double literal) {
  if (std::isnan(literal)) return Estimate::exactly(0);
  return {literal, literal, std::abs(literal) == kInfinity ? 0 : literal};
}

bool same_bounds(const Flow& a, const Flow& b) {
  return std::ranges::equal(a.values, b.values,
                            [](const Estimate& x, const Estimate& y) { return x.low == y.low && x.high == y.high; });
}

}  // namespace

void Flow::merge(const Flow& other) {
  if (!other.reachable) return;
  if (!reachable) {
    *this = other;
    return;
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Estimate& theirs = other.values[index];
    Estimate& ours = values[index];
    if (ours.low != theirs.low || ours.high != theirs.high || ours.nonzero) ours = either(ours, theirs);
  }
}

void Analysis::resume(Flow earlier) {
  flow = std::move(earlier);
  while (flow.values.size() < program_.variables.size()) {
    flow.values.push_back(program_.variables[flow.values.size()].initial);
  }
}

Estimate Analysis::evaluate(NodeId node) {
  Estimate value = compute(node);
  const Scalar scalar = program_.nodes[node].type.scalar();
  if (is_integer(scalar) && program_.nodes[node].operation) value = fitted(value, scalar);
  if (value.is_set() && value.reach() < kHuge) return value;
  refuse("a value may be undefined or overflow");
  return Estimate::exactly(1);
}

Estimate Analysis::compute(NodeId node) {
  const Node& info = program_.nodes[node];
  const std::span<const NodeId> operands = program_.operands(node);
  switch (info.kind) {
    case NodeKind::Literal: return estimate_of(info.number);
    case NodeKind::Variable: return flow.values[info.variable];
    case NodeKind::Load:
    case NodeKind::View: {
      Variable& array = program_.variables[info.variable];
      array.read_by_others |= !is_own_element(node);
      if (array.read_by_others && array.written && !array.output) refuse("threads may race");
      Estimate value = flow.values[info.variable];
      // No two entries of such a row are alike.
      if ((array.fill == Fill::Permutation || array.fill == Fill::Blocks) && !operands.empty())
        value.owner = evaluate(operands.back()).owner;
      return value;
    }
    case NodeKind::Component: {
      const Type& whole = program_.nodes[operands[0]].type;
      for (const NodeId operand : operands.subspan(1)) {
        const Estimate index = evaluate(operand);
        if (whole.is_composite() && (index.low < 0 || index.high >= whole.rows()))
          refuse("a component may be out of bounds");
      }
      return evaluate(operands[0]);
    }
    case NodeKind::Construct: {
      Estimate value = operands.empty() ? Estimate::exactly(0) : Estimate();
      for (const NodeId operand : operands) {
        const Estimate part = converted(evaluate(operand), program_.nodes[operand].type.scalar(), info.type.scalar());
        if (!part.is_set()) return part;
        value = either(value, part);
      }
      return value;
    }
    case NodeKind::Operation:
      if (info.operation->rule) return apply(node);
      return info.operation->name == "where" ? choose(node) : connect(node);
    case NodeKind::Choice: return choose(node);
    case NodeKind::HelperCall: return call_helper(node);
    case NodeKind::Keyword: return evaluate(operands[0]);
    case NodeKind::Field: return field(node);
    case NodeKind::AtomicCall:
      is_own_element(operands[0]);
      for (const NodeId operand : operands.subspan(1)) evaluate(operand);
      return Estimate::between(0, kLargestCounter);
    case NodeKind::Tuple: {
      Estimate value = Estimate::exactly(0);
      for (const NodeId operand : operands) value = either(value, evaluate(operand));
      return value;
    }
    case NodeKind::Slice:
    case NodeKind::Text:
    case NodeKind::TypeName: return Estimate::exactly(0);
    default: return {};
  }
}

// Of a transform, a mesh or the answer to a query.
Estimate Analysis::field(NodeId node) {
  const Estimate whole = evaluate(program_.operands(node)[0]);
  const std::string_view name = program_.nodes[node].pattern;
  if (name == "face" || name == "p" || name == "dtype") return whole;
  if (name == "points" || name == "velocities") return Estimate::around_zero(4, 1);
  if (name == "result" || name == "u" || name == "v") return Estimate::between(0, 1);
  return name == "t" ? Estimate{0, 20, 2, 1} : Estimate::around_zero(1.1, 0.6);
}

Estimate Analysis::apply(NodeId node) {
  const std::span<const NodeId> operands = program_.operands(node);
  std::array<Estimate, kMaxOperands> values;
  for (std::size_t index = 0; index < operands.size(); ++index) values[index] = evaluate(operands[index]);
  Node& info = program_.nodes[node];
  if (program_.is_operator(node, "*") && !info.type.is_composite()) {
    const std::span<const NodeId> factors = program_.operands(operands[0]);
    const bool negates = program_.is_operator(operands[0], "neg");
    // k * x * x has the sign of k, and -x * x is never positive.
    if ((negates || program_.is_operator(operands[0], "*")) && program_.same(factors.back(), operands[1])) {
      info.outcomes = kBothWays;
      return product(negates ? Estimate::exactly(-1) : evaluate(factors[0]), squared(values[1]));
    }
  }
  const bool squares = info.operation->name == "pow" && values[1].is_exact() && values[1].low == 2;
  if ((info.operation->traits & trait::kMath) && !squares) {
    const Interval safe = builtin_safe_range(info.operation->name);
    const Estimate& argument = values[0];
    if (argument.mean - argument.spread / 2 < safe.low || argument.mean + argument.spread / 2 > safe.high) {
      refuse("a builtin is usually outside its safe range");
    }
  }
  Application call = {.operands = std::span(values).first(operands.size()),
                      .first_type = operands.empty() ? info.type : program_.nodes[operands.front()].type,
                      .last_type = operands.empty() ? info.type : program_.nodes[operands.back()].type,
                      .same_operands = operands.size() == 2 && program_.same(operands[0], operands[1])};
  const Estimate result = info.operation->rule(call);
  info.outcomes |= call.outcomes;
  // An output is an index into the first operand, or some moderate measure.
  for (std::size_t index = info.operation->first_output; index > 0 && index < operands.size(); ++index) {
    const Node& output = program_.nodes[operands[index]];
    if (output.kind != NodeKind::Variable || program_.variables[output.variable].storage != Storage::Local) continue;
    assign(operands[index], is_integer(output.type.scalar()) ? values[0] : Estimate::around_zero(20, 0.8));
  }
  if (info.operation->name == "tile_scatter_masked")
    assign(operands[0], either(values[0], values[operands.size() - 2]));
  if (info.operation->name.starts_with("transform_set")) assign(operands[0], either(values[0], values[1]));
  return result;
}

// An integer is true unless it is zero.
Estimate Analysis::truth_of(NodeId condition) {
  const Estimate value = evaluate(condition);
  const bool can_fail = value.low <= 0 && value.high >= 0;
  if (!can_fail && program_.nodes[condition].type != Scalar::Bool) refuse("a decision always goes one way");
  return Estimate::between(can_fail ? 0 : 1, value.reach() > 0 ? 1 : 0);
}

// The right side of `and` or `or` runs only if the left one leaves the question open.
Estimate Analysis::connect(NodeId node) {
  const std::span<const NodeId> operands = program_.operands(node);
  const bool is_and = program_.is_operator(node, "and");
  program_.nodes[node].outcomes = kBothWays;
  const Estimate left = truth_of(operands[0]);
  if (left.is_exact() && (left.low != 0) != is_and) return left;
  Flow before = flow;
  assume(operands[0], is_and);
  const Estimate right = flow.reachable ? truth_of(operands[1]) : left;
  flow = std::move(before);
  return is_and ? Estimate::between(std::min(left.low, right.low), right.high)
                : Estimate::between(right.low, std::max(left.high, right.high));
}

Estimate Analysis::choose(NodeId node) {
  const std::span<const NodeId> operands = program_.operands(node);
  program_.nodes[node].outcomes = kBothWays;
  const Estimate condition = evaluate(operands[0]);
  if (program_.nodes[node].kind != NodeKind::Choice) {  // wp.where computes both sides whatever the condition.
    const Estimate first = evaluate(operands[1]);
    return either(first, evaluate(operands[2]));
  }
  Estimate result;
  const Flow before = flow;
  for (const bool holds : {true, false}) {
    if (holds ? condition.high == 0 : condition.low == 1) continue;
    assume(operands[0], holds);
    if (flow.reachable) result = either(result, evaluate(operands[holds ? 1 : 2]));
    flow = before;
  }
  return result;
}

Estimate Analysis::call_helper(NodeId node) {
  const Function& helper = program_.functions[static_cast<int>(program_.nodes[node].number)];
  const std::span<const NodeId> arguments = program_.operands(node);
  Flow inside = flow;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    inside.values[helper.parameters[index]] = evaluate(arguments[index]);
  }
  Flow outside = std::exchange(flow, std::move(inside));
  const Estimate outer_result = std::exchange(returned_, Estimate());
  run_block(helper.body, 0, helper.body.size());
  flow = std::move(outside);
  return std::exchange(returned_, outer_result);
}

// Also checks the indices against the array's shape.
bool Analysis::is_own_element(NodeId load) {
  unsigned owner = 0;
  int axis = 0;
  for (const NodeId operand : program_.operands(load)) {
    const Estimate index = evaluate(operand);
    Variable& array = program_.variables[program_.nodes[load].variable];
    if (array.axes[axis] == kNone && index.high < kMaxAxisLength) {
      array.shape[axis] = std::max(array.shape[axis], static_cast<int>(index.high) + 1);
    }
    if (index.low < 0 || index.high >= array.shape[axis]) refuse("an index may be out of bounds");
    owner |= index.owner;
    ++axis;
  }
  return owner == program_.all_axes;
}

void Analysis::assume(NodeId condition, bool holds) {
  const Node& info = program_.nodes[condition];
  if (info.kind != NodeKind::Operation || !flow.reachable) return;
  const std::span<const NodeId> operands = program_.operands(condition);
  const std::string_view symbol = info.operation->symbol;
  if (symbol == "not") {
    assume(operands[0], !holds);
  } else if (symbol == (holds ? "and" : "or")) {
    assume(operands[0], holds);
    assume(operands[1], holds);
  } else if (info.operation->precedence == Precedence::Comparison) {
    const std::string_view relation = holds ? symbol : opposite(symbol);
    const Estimate left = evaluate(operands[0]);
    const Estimate right = evaluate(operands[1]);
    narrow(operands[0], relation, right);
    narrow(operands[1], mirrored(relation), left);
  }
}

void Analysis::narrow(NodeId node, std::string_view symbol, const Estimate& bound) {
  const Node& info = program_.nodes[node];
  if (info.operation && info.operation->name == "abs" && symbol.front() == '>' && bound.low > 0) {
    const Node& inner = program_.nodes[program_.operands(node)[0]];
    if (inner.kind == NodeKind::Variable) flow.values[inner.variable].nonzero = true;
  }
  if (info.kind != NodeKind::Variable) return;
  const Estimate& value = flow.values[info.variable];
  const bool whole = is_integer(info.type.scalar());
  const double gap = symbol.size() == 2 ? 0 : whole ? 1 : 1e-12;
  double low = -kHuge;
  double high = kHuge;
  if (symbol == "!=") {
    if (whole && bound.is_exact() && bound.low == value.low) low = value.low + 1;
    if (whole && bound.is_exact() && bound.low == value.high) high = value.high - 1;
  } else {
    if (symbol.front() != '<') low = bound.low + gap;
    if (symbol.front() != '>') high = bound.high - gap;
  }
  Estimate result = narrowed(value, low, high);
  if (!result.is_set()) {
    flow.reachable = false;
    return;
  }
  if (!whole && !bound.is_exact() && !value.is_exact()) {  // The usual values end where the bound usually lies.
    const Estimate usual =
        symbol.front() == '<' ? narrowed(result, low, bound.mean) : narrowed(result, bound.mean, high);
    if (usual.is_set() && usual.spread > 0) {
      result.mean = usual.mean;
      result.spread = usual.spread;
    }
  }
  flow.values[info.variable] = result;
}

void Analysis::check_size(const Estimate& value, NodeId node) {
  if (!is_float(program_.nodes[node].type.scalar()) || value.is_exact() || loop_) return;
  const bool one_signed = value.low >= 0 || value.high <= 0;
  if (value.size() > (one_signed ? kLargestPositive : kLargestSigned)) refuse("a value is usually too large");
  if (value.size() < kSmallest) refuse("a value is usually too small");
}

Analysis::Range Analysis::range_of(const Statement& header) {
  const std::span<const NodeId> arguments = program_.operands(header.value);
  const Estimate one = Estimate::exactly(1);
  Range range = {.start = Estimate::exactly(0), .step = 1, .ascending = !header.reversed};
  if (program_.nodes[header.value].kind != NodeKind::Tuple) {
    const Estimate found = evaluate(header.value);
    range.stop = Estimate::between(0, found.high + 1);
    range.stop.extent = found.extent;
    range.ascending = false;
  } else {
    if (arguments.size() > 1) range.start = evaluate(arguments[0]);
    range.stop = evaluate(arguments[arguments.size() > 1 ? 1 : 0]);
    const Estimate step = arguments.size() > 2 ? evaluate(arguments[2]) : one;
    if (step.low <= 0 && step.high >= 0) refuse("a loop may not end");
    range.step = std::max(step.low, 1.0);
    range.ascending &= step.is_exact() && step.low > 0;
    if (step.high < 0) {
      const int extent = range.start.extent;
      range.stop = sum(std::exchange(range.start, sum(range.stop, one)), one);
      range.stop.extent = extent;
    }
    if (!step.is_exact() || step.low < -1) range.stop.low = range.start.low;  // It may end after any trip.
  }
  if (range.stop.high <= range.start.low || range.stop.high - range.start.low > kMaxTrips * range.step) {
    refuse("a loop runs never or too often");
    range.start = Estimate::exactly(0);
    range.stop = Estimate::exactly(1);
  }
  return range;
}

void Analysis::enter_loop(const Statement& header) {
  const Range range = range_of(header);
  Estimate counter = Estimate::between(range.start.low, range.stop.high - 1);
  counter.extent = range.stop.extent;
  flow.values[program_.nodes[header.target].variable] = counter;
}

std::size_t Analysis::run_statement(const Body& body, std::size_t at) {
  const Statement& statement = body[at];
  switch (statement.kind) {
    case StatementKind::Assign: run_assignment(statement); break;
    case StatementKind::Atomic:
      is_own_element(statement.target);
      check_size(evaluate(statement.value), statement.value);
      break;
    case StatementKind::Effect: evaluate(statement.value); break;
    case StatementKind::Assert:
      if (evaluate(statement.value).low == 0) refuse("an assertion may fail");
      break;
    case StatementKind::For: run_for(body, at); break;
    case StatementKind::While: run_while(body, at); break;
    case StatementKind::Break:
    case StatementKind::Continue:
      if (loop_) (statement.kind == StatementKind::Break ? loop_->after : loop_->next_trip).merge(flow);
      flow.reachable = false;
      break;
    case StatementKind::Return:
      if (statement.value != kNone) returned_ = either(returned_, evaluate(statement.value));
      flow.reachable = false;
      break;
    default: return run_branches(body, at);
  }
  return block_end(body, at);
}

void Analysis::run_block(const Body& body, std::size_t begin, std::size_t end) {
  while (begin < end && flow.reachable && fault.empty()) begin = run_statement(body, begin);
}

void Analysis::run_assignment(const Statement& statement) {
  const Estimate value = evaluate(statement.value);
  check_size(value, statement.value);
  assign(statement.target, value);
}

void Analysis::assign(NodeId target, const Estimate& value) {
  const Node& info = program_.nodes[target];
  if (info.kind == NodeKind::Variable) {
    flow.values[info.variable] = value;
  } else if (info.kind == NodeKind::Tuple) {
    for (const NodeId part : program_.operands(target)) assign(part, value);
  } else if (info.kind != NodeKind::Load) {
    assign(program_.operands(target)[0], either(evaluate(target), value));
  } else if (!is_own_element(target) || program_.variables[info.variable].read_by_others) {
    refuse("threads may race");
  } else {
    flow.values[info.variable] = either(flow.values[info.variable], value);  // The thread may read it back.
  }
}

std::size_t Analysis::run_branches(const Body& body, std::size_t at) {
  Flow after = {.reachable = false};
  const int depth = body[at].depth;
  do {
    const Statement& header = body[at];
    const std::size_t end = block_end(body, at);
    Flow otherwise = {.reachable = false};
    if (header.value != kNone && flow.reachable) {
      const Estimate condition = truth_of(header.value);
      otherwise = flow;
      otherwise.reachable = condition.low == 0;
      flow.reachable = condition.high != 0;
      assume(header.value, true);
    }
    run_block(body, at + 1, end);
    after.merge(flow);
    if (otherwise.reachable) {
      flow = std::move(otherwise);
      assume(header.value, false);
    } else {
      flow.reachable = false;
    }
    at = end;
  } while (at < body.size() && body[at].depth == depth && continues_branch(body[at]));
  flow.merge(after);
  return at;
}

void Analysis::run_trip(const Body& body, std::size_t header, Loop& loop) {
  Loop* const outer = std::exchange(loop_, &loop);
  run_block(body, header + 1, block_end(body, header));
  loop_ = outer;
  flow.merge(loop.next_trip);
  loop.next_trip.reachable = false;
}

void Analysis::run_for(const Body& body, std::size_t header) {
  const Range range = range_of(body[header]);
  const VariableId counter = program_.nodes[body[header].target].variable;
  Loop loop;
  for (int trip = 0; flow.reachable && fault.empty(); ++trip) {
    const double travelled = trip * range.step;
    if (range.start.low + travelled >= range.stop.high) break;
    if (range.start.high + travelled >= range.stop.low) loop.after.merge(flow);
    flow.values[counter] =
        Estimate::between(range.start.low + travelled, std::min(range.start.high + travelled, range.stop.high - 1));
    if (!range.ascending) flow.values[counter] = Estimate::between(range.start.low, range.stop.high - 1);
    flow.values[counter].extent = range.stop.extent;
    run_trip(body, header, loop);
  }
  flow.merge(loop.after);
}

// Intervals prove that most loops end. One whose bounds stop changing, such as a bisection, is its rule's to get
// right.
void Analysis::run_while(const Body& body, std::size_t header) {
  const NodeId condition = body[header].value;
  Loop loop;
  for (int trip = 0; flow.reachable && fault.empty(); ++trip) {
    if (trip == kMaxTrips) refuse("a loop may not end");
    const Estimate holds = evaluate(condition);
    const Flow before = flow;
    if (holds.low == 0) {
      assume(condition, false);
      loop.after.merge(flow);
      flow = before;
    }
    flow.reachable = holds.high != 0 && (body[header].most_trips == 0 || trip < body[header].most_trips);
    assume(condition, true);
    run_trip(body, header, loop);
    if (same_bounds(before, flow)) break;
  }
  if (loop.after.reachable) {
    flow = std::move(loop.after);
  } else {
    refuse("a loop may not end");
  }
}

}  // namespace kgen::gen
