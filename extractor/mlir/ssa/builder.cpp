#include "extractor/mlir/ssa/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "extractor/mlir/refusals.h"
#include "extractor/mlir/ssa/arithmetic.h"
#include "support/ranges.h"

namespace kgen::mlir {
namespace {

constexpr std::size_t kMaxNodes = 500'000;
constexpr std::size_t kMaxFlattenedOps = 8;

Number representable(const Ty& type, Number number) {
  switch (type.scalar) {
    case Scalar::Bool: return number != 0 ? 1 : 0;
    case Scalar::Float16: return static_cast<float>(static_cast<_Float16>(static_cast<float>(number)));
    case Scalar::Float32: return static_cast<float>(number);
    case Scalar::Float64: return static_cast<double>(number);
    default: break;
  }
  if (!std::isfinite(number)) return 0;
  const Number span = std::ldexp(Number{1}, type.bits());
  number = std::fmod(std::trunc(number), span);
  const Number low = type.is_signed() ? -span / 2 : 0;
  return number < low ? number + span : number >= low + span ? number - span : number + 0;
}

std::vector<Node*> nodes_of(const Values& values) { return transformed(values, &Value::node); }

bool is_short_and_safe(const Region& region) {
  return region.ops.size() <= kMaxFlattenedOps &&
         std::ranges::all_of(region.ops, [](const Op* op) { return op->effect == Effect::None; });
}

}  // namespace

Value Value::suggest(std::string name) const {
  if (node != nullptr && node->name.empty()) node->name = std::move(name);
  return *this;
}

Builder::Builder(GpuModule& module, Function& function)
    : module_(module), function_(function), region_(&function.body) {
  region_->open = true;
}

Node* Builder::new_node(const Ty& type, Op* op, int position, Region* region) {
  if (function_.nodes.size() > kMaxNodes) {
    throw Refusal(reason::kLimitExceeded, fmt::format("the MLIR needs more than {} values", kMaxNodes));
  }
  return &function_.nodes.emplace_back(Node{type, ++order_, op, region, position});
}

Value Builder::parameter(const Ty& type, std::string name) {
  Node* node = new_node(type, nullptr, 0, &function_.body);
  node->name = std::move(name);
  node->named_by_user = true;
  function_.body.arguments.push_back(node);
  return {this, node, type};
}

Value Builder::constants(const Ty& type, std::vector<Number> numbers) {
  for (Number& number : numbers) number = representable(type, number);
  Node*& node = constants_[constant_text(type, numbers) + ":" + type.text()];
  if (node == nullptr) {
    node = function_.constants.emplace_back(new_node(type, nullptr, 0));
    node->constant = std::move(numbers);
    node->order = 0;  // Constants are printed first.
  }
  return {this, node, type};
}

bool Builder::is_visible(const Node* node) {
  return !node->constant.empty() || (node->region != nullptr ? node->region : node->op->home)->open;
}

Op& Builder::new_op(std::string_view name, const Values& operands) {
  Op& op = function_.ops.emplace_back();
  op.name = name;
  op.operands = nodes_of(operands);
  op.order = ++order_;
  op.home = region_;
  op.effect = Effect::MayTrap;
  return op;
}

void Builder::append(Op& op) {
  op.home = region_;
  region_->ops.push_back(&op);
}

Op& Builder::intern(std::string_view name, std::string syntax, const Values& operands, std::span<const Ty> results,
                    Effect effect) {
  std::string key = std::string(name) + syntax;
  for (const Value& operand : operands) {
    if (operand.node == nullptr) throw Refusal(reason::kMlirUnsupportedFeature, "an array variable has no value here");
    key.append(reinterpret_cast<const char*>(&operand.node), sizeof(void*));
  }
  memory_version_ += static_cast<int>(effect == Effect::Writes);
  if (effect >= Effect::Reads) key += std::to_string(memory_version_);
  function_.effect = std::max(function_.effect, effect);
  Op*& op = interned_[key];
  if (op != nullptr && op->home->open) return *op;
  op = &new_op(name, operands);
  op->syntax = std::move(syntax);
  op->effect = effect;
  for (const Ty& type : results) op->results.push_back(new_node(type, op, static_cast<int>(op->results.size())));
  append(*op);
  return *op;
}

Value Builder::emit(std::string_view name, std::string syntax, const Values& operands, const Ty& result,
                    Effect effect) {
  return {this, intern(name, std::move(syntax), operands, {&result, 1}, effect).results[0], result};
}

void Builder::emit_store(std::string_view name, std::string syntax, const Values& operands) {
  intern(name, std::move(syntax), operands, {}, Effect::Writes);
}

Values Builder::call(std::string key, std::string_view name, Arguments arguments, const Definition& define) {
  std::string types;
  for (const Value& argument : arguments) {
    types += (types.empty() ? "" : ", ") + argument.type.text();
    key += argument.type.is_signed() ? 's' : 'u';
  }
  const Function*& callee = module_.instances[key + types];
  if (callee == nullptr) {
    Function& function = module_.add_function(name);
    Builder builder(module_, function);
    const Values results = define(builder);
    function.body.yields = nodes_of(results);
    function.results = transformed(results, &Value::type);
    callee = &function;
  }
  std::string result_types;
  for (const Ty& type : callee->results) result_types += (result_types.empty() ? "" : ", ") + type.text();
  if (callee->results.size() != 1) result_types = "(" + result_types + ")";
  Op& op = intern("func.call",
                  fmt::format("@{}({}) : ({}) -> {}", callee->symbol, holes(arguments.size()), types, result_types),
                  {arguments.begin(), arguments.end()}, callee->results, std::max(callee->effect, Effect::MayTrap));
  op.callee = callee;
  Values results;
  for (Node* node : op.results) results.push_back({this, node, node->type});
  return results;
}

void Builder::inside(Op& op, int region, const Fill& fill) {
  Region* outer = std::exchange(region_, &op.regions[region]);
  const std::size_t facts = facts_.size();
  const std::size_t bounds = bounds_.size();
  region_->parent = &op;
  region_->open = true;
  fill();
  region_->open = false;
  region_ = outer;
  facts_.resize(facts);
  bounds_.resize(bounds);
}

Op& Builder::branch(Value condition, const Fill& if_true, const Fill& if_false, bool flatten) {
  const Value opposite = !condition;
  Op& op = new_op(kIf, {condition});
  op.initial = {opposite.node};  // In case mark_live() swaps the branches.
  for (const bool truth : {true, false}) {
    inside(op, truth ? 0 : 1, [&] {
      assume(condition, truth);
      truth ? if_true() : if_false();
    });
  }
  if (flatten && std::ranges::all_of(op.regions, is_short_and_safe)) {
    for (const Region& region : op.regions) {
      for (Op* moved : region.ops) append(*moved);
    }
  } else {
    append(op);
  }
  return op;
}

Value Builder::merge(Op& branch, Value if_true, Value if_false) {
  if (if_true.node == if_false.node) return if_true;
  const Value present = if_true.node != nullptr ? if_true : if_false;
  const Ty type = present.type;
  const bool one_sided = if_true.node == nullptr || if_false.node == nullptr;
  if (one_sided && is_visible(present.node)) return present;
  if (!one_sided && type.rank != 0 && if_false.type != type) return {this, nullptr, type};

  Node* condition = branch.operands[0];
  std::array sides{if_true, if_false};
  for (const int side : {0, 1}) {
    if (sides[side].node == nullptr && type.rank == 0) sides[side] = constant(type, 0);
    if (sides[side].node == condition) sides[side] = flag(side == 0);
  }
  if (!one_sided && is_visible(if_true.node) && is_visible(if_false.node)) {
    return select(present.with(condition), sides[0], sides[1]);
  }
  auto& [first, second] = branch.regions;
  for (const int side : {0, 1}) branch.regions[side].yields.push_back(sides[side].node);
  const auto position = static_cast<int>(branch.results.size());
  // Recent results only: a jump sets several flags alike.
  for (int earlier = position - 1; earlier >= std::max(0, position - 64); --earlier) {
    if (first.yields[earlier] != first.yields.back() || second.yields[earlier] != second.yields.back()) continue;
    first.yields.pop_back();
    second.yields.pop_back();
    return {this, branch.results[earlier], type};
  }
  return {this, branch.results.emplace_back(new_node(type, &branch, position)), type};
}

Values Builder::open_arguments(Op& loop, int region, const Values& carried) {
  ++memory_version_;  // An earlier iteration may have stored.
  Values arguments = carried;
  std::vector<Node*>& nodes = loop.regions[region].arguments;
  for (Value& argument : arguments) {
    argument.node = nodes.emplace_back(new_node(argument.type, &loop, static_cast<int>(nodes.size()), region_));
  }
  return arguments;
}

// A value that goes round unchanged need not be carried.
void Builder::close_loop(Op& loop, Values& carried) {
  append(loop);
  ++memory_version_;
  const std::span regions(loop.regions.data(), loop.name == kFor ? 1 : 2);
  for (int at = 0; at < std::ssize(carried); ++at) {
    Node* result = loop.results.emplace_back(new_node(carried[at].type, &loop, at));
    if (std::ranges::all_of(regions, [&](const Region& region) { return region.yields[at] == region.arguments[at]; })) {
      for (const Region& region : regions) region.arguments[at]->replacement = loop.initial[at];
    } else {
      result->name = regions.back().arguments[at]->name;
      carried[at].node = result;
    }
  }
}

void Builder::for_loop(Value start, Value stop, Value step, Values& carried,
                       const std::function<void(Value, Values&)>& body) {
  Op& loop = new_op(kFor, {start, stop, step});
  loop.initial = nodes_of(carried);
  inside(loop, 0, [&] {
    loop.induction = new_node(start.type, &loop, -1, region_);
    bounds_.emplace_back(loop.induction, lower_bound(start.node, 0));
    Values values = open_arguments(loop, 0, carried);
    body(start.with(loop.induction), values);
    region_->yields = nodes_of(values);
  });
  close_loop(loop, carried);
}

void Builder::while_loop(Values& carried, const std::function<Value(Values&)>& test, const Step& body) {
  Op& loop = new_op(kWhile, {});
  loop.initial = nodes_of(carried);
  inside(loop, 0, [&] {
    Values values = open_arguments(loop, 0, carried);
    loop.operands = {test(values).node};
    region_->yields = nodes_of(values);
  });
  inside(loop, 1, [&] {
    Values values = open_arguments(loop, 1, carried);
    body(values);
    region_->yields = nodes_of(values);
  });
  close_loop(loop, carried);
}

}  // namespace kgen::mlir
