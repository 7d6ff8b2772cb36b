// A function's entry, and reading and writing its variables.

#include <fmt/core.h>

#include <algorithm>

#include "extractor/mlir/convert/converter.h"
#include "extractor/mlir/convert/memref.h"

namespace kgen::mlir {
namespace {

constexpr Ty kInt32{Scalar::Int32};

Relation relation_of(syntax::Operator op) {
  switch (op) {
    case syntax::Operator::Less: return Relation::Less;
    case syntax::Operator::LessEqual: return Relation::LessEqual;
    case syntax::Operator::Greater: return Relation::Greater;
    case syntax::Operator::GreaterEqual: return Relation::GreaterEqual;
    case syntax::Operator::Equal: return Relation::Equal;
    default: return Relation::NotEqual;
  }
}

// C++'s usual arithmetic conversions, which Scalar is ordered for. Warp's float16 takes part as a float.
Ty common_type(Scalar left, Scalar right) {
  if (left == right) return {left};
  const Scalar wider = std::max({left, right, Scalar::Int32});
  return {wider == Scalar::Float16 ? Scalar::Float32 : wider};
}

Number number_of(const ir::Number& number) {
  return std::visit([](auto value) { return static_cast<Number>(value); }, number);
}

}  // namespace

Converter::Converter(Builder& builder, const ir::Function& function, const Dialect& dialect, int depth)
    : builder_(builder),
      function_(function),
      dialect_(dialect),
      depth_(depth),
      line_(function.line),
      slots_(kFirstResult, builder.flag(false)),
      slot_types_(kFirstResult, {Scalar::Bool}),
      slot_names_{"skip", "done", "returned", "keep_going"} {
  for (const Type& type : function.results) {
    for (const Leaf& leaf : leaves_of(type)) {
      // Warp returns zeros from a helper that falls off its end.
      slots_.push_back(function.may_fall_off_end && leaf.type.rank == 0 ? builder.constant(leaf.type, 0) : Value{});
      slot_types_.push_back(leaf.type);
      slot_names_.push_back("result" + leaf.suffix);
      ++result_count_;
    }
  }
  for (const Variable& parameter : function.parameters) declare(parameter);
  for (const Variable& local : function.locals) {
    if (!local.is_pointer && !local.constant) declare(local);
  }
}

// One thread for each point of the launch, in row-major order. The grid may hold more, as a multiple of its blocks.
void Converter::convert_kernel(int launch_rank) {
  Values extents;
  for (int axis = 0; axis < launch_rank; ++axis) {
    extents.push_back(
        builder_.parameter(Ty::index(), launch_rank == 1 ? "launch_dim" : fmt::format("launch_dim{}", axis)));
  }
  for (const Variable& parameter : function_.parameters) {
    int slot = slot_of(parameter);
    for (const Leaf& leaf : leaves(parameter)) {
      slots_[slot] = builder_.parameter(leaf.type, slot_names_[slot]);
      ++slot;
    }
  }
  const Value thread = builder_.emit("gpu.global_id", "x", {}, Ty::index()).suggest("thread");
  Value threads = extents[0];
  for (const Value& extent : std::span(extents).subspan(1)) threads = threads * extent;
  const Value in_range = compare(Relation::Less, thread, threads.suggest("threads")).suggest("in_launch");
  builder_.branch(
      in_range,
      [&] {
        thread_index_.resize(launch_rank);
        Value rest = thread;
        rest.type.scalar = Scalar::UInt64;
        for (int axis = launch_rank - 1; axis > 0; --axis) {
          thread_index_[axis] = thread.with((rest % extents[axis]).node);
          rest = rest / extents[axis];
        }
        thread_index_[0] = rest;
        for (Value& index : thread_index_) {
          index.type = Ty::index();
          index = mlir::convert(index, kInt32);
        }
        convert(function_.body);
      },
      [] {});
}

// An array may be a view, and of another rank than the helper declares, so its type comes from the call.
Values Converter::convert_helper(Arguments arguments) {
  int slot = kFirstResult + result_count_;
  for (const Value& argument : arguments) {
    slots_[slot] = builder_.parameter(argument.type, slot_names_[slot]);
    ++slot;
  }
  convert(function_.body);
  Values results;
  for (slot = kFirstResult; slot < kFirstResult + result_count_; ++slot) {
    results.push_back(read_slot(slot, slot_types_[slot]));
  }
  return results;
}

void Converter::declare(const Variable& variable) {
  SlotRange layout{static_cast<int>(slots_.size())};
  try {
    layout.leaves = leaves_of(variable.type);
  } catch (const Refusal&) {
    return;  // leaves() refuses it again where it is used, which gives the refusal a line.
  }
  layouts_[&variable] = layout;
  for (const Leaf& leaf : layout.leaves) {
    slots_.emplace_back();
    slot_types_.push_back(leaf.type);
    slot_names_.push_back(variable.name.empty() ? "" : std::string(variable.name) + leaf.suffix);
  }
}

const std::vector<Leaf>& Converter::leaves(const Variable& variable) {
  if (const auto found = layouts_.find(&variable); found != layouts_.end()) return found->second.leaves;
  std::vector<Leaf> parts = leaves_of(variable.type);
  if (variable.owner == nullptr) throw InternalError("a pointer or constant has no slots");
  const int first = slot_of(*variable.owner) + field_leaves(variable.owner->type, variable.name).first;
  return (layouts_[&variable] = {first, std::move(parts)}).leaves;
}

int Converter::slot_of(const Variable& variable) {
  leaves(variable);
  return layouts_.at(&variable).first_slot;
}

// Warp leaves a variable that was never set undefined, and zero is as good as anything.
Value Converter::read_slot(int slot, const Ty& type) {
  if (slots_[slot].node != nullptr) return slots_[slot];
  return type.rank == 0 ? builder_.constant(type, 0) : Value{&builder_, nullptr, type};
}

Values Converter::read(const Variable* variable) {
  if (variable->constant) {
    return variable->constant->string() != nullptr ? Values{} : Values{constant(*variable->constant, variable->type)};
  }
  Values values;
  int slot = slot_of(*variable);
  for (const Leaf& leaf : leaves(*variable)) values.push_back(read_slot(slot++, leaf.type));
  return values;
}

Values Converter::read_all(std::span<const Variable* const> variables) {
  Values all;
  for (const Variable* variable : variables) {
    const Values values = read(variable);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

// An array is true unless it is empty.
Value Converter::truth_of(const Variable* variable) {
  const Value value = read_one(variable);
  if (value.type.rank == 0) return mlir::convert(value, {Scalar::Bool});
  Value size = extent(value, 0);
  for (int axis = 1; axis < value.type.rank; ++axis) size = size * extent(value, axis);
  return compare(Relation::NotEqual, size, 0);
}

Value Converter::constant(const ir::Constant& constant, const Type& type) {
  if (constant.number() != nullptr) return builder_.constant(numeric_type(type), number_of(*constant.number()));
  std::vector<Number> numbers;
  for (const ir::Number& number : std::get<std::vector<ir::Number>>(constant.value)) {
    numbers.push_back(number_of(number));
  }
  return builder_.constants(numeric_type(type), std::move(numbers));
}

Values Converter::zero_of(const Type& type) {
  Values values;
  for (const Leaf& leaf : leaves_of(type)) {
    values.push_back(leaf.type.rank == 0 ? builder_.constant(leaf.type, 0) : Value{});
  }
  return values;
}

// Where a variable is an index cast to int, most uses take the index itself, so that gets the name.
void Converter::name_after_slot(Value value, int slot) {
  const std::string& name = slot_names_[slot];
  if (name.empty() || value.node == nullptr || value.node->named_by_user) return;
  if (slot < kFirstResult + result_count_) {
    if (slot > kReturned || value.made_by(kIf) || value.node->region != nullptr) value.suggest(name);
    return;
  }
  const bool is_cast = value.made_by("arith.index_cast") && !value.operand(0).node->named_by_user;
  value.node->name = is_cast ? name + "_i32" : name;
  value.node->named_by_user = true;
  if (is_cast) name_after_slot(value.operand(0), slot);
}

// The `where` that merges two versions of a variable is that variable too.
void Converter::inherit_name(const Variable* merged, const Variable* first, const Variable* second) {
  const auto name_of = [&](const Variable* variable) {
    return variable->name.empty() ? inherited_names_[variable] : variable->name;
  };
  const std::string_view name = name_of(first);
  if (!merged->name.empty() || name.empty() || name != name_of(second)) return;
  inherited_names_[merged] = name;
  int slot = slot_of(*merged);
  for (const Leaf& leaf : leaves(*merged)) slot_names_[slot++] = std::string(name) + leaf.suffix;
}

void Converter::write(const Variable* variable, Arguments values) {
  if (variable->constant) return;  // Only as a spare argument of an in-place builtin.
  int slot = slot_of(*variable);
  for (const Value& value : values) {
    name_after_slot(value, slot);
    slots_[slot++] = value;
  }
}

// Gives the values that are left over.
Arguments Converter::write_all(std::span<const Variable* const> variables, Arguments values) {
  for (const Variable* variable : variables) {
    const std::size_t count = variable->constant ? 1 : leaves(*variable).size();
    if (values.size() < count) break;
    write(variable, values.first(count));
    values = values.subspan(count);
  }
  return values;
}

void Converter::convert(const ir::Compare& comparison) {
  Value result = builder_.flag(true);
  for (std::size_t index = 0; index < comparison.operators.size(); ++index) {
    Value left = read_one(comparison.operands[index]);
    Value right = read_one(comparison.operands[index + 1]);
    const Ty type = common_type(left.type.scalar, right.type.scalar);
    left = mlir::convert(left, type);
    right = mlir::convert(right, type);
    const Relation relation = relation_of(comparison.operators[index]);
    result = result & reduce(relation == Relation::NotEqual ? "or" : "and", compare(relation, left, right));
  }
  write(comparison.result, {&result, 1});
}

void Converter::convert(const ir::Move& move) {
  if (move.target->type != Scalar::Bool) return write(move.target, read(move.source));
  Value value = truth_of(move.source);
  if (move.combine == syntax::Operator::And) value = read_one(move.target) & value;
  if (move.combine == syntax::Operator::Or) value = read_one(move.target) | value;
  write(move.target, {&value, 1});
}

void Converter::convert(const ir::SetConstant& set) {
  write(set.target, Values{constant(set.value, set.target->type)});
}

}  // namespace kgen::mlir
