#include "generators/builder/builder.h"

#include <numbers>
#include <utility>

#include "language/builtins.h"
#include "support/ranges.h"

namespace kgen::gen {

using namespace trait;

Builder::Builder(const Policy& policy) : policy_(policy), analysis_(program) {
  program.nodes.reserve(2 * policy.budget + 64);
  program.operand_list.reserve(2 * policy.budget + 64);
  program.variables.reserve(48);
  program.functions.emplace_back().body.reserve(32);
  literal(1, Scalar::Int32);  // Node 0, which refuse() returns.
}

NodeId Builder::refuse(std::string_view reason) {
  analysis_.refuse(reason);
  return 0;
}

Builder::Checkpoint Builder::checkpoint() const {
  return {program.nodes.size(),
          program.operand_list.size(),
          program.functions[function_].body.size(),
          program.functions.size(),
          program.steps.size(),
          program.variables.size(),
          static_cast<int>(blocks_.size()),
          analysis_.flow,
          used_,
          function_,
          paragraph_,
          comment_};
}

void Builder::restore(Checkpoint checkpoint) {
  function_ = checkpoint.function;
  if (function_ == 0) helper_base_ = 0;
  program.nodes.resize(checkpoint.nodes);
  program.operand_list.resize(checkpoint.operands);
  program.functions.resize(checkpoint.functions);
  program.steps.resize(checkpoint.steps);
  program.variables.resize(checkpoint.variables);
  for (Variable& variable : program.variables) {
    if (std::cmp_greater_equal(variable.definition, checkpoint.nodes)) variable.definition = kNone;
  }
  body().resize(checkpoint.statements);
  blocks_.resize(checkpoint.depth);
  analysis_.flow = std::move(checkpoint.flow);
  analysis_.fault = {};
  used_ = checkpoint.used;
  paragraph_ = checkpoint.paragraph;
  comment_ = checkpoint.comment;
}

void Builder::use(Traits traits) {
  if (!policy_.allows(traits)) refuse("the policy has the feature off");
  if (!in_helper()) used_ |= traits;
}

void Builder::use_type(const Type& type) {
  if (!type.is_composite()) return;
  const bool plain = type.rows() <= 4 && !type.is(TypeKind::Quaternion);
  use(!plain ? kQuatOrTransform : kVecOrMat | (type.is(TypeKind::Matrix) ? kMatrix : kVector));
}

VariableId Builder::declare(Variable variable) {
  use_type(variable.type);
  if (variable.rank > 1) use(kNdArray);
  if (variable.storage == Storage::Constant) use(kConstant);
  if (variable.storage == Storage::Parameter && variable.type == policy_.real) use(kScalarParameter);
  if (variable.storage == Storage::Local) {
    variable.function = function_;
    variable.block = block();
  }
  analysis_.flow.values.push_back(variable.initial);
  return grow(program.variables, std::move(variable));
}

bool Builder::is_visible(VariableId variable) const {
  const Variable& info = program.variables[variable];
  if (info.storage != Storage::Local) return true;
  if (info.function != function_) return false;
  return info.block == 0 || contains(blocks_, info.block, &OpenBlock::id);
}

NodeId Builder::literal(double value, Scalar scalar) {
  return program.add({.kind = NodeKind::Literal, .type = scalar, .number = value});
}

NodeId Builder::element(VariableId array, std::span<const NodeId> indices) {
  const Variable& info = program.variables[array];
  const bool whole = std::ranges::all_of(
      indices, [&](NodeId index) { return type_of(index) == Scalar::Int32 || type_of(index) == Scalar::UInt32; });
  if (!whole || std::cmp_not_equal(indices.size(), info.rank)) return refuse("the indices do not fit the array");
  return program.add({.kind = NodeKind::Load, .type = info.type, .variable = array}, indices);
}

NodeId Builder::view(VariableId array, std::span<const NodeId> indices) {
  const Variable& info = program.variables[array];
  if (std::cmp_greater_equal(indices.size(), info.rank) ||
      (info.type == Scalar::Float16 && info.role->form == Form::Real)) {
    return refuse("the indices do not fit the array");
  }
  const Type type = Type::array(info.type, info.rank - static_cast<int>(indices.size()));
  return program.add({.kind = NodeKind::View, .type = type, .variable = array}, indices);
}

NodeId Builder::is_given(NodeId element) {
  if (program.nodes[element].kind != NodeKind::Load) return refuse("only an array can be absent");
  return program.add({.kind = NodeKind::View, .type = Scalar::Bool, .variable = program.nodes[element].variable});
}

NodeId Builder::component(std::span<const NodeId> whole_and_indices) {
  const Type whole = type_of(whole_and_indices[0]);
  if (whole.is(TypeKind::Array))
    return program.add({.kind = NodeKind::Component, .type = whole.element()}, whole_and_indices);
  if (!whole.is_composite() && !policy_.block_wide) return refuse("a scalar has no components");
  const auto is_slice = [&](NodeId node) { return program.nodes[node].kind == NodeKind::Slice; };
  if (std::ranges::any_of(program.operands(whole_and_indices[0]), is_slice))
    return refuse("Warp does not index a slice");
  // The axes that are sliced or have no index remain.
  std::vector<int> sizes;
  for (std::size_t axis = 1; axis <= (whole.is(TypeKind::Matrix) ? 2U : 1U); ++axis) {
    const Node* index = axis < whole_and_indices.size() ? &program.nodes[whole_and_indices[axis]] : nullptr;
    if (index && index->kind != NodeKind::Slice) continue;
    sizes.push_back(index && index->operand_count > 0 ? static_cast<int>(index->number) : whole.rows());
  }
  const Type type = sizes.empty()       ? Type(whole.scalar())
                    : sizes.size() == 1 ? Type::vector(sizes[0], whole.scalar())
                                        : Type::matrix(sizes[0], sizes[1], whole.scalar());
  return program.add({.kind = NodeKind::Component, .type = type}, whole_and_indices);
}

NodeId Builder::slice(int first, int end) {
  const NodeId from = literal(first, Scalar::Int32);
  return program.add({.kind = NodeKind::Slice, .number = static_cast<double>(end - first)},
                     std::array{from, literal(end, Scalar::Int32)});
}

NodeId Builder::field(NodeId whole, std::string_view name) {
  const Scalar real = type_of(whole).is(TypeKind::Transform) ? type_of(whole).scalar() : Scalar::Float32;
  const Type type = name == "dtype"                            ? type_of(whole).element()
                    : name == "result"                         ? Type(Scalar::Bool)
                    : name == "face"                           ? Type(Scalar::Int32)
                    : name == "q"                              ? Type::quaternion(real)
                    : name == "p" || name == "normal"          ? Type::vector(3, real)
                    : name == "points" || name == "velocities" ? Type::array(Type::vector(3, real))
                                                               : Type(real);
  return program.add({.kind = NodeKind::Field, .type = type, .pattern = name}, std::array{whole});
}

NodeId Builder::atomic_call(std::string_view name, std::span<const NodeId> element_and_values) {
  use(kAtomic);
  const Type type = type_of(element_and_values.front());
  if (type != Scalar::Int32 || type_of(element_and_values.back()) != type) {
    return refuse("an atomic's operand has the wrong type");
  }
  program.variables[program.nodes[element_and_values.front()].variable].written = true;
  return program.add({.kind = NodeKind::AtomicCall, .type = type, .pattern = name}, element_and_values);
}

std::uint64_t Builder::terms_of(NodeId node) const {
  const Node& info = program.nodes[node];
  if (info.kind == NodeKind::Variable) return program.variables[info.variable].terms | 1ULL << (info.variable % 64);
  if (!info.operation || info.operation->precedence != Precedence::Sum) return 0;
  const std::span<const NodeId> operands = program.operands(node);
  return terms_of(operands[0]) | (info.operation->symbol == "+" ? terms_of(operands[1]) : 0);
}

// A local's definition if that is certain, and otherwise the node itself.
NodeId Builder::looked_through(NodeId node) const {
  const Node& info = program.nodes[node];
  const NodeId definition = info.kind == NodeKind::Variable ? program.variables[info.variable].definition : kNone;
  return definition == kNone ? node : definition;
}

bool Builder::is_pointless(const Operation& operation, std::span<const NodeId> operands) const {
  if (operation.name == "where") return program.same(looked_through(operands[1]), looked_through(operands[2]));
  const Node* last = operands.size() == 2 ? &program.nodes[operands[1]] : nullptr;
  const bool divides_integers = (operation.symbol == "//" || operation.symbol == "%") && !is_float(last->type.scalar());
  if (divides_integers && last->kind == NodeKind::Literal && last->number == 1) return true;
  const auto is_literal = [&](NodeId node) { return program.nodes[node].kind == NodeKind::Literal; };
  if (operation.traits & (kLibrary | kRandom)) return false;
  if (operation.precedence == Precedence::Sign && operation.name != "neg" && is_literal(operands[0])) return true;
  const Operation* inner = operands.empty() ? nullptr : program.nodes[operands[0]].operation;
  if (operation.precedence == Precedence::Sign) return inner && inner->precedence == Precedence::Sign;
  if (operation.name == "not" || operation.name == "transpose" || operation.name == "normalize") {
    return inner == &operation;
  }
  if (operation.name.starts_with("transform_get") || operation.name == "transform_inverse" ||
      operation.name.starts_with("spatial_")) {
    return program.nodes[looked_through(operands[0])].kind == NodeKind::Construct;  // Only just put together.
  }
  if (operands.size() < 2) return false;
  if (std::ranges::all_of(operands, is_literal)) {
    return operation.name != "div" && program.nodes[operands[1]].number != std::numbers::pi &&
           operation.name != "lshift";
  }
  if (operation.name == "sub" && is_float(type_of(operands[0]).scalar()) &&
      (terms_of(operands[0]) & terms_of(operands[1]))) {
    return true;
  }
  const bool squares = operation.name == "mul" || operation.name == "cw_mul" || operation.name.ends_with("dot") ||
                       operation.name == "outer";
  return !squares && program.same(looked_through(operands[0]), looked_through(operands[1]));
}

NodeId Builder::apply(const Operation& operation, std::span<const NodeId> operands) {
  if (failed()) return 0;
  const bool is_on_matrices = !operands.empty() && type_of(operands[0]).is(TypeKind::Matrix);
  use((operation.traits & ~(is_on_matrices ? kVector : 0)) |
      (operation.symbol.empty() && operation.name != "static" ? kBuiltinCall : 0));
  if (is_pointless(operation, operands)) return refuse("an operation is pointless");
  if (operation.name == "neg" && program.nodes[operands[0]].kind == NodeKind::Literal) {
    program.nodes[operands[0]].number *= -1;
    return operands[0];
  }
  const std::optional<Type> type = result_type(operation, operands);
  if (!type) return refuse("no overload takes these types");
  use_type(*type);
  const bool is_arithmetic = operation.precedence == Precedence::Sum || operation.precedence == Precedence::Product;
  if (is_arithmetic && is_float(type->scalar())) use(kArithmetic);
  return program.add({.kind = NodeKind::Operation, .type = *type, .operation = &operation}, operands);
}

std::optional<Type> Builder::result_type(const Operation& operation, std::span<const NodeId> operands) {
  // Some of the functions that Warp writes in Python take nothing but float32, and it scans and sorts only by 32 bits.
  if (operation.typing != Typing::Table && !(operation.traits & kEffect) && policy_.real != Scalar::Float32)
    return std::nullopt;
  if ((operation.name.starts_with("tile_scan") || operation.name == "tile_sort") &&
      size_in_bytes(type_of(operands[0]).scalar()) != 4)
    return std::nullopt;
  switch (operation.typing) {
    case Typing::Table: break;
    case Typing::First:
      return type_of(operands[0]).is(TypeKind::Array) ? type_of(operands[0]).element() : type_of(operands[0]);
    case Typing::Second: return type_of(operands[1]);
    case Typing::Last: return type_of(operands.back());
    case Typing::Integer: return Scalar::Int32;
    case Typing::Component: return type_of(operands[0]).scalar();
    case Typing::Point: return Type::vector(3, type_of(operands[0]).scalar());
    case Typing::Rotation: return Type::quaternion(type_of(operands[0]).scalar());
    case Typing::Affine: return Type::matrix(4, 4, Scalar::Float32);
    case Typing::Pose: return Type::transform(Scalar::Float32);
    case Typing::Scratch: return Type::array(policy_.real);
    case Typing::Nothing: return Type();
    case Typing::Dtype:
      return type_of(*find_where(operands, [&](NodeId node) {
        return program.nodes[node].pattern == "dtype" || program.nodes[node].kind == NodeKind::TypeName;
      }));
  }
  // Warp converts nothing by itself, so an integer literal takes the type of what it meets.
  std::array<Type, kMaxOperands> types;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    Node& operand = program.nodes[operands[index]];
    const Scalar other = type_of(operands[index == 0 ? operands.size() - 1 : index - 1]).scalar();
    const bool adapts = operand.kind == NodeKind::Literal && operand.type == Scalar::Int32 && is_integer(other);
    if (adapts && !(operation.traits & (kRandom | kLibrary))) operand.type = other;
    types[index] = operand.type;
  }
  std::optional<Type> type;
  if (operation.precedence <= Precedence::Comparison) {
    const bool connects = operation.precedence <= Precedence::And && !is_float(types[0].scalar());
    if ((connects || types[0] == types[operands.size() - 1]) && !types[0].is_composite()) type = Scalar::Bool;
  } else if (operation.name == "static") {
    if (policy_.real == Scalar::Float32) type = types[0];  // Python would compute with wp.float64 objects.
  } else if (operation.name == "identity" || operation.name.starts_with("matrix_from")) {
    type = Type::matrix(policy_.width, policy_.width, policy_.real);
  } else if (operation.name.ends_with("_identity")) {
    type = operation.name == "quat_identity" ? Type::quaternion(Scalar::Float32) : Type::transform(Scalar::Float32);
  } else {
    type = builtin_result(operation.name, std::span(types).first(operands.size()));
  }
  return type;
}

NodeId Builder::binary(std::string_view symbol, NodeId left, NodeId right) {
  return apply(*find_operator(symbol), std::array{left, right});
}

NodeId Builder::tidy_binary(const Operation& operation, NodeId left, NodeId right) {
  if (failed()) return 0;
  const Node& info = program.nodes[right];
  const std::span<const NodeId> inner = program.operands(right);
  if (operation.precedence == Precedence::Sum) {
    const std::string_view flipped = operation.symbol == "+" ? "-" : "+";
    if (info.kind == NodeKind::Literal && info.number < 0) {
      program.nodes[right].number *= -1;
      return binary(flipped, left, right);
    }
    if (program.is_operator(right, "neg")) return binary(flipped, left, inner[0]);
    if (program.is_operator(right, "*") && program.is_operator(inner[0], "neg")) {
      return binary(flipped, left, binary("*", program.operands(inner[0])[0], inner[1]));
    }
  }
  const bool regroups = (operation.symbol == "+" && info.operation && info.operation->precedence == Precedence::Sum) ||
                        (operation.symbol == "*" && program.is_operator(right, "*") && !type_of(left).is_composite()) ||
                        (operation.precedence <= Precedence::And && info.operation == &operation);
  if (!regroups) return apply(operation, std::array{left, right});
  const Operation& second = *info.operation;
  const NodeId last = inner[1];
  const NodeId front = tidy_binary(operation, left, inner[0]);
  return apply(second, std::array{front, last});
}

// The counter of a loop that unrolls is one, and so may a size become.
bool Builder::may_be_named_constant(NodeId node) const {
  if (program.nodes[node].kind != NodeKind::Variable) return false;
  const VariableId variable = program.nodes[node].variable;
  const auto counts = [&](const Statement& statement) {
    return statement.kind == StatementKind::For && program.nodes[statement.target].variable == variable;
  };
  const Storage storage = program.variables[variable].storage;
  return storage == Storage::Constant || storage == Storage::Size ||
         std::ranges::any_of(program.functions[function_].body, counts);
}

NodeId Builder::construct(const Type& type, std::span<const NodeId> operands) {
  use_type(type);
  // Any kernel may convert to these, unless the user has ruled them out.
  const Traits precision = type.scalar() == Scalar::Float16   ? kFloat16
                           : type.scalar() == Scalar::Float64 ? kFloat64
                                                              : 0;
  if (precision & policy_.ruled_out) refuse("the policy has the feature off");
  if (type.is_composite()) {
    int components = 0;
    const bool converts = operands.size() == 1 && type_of(operands[0]).with_scalar(type.scalar()) == type;
    if (converts && type_of(operands[0]) == type) return operands[0];
    for (const NodeId operand : operands) {
      if (type_of(operand).scalar() != type.scalar() && !converts) return refuse("a component has the wrong type");
      components += type_of(operand).component_count();
    }
    const bool halves = type == Type::vector(6, type.scalar()) && operands.size() == 2;
    if (halves && type.scalar() != Scalar::Float32) return refuse("Warp joins two halves only in float32");
    const bool is_rigid = type.is(TypeKind::Quaternion) || type.is(TypeKind::Transform);
    if (components > (is_rigid ? 0 : 1) && components != type.component_count())
      return refuse("the components do not add up");
  } else if (type_of(operands[0]).is_composite()) {
    return refuse("only a scalar converts");
  } else if (program.nodes[operands[0]].kind == NodeKind::Literal && type_of(operands[0]) != type) {
    return literal(program.nodes[operands[0]].number, type.scalar());
  } else if (size_in_bytes(type.scalar()) == 8 && may_be_named_constant(operands[0])) {
    return refuse("Warp would widen the constant itself");
  } else if (type_of(operands[0]) == type && program.nodes[operands[0]].kind != NodeKind::Literal) {
    return operands[0];
  }
  return program.add({.kind = NodeKind::Construct, .type = type}, operands);
}

NodeId Builder::choice(NodeId condition, NodeId if_true, NodeId if_false) {
  if (type_of(if_true) != type_of(if_false)) return refuse("the two sides differ in type");
  if (program.same(looked_through(if_true), looked_through(if_false))) return refuse("an operation is pointless");
  return program.add({.kind = NodeKind::Choice, .type = type_of(if_true)}, std::array{condition, if_true, if_false});
}

NodeId Builder::call_helper(int function, std::span<const NodeId> arguments) {
  if (failed()) return 0;
  use(kHelperCall);
  const Function& helper = program.functions[function];
  const auto fits = [&](NodeId argument, VariableId parameter) {
    return type_of(argument) == program.variables[parameter].type;
  };
  if (!std::ranges::equal(arguments, helper.parameters, fits)) return refuse("the arguments do not fit the helper");
  return program.add({.kind = NodeKind::HelperCall,
                      .type = type_of(helper.body.back().value),
                      .number = static_cast<double>(function)},
                     arguments);
}

void Builder::append(Statement statement) {
  statement.depth = depth();
  if (!in_helper()) {
    statement.comment = std::exchange(comment_, {});
    statement.starts_paragraph = std::exchange(paragraph_, false);
  }
  body().push_back(statement);
}

void Builder::launch(std::span<const VariableId> indices) {
  const NodeId thread_id = program.add({.kind = NodeKind::ThreadId, .type = Scalar::Int32});
  append({.kind = StatementKind::Assign, .target = program.add_reads(indices), .value = thread_id});
  for (std::size_t axis = 0; axis < indices.size(); ++axis)
    known(indices[axis]) = Estimate::between(0, program.dim[axis] - 1);
}

void Builder::run(const Statement& statement) {
  if (failed()) return;
  append(statement);
  analysis_.run_statement(body(), body().size() - 1);
}

void Builder::assign(NodeId target, NodeId value) {
  if (type_of(target) != type_of(value)) refuse("an assignment changes the type");
  if (failed()) return;
  const Node& info = program.nodes[target];
  if (info.kind == NodeKind::Variable) {
    Variable& variable = program.variables[info.variable];
    const bool certain = variable.block == block();
    variable.definition = certain ? looked_through(value) : kNone;
    variable.terms = certain ? terms_of(value) : 0;
  } else if (info.kind == NodeKind::Load) {
    program.variables[info.variable].written = true;
  } else if (info.kind != NodeKind::Tuple) {
    Variable& whole = program.variables[program.nodes[program.operands(target)[0]].variable];
    whole.definition = kNone;
    whole.written = whole.storage == Storage::Array;
  }
  run({.kind = StatementKind::Assign, .target = target, .value = value});
}

void Builder::atomic(std::string_view name, NodeId element, NodeId value) {
  use(kAtomic);
  if (type_of(element) != type_of(value)) refuse("an atomic's operand has the wrong type");
  if (failed()) return;
  program.variables[program.nodes[element].variable].written = true;
  run({.kind = StatementKind::Atomic, .target = element, .value = value, .atomic = name});
}

void Builder::perform(StatementKind kind, NodeId value) { run({.kind = kind, .value = value}); }

void Builder::jump(StatementKind kind, NodeId value) {
  if (kind != StatementKind::Return) use(kBreakOrContinue);
  if (kind == StatementKind::Return && !in_helper()) use(kEarlyReturn);
  if (kind == StatementKind::Return && !in_helper() && loop_depth(true) > loop_depth())
    refuse("a thread has more items");
  run({.kind = kind, .value = value});
}

int Builder::loop_depth(bool with_strides) const {
  const Body& statements = program.functions[function_].body;
  return static_cast<int>(std::ranges::count_if(std::span(blocks_).subspan(helper_base_), [&](const OpenBlock& open) {
    return statements[open.header].kind != StatementKind::If && (!open.is_endless || with_strides);
  }));
}

// While a block is open, its statements are analysed as on a first pass through it. close() does the whole job.
void Builder::open(Statement header) {
  const StatementKind kind = header.kind;
  const NodeId value = header.value;
  const bool branch = kind == StatementKind::If;
  if (header.reversed && (policy_.ruled_out & kHelperCall)) refuse("reversed() looks like a call of a helper");
  use(branch ? kIf : (kind == StatementKind::For ? kFor : kWhile) | (loop_depth() > 0 ? kNestedLoop : 0));
  if (failed()) return;
  append(header);
  blocks_.push_back({next_block_++, body().size() - 1, value, analysis_.flow, branch ? analysis_.flow : Flow()});
  if (kind == StatementKind::For) {
    analysis_.enter_loop(body().back());
    program.variables[program.nodes[header.target].variable].block = block();
  } else {
    analysis_.evaluate(value);
    analysis_.assume(value, true);
    analysis_.flow.reachable = true;
  }
}

void Builder::open_to_the_end(Statement header) {
  open(header);
  if (!failed()) blocks_.back().is_endless = true;
}

void Builder::leave_branch() {
  OpenBlock& open = blocks_.back();
  analysis_.resume(std::move(open.at_branch));
  analysis_.assume(open.condition, false);
  analysis_.flow.reachable = true;
  open.id = next_block_++;
}

void Builder::open_next_branch(StatementKind kind, NodeId condition) {
  use(kind == StatementKind::Elif ? kElif : kElse);
  if (failed()) return;
  body().push_back({.kind = kind, .depth = depth() - 1, .value = condition});
  if (condition == kNone) return;
  blocks_.back().condition = condition;
  blocks_.back().at_branch = analysis_.flow;
  analysis_.assume(condition, true);
  analysis_.flow.reachable = true;
}

void Builder::close() {
  if (failed()) return;
  OpenBlock open = std::move(blocks_.back());
  blocks_.pop_back();
  analysis_.resume(std::move(open.before));
  analysis_.run_statement(body(), open.header);
  analysis_.flow.reachable = true;  // A first trip may always leave early; check_decisions() sees to dead code.
}

int Builder::begin_helper(std::string_view names) {
  function_ = grow(program.functions, {.names = names});
  helper_base_ = blocks_.size();
  before_helper_ = analysis_.flow;
  return function_;
}

void Builder::end_helper() {
  function_ = 0;
  helper_base_ = 0;
  analysis_.resume(std::move(before_helper_));
}

void Builder::check_decisions(NodeId expression) {
  program.walk(expression, [&](NodeId node) {
    const Node& info = program.nodes[node];
    if (info.kind == NodeKind::Operation && info.outcomes != kBothWays) refuse("a decision always goes one way");
  });
}

void Builder::check_value(NodeId expression) {
  constexpr double kLargestTerm = 15;
  const Estimate value = estimate(expression);
  if (is_float(type_of(expression).scalar()) && value.size() > kLargestTerm) refuse("a value is usually too large");
  check_decisions(expression);
}

void Builder::check_decisions(const Checkpoint& since) {
  for (const Statement& statement : std::span(body()).subspan(since.statements)) {
    if (statement.kind != StatementKind::Assert) check_decisions(statement.value);
  }
  for (const Function& helper : std::span(program.functions).subspan(since.functions)) {
    for (const Statement& statement : helper.body) check_decisions(statement.value);
  }
}

}  // namespace kgen::gen
