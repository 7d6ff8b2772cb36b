#include "extractor/mlir/ssa/arithmetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kgen::mlir {
namespace {

struct BinaryNames {
  std::string_view real, with_sign, without_sign;
};

// In the order of Binary.
constexpr BinaryNames kBinaryNames[] = {
    {"arith.addf", "arith.addi", "arith.addi"},
    {"arith.subf", "arith.subi", "arith.subi"},
    {"arith.mulf", "arith.muli", "arith.muli"},
    {"arith.divf", "arith.divsi", "arith.divui"},
    {"arith.remf", "arith.remsi", "arith.remui"},
    {"", "arith.andi", "arith.andi"},
    {"", "arith.ori", "arith.ori"},
    {"", "arith.xori", "arith.xori"},
    {"", "arith.shli", "arith.shli"},
    {"", "arith.shrsi", "arith.shrui"},
    {"arith.minnumf", "arith.minsi", "arith.minui"},
    {"arith.maxnumf", "arith.maxsi", "arith.maxui"},
};

// In the order of Relation. The last column is what holds where the relation before or after does not.
constexpr std::string_view kPredicates[][4] = {
    {"eq", "eq", "oeq", "oeq"},   {"ne", "ne", "une", "une"},   {"slt", "ult", "olt", "ult"},
    {"sge", "uge", "oge", "uge"}, {"sgt", "ugt", "ogt", "ugt"}, {"sle", "ule", "ole", "ule"},
};

Value elementwise(std::string_view name, const Values& operands, Effect effect = Effect::None) {
  const Value& first = operands[0];
  return first.builder->emit(name, holes(operands.size()) + " : " + first.type.text(), operands, first.type, effect);
}

void match_shapes(Value& left, Value& right) {
  if (!left.type.is_vector()) left = broadcast(left, right.type);
  if (!right.type.is_vector()) right = broadcast(right, left.type);
}

std::optional<Value> fold_logic(Binary op, Value left, Value right) {
  if (op != Binary::And && op != Binary::Or) return std::nullopt;
  const bool deciding = op == Binary::Or;
  if (const auto truth = left.builder->known(left)) return *truth == deciding ? left.builder->flag(deciding) : right;
  if (const auto truth = left.builder->known(right)) return *truth == deciding ? left.builder->flag(deciding) : left;
  return left.node == right.node ? std::optional(left) : std::nullopt;
}

// Unrolled loops leave much arithmetic on their constant counters.
std::optional<Value> fold_integers(Binary op, Value left, Value right) {
  const auto is_small = [](Value value) { return value.is_constant() && std::abs(value.number()) < 0x1p31; };
  if (is_small(left) && is_small(right)) {
    const Number a = left.number();
    const Number b = right.number();
    if (op == Binary::Add) return like(left, a + b);
    if (op == Binary::Subtract) return like(left, a - b);
    if (op == Binary::Multiply) return like(left, a * b);
    if (op == Binary::Divide && b != 0) return like(left, std::trunc(a / b));
    if (op == Binary::Remainder && b != 0) return like(left, std::fmod(a, b));
  }
  if ((op == Binary::Add && left.is(0)) || (op == Binary::Multiply && left.is(1))) return right;
  const bool keeps_zero = op == Binary::Add || op == Binary::Subtract || op == Binary::Left || op == Binary::Right;
  if ((keeps_zero && right.is(0)) || ((op == Binary::Multiply || op == Binary::Divide) && right.is(1))) return left;
  return std::nullopt;
}

// A double is wide enough to round these to a narrower float correctly.
std::optional<Value> fold_reals(Binary op, Value left, Value right) {
  if (!left.is_constant() || !right.is_constant() || op > Binary::Divide) return std::nullopt;
  const auto a = static_cast<double>(left.number());
  const auto b = static_cast<double>(right.number());
  return like(left, op == Binary::Add        ? a + b
                    : op == Binary::Subtract ? a - b
                    : op == Binary::Multiply ? a * b
                                             : a / b);
}

Value comparison(std::string_view predicate, Value left, Value right) {
  return left.builder->emit(left.type.is_real() ? "arith.cmpf" : "arith.cmpi",
                            fmt::format("{}, $, $ : {}", predicate, left.type.text()), {left, right},
                            left.type.with(Scalar::Bool));
}

bool is_comparison(Value value) { return value.made_by("arith.cmpi") || value.made_by("arith.cmpf"); }

Value opposite_of(Value condition) {
  if (is_comparison(condition)) {
    const std::string& syntax = condition.node->op->syntax;
    const std::string_view predicate(syntax.data(), syntax.find(','));
    const bool is_real = condition.made_by("arith.cmpf");
    for (int row = 0; row < std::ssize(kPredicates); ++row) {
      for (const int column : {is_real ? 2 : 0, is_real ? 3 : 1}) {
        if (kPredicates[row][column] != predicate) continue;
        return comparison(kPredicates[row ^ 1][is_real ? 5 - column : column], condition.operand(0),
                          condition.operand(1));
      }
    }
  }
  // De Morgan's laws, where they save the negation.
  const bool is_or = condition.made_by("arith.ori");
  if (is_or || condition.made_by("arith.andi")) {
    const Value left = condition.operand(0);
    const Value right = condition.operand(1);
    // The result is remembered, so it must not lean on what is known only here.
    const bool is_open = !left.builder->known(left) && !left.builder->known(right);
    if (is_open && is_comparison(right) && (is_comparison(left) || left.made_by(condition.node->op->name))) {
      const Value first = !left;
      return elementwise(is_or ? "arith.andi" : "arith.ori", {first, !right});
    }
  }
  return elementwise("arith.xori", {condition, condition.builder->flag(true)});
}

Value cast(std::string_view name, Value value, const Ty& target, Effect effect = Effect::None) {
  return value.builder->emit(name, fmt::format("$ : {} to {}", value.type.text(), target.text()), {value}, target,
                             effect);
}

Value convert_integer(Value value, const Ty& target) {
  const Ty& source = value.type;
  if (source.is_index != target.is_index) {
    // The indices here come from 32-bit numbers, so a round trip loses nothing.
    const bool returns = source.is_signed() && value.made_by("arith.index_cast");
    if (returns && value.operand(0).type.text() == target.text()) return {value.builder, value.operand(0).node, target};
    return cast(source.is_index || source.is_signed() ? "arith.index_cast" : "arith.index_castui", value, target);
  }
  if (source.bits() == target.bits()) return {value.builder, value.node, target};
  return cast(target.bits() < source.bits() ? "arith.trunci"
              : source.is_signed()          ? "arith.extsi"
                                            : "arith.extui",
              value, target);
}

// "1" or "0, 1"
std::string position_text(const Ty& type, int position) {
  return type.columns != 0 ? fmt::format("{}, {}", position / type.columns, position % type.columns)
                           : std::to_string(position);
}

}  // namespace

std::string holes(std::size_t count) {
  std::string text;
  for (std::size_t index = 0; index < count; ++index) text += index == 0 ? "$" : ", $";
  return text;
}

Value binary(Binary op, Value left, Value right) {
  match_shapes(left, right);
  const Ty& type = left.type;
  if (!type.is_vector()) {
    const auto fold = type.is_real() ? fold_reals : type.scalar == Scalar::Bool ? fold_logic : fold_integers;
    if (const auto folded = fold(op, left, right)) return *folded;
  }
  const bool is_shift = op == Binary::Left || op == Binary::Right;
  if (is_shift && type.bits() < 32 && (!right.is_constant() || type.is_vector() || right.number() >= type.bits())) {
    // C++ shifts a narrow integer as an int, so by more than its own width too.
    const Value wide = convert(left, {Scalar::Int32});
    return convert(binary(op, wide, convert(right, wide.type)), type);
  }
  const BinaryNames& names = kBinaryNames[static_cast<int>(op)];
  const bool may_trap = !type.is_real() && (is_shift || op == Binary::Divide || op == Binary::Remainder);
  return elementwise(type.is_real()     ? names.real
                     : type.is_signed() ? names.with_sign
                                        : names.without_sign,
                     {left, right}, may_trap ? Effect::MayTrap : Effect::None);
}

Value operator-(Value value) {
  if (!value.type.is_real()) return 0.0 - value;
  return value.is_constant() && !value.type.is_vector() ? like(value, -value.number())
                                                        : elementwise("arith.negf", {value});
}

Value abs(Value value) {
  if (value.type.is_real()) return elementwise("math.absf", {value});
  // The way to NVVM turns math.absi into a library call that takes 32 bits.
  if (value.type.is_signed() && value.type.bits() != 32) return max(value, -value);
  return value.type.is_signed() ? elementwise("math.absi", {value}) : value;
}

Value compare(Relation relation, Value left, Value right) {
  match_shapes(left, right);
  if (left.is_constant() && right.is_constant() && !left.type.is_vector()) {
    const Number a = left.number();
    const Number b = right.number();
    const bool outcomes[] = {a == b, a != b, (a < b), a >= b, (a > b), a <= b};
    return left.builder->flag(outcomes[static_cast<int>(relation)]);
  }
  const int column = left.type.is_real() ? 2 : left.type.is_signed() ? 0 : 1;
  return comparison(kPredicates[static_cast<int>(relation)][column], left, right);
}

Value operator!(Value condition) {
  if (const auto truth = condition.builder->known(condition)) return condition.builder->flag(!*truth);
  Node*& negation = condition.node->negation;
  if (negation == nullptr || !Builder::is_visible(negation)) {
    negation = opposite_of(condition).node;
    negation->negation = condition.node;
  }
  return condition.with(negation);
}

Value select(Value condition, Value if_true, Value if_false) {
  if (!condition.type.is_vector()) {
    if (const auto truth = condition.builder->known(condition)) return *truth ? if_true : if_false;
  }
  if (if_true.node == if_false.node) return if_true;
  if (if_true.type == Ty{Scalar::Bool}) {
    if (if_true.is_constant()) return if_true.is(1) ? condition | if_false : (!condition) & if_false;
    if (if_false.is_constant()) return if_false.is(1) ? (!condition) | if_true : condition & if_true;
  }
  if (condition.type.is_vector()) {
    if_true = broadcast(if_true, condition.type);
    if_false = broadcast(if_false, condition.type);
  }
  const std::string mask = condition.type.is_vector() ? condition.type.text() + ", " : "";
  return condition.builder->emit("arith.select", "$, $, $ : " + mask + if_true.type.text(),
                                 {condition, if_true, if_false}, if_true.type);
}

Value convert(Value value, const Ty& target_component) {
  const Ty source = value.type;
  const Ty target = target_component.shaped(source.rows, source.columns);
  if (source == target) return value;
  if (value.is_constant()) return value.builder->constants(target, value.node->constant);
  if (target.scalar == Scalar::Bool) return compare(Relation::NotEqual, value, 0);
  if (target.scalar == Scalar::Float16 && source.scalar == Scalar::Float64) {
    return convert(convert(value, {Scalar::Float32}), target);  // Warp rounds twice.
  }
  if (source.is_real() && target.is_real()) {
    return cast(target.bits() > source.bits() ? "arith.extf" : "arith.truncf", value, target);
  }
  if (source.is_real())
    return cast(target.is_signed() ? "arith.fptosi" : "arith.fptoui", value, target, Effect::MayTrap);
  if (target.is_real()) return cast(source.is_signed() ? "arith.sitofp" : "arith.uitofp", value, target);
  return convert_integer(value, target);
}

Value math(std::string_view name, const Values& operands) {
  if (operands[0].type.scalar != Scalar::Float16) return elementwise(name, operands);
  Values widened;
  for (const Value& operand : operands) widened.push_back(convert(operand, {Scalar::Float32}));
  return convert(elementwise(name, widened), {Scalar::Float16});
}

Value broadcast(Value scalar, const Ty& type) {
  if (!type.is_vector() || scalar.type.is_vector()) return scalar;
  const Ty target = scalar.type.shaped(type.rows, type.columns);
  return scalar.is_constant() ? scalar.builder->constant(target, scalar.number())
                              : cast("vector.broadcast", scalar, target);
}

Value flattened(Value vector) {
  return vector.type.columns == 0 ? vector : cast("vector.shape_cast", vector, vector.type.shaped(vector.type.count()));
}

Value assemble(const Ty& type, const Values& components) {
  const Value& first = components[0];
  if (!type.is_vector()) return first;
  if (std::ranges::all_of(components, &Value::is_constant)) {
    std::vector<Number> numbers;
    for (const Value& item : components) numbers.push_back(item.number());
    return first.builder->constants(type, std::move(numbers));
  }
  if (std::ranges::count(components, first.node, &Value::node) == std::ssize(components)) return broadcast(first, type);
  return first.builder->emit("vector.from_elements", holes(components.size()) + " : " + type.text(), components, type);
}

Value assemble(const Values& components) {
  return assemble(components[0].type.shaped(static_cast<int>(components.size())), components);
}

Value component(Value vector, int position) {
  const Ty type = vector.type.component();
  if (!vector.type.is_vector()) return vector;
  if (vector.is_constant()) return vector.builder->constant(type, vector.node->constant[position]);
  if (vector.made_by("vector.from_elements")) return {vector.builder, vector.operand(position).node, type};
  if (vector.made_by("vector.broadcast")) return {vector.builder, vector.operand(0).node, type};
  const std::string place = position_text(vector.type, position);
  if (vector.made_by("vector.insert") && vector.node->op->syntax.starts_with("$, $[" + place + "]")) {
    return {vector.builder, vector.operand(0).node, type};
  }
  const Value result = vector.builder->emit(
      "vector.extract", fmt::format("$[{}] : {} from {}", place, type.text(), vector.type.text()), {vector}, type);
  const std::string& name = vector.node->name;
  if (name.empty()) return result;
  if (vector.type.columns != 0) {
    return result.suggest(fmt::format("{}.{}{}", name, position / vector.type.columns, position % vector.type.columns));
  }
  return result.suggest(name + "." + (vector.type.rows <= 4 ? std::string(1, "xyzw"[position]) : place));
}

Value component(Value vector, Value position) {
  if (position.is_constant()) return component(vector, static_cast<int>(position.number()));
  const Value flat = flattened(vector);
  const Ty type = vector.type.component();
  return vector.builder->emit("vector.extract", fmt::format("$[$] : {} from {}", type.text(), flat.type.text()),
                              {flat, position}, type, Effect::MayTrap);
}

Values components(Value vector) {
  Values all;
  for (int position = 0; position < vector.type.count(); ++position) all.push_back(component(vector, position));
  return all;
}

Value row_of(Value matrix, int row) {
  const Ty type = matrix.type.shaped(matrix.type.columns);
  return matrix.builder->emit("vector.extract", fmt::format("$[{}] : {} from {}", row, type.text(), matrix.type.text()),
                              {matrix}, type);
}

Value with_component(Value vector, Value position, Value replacement) {
  Builder& builder = *vector.builder;
  const auto syntax = [&](const std::string& place, const Ty& type) {
    return fmt::format("$, $[{}] : {} into {}", place, replacement.type.text(), type.text());
  };
  if (position.is_constant()) {
    return builder.emit("vector.insert",
                        syntax(position_text(vector.type, static_cast<int>(position.number())), vector.type),
                        {replacement, vector}, vector.type);
  }
  const Value flat = flattened(vector);
  const Value changed =
      builder.emit("vector.insert", syntax("$", flat.type), {replacement, flat, position}, flat.type, Effect::MayTrap);
  return vector.type.columns == 0 ? changed : cast("vector.shape_cast", changed, vector.type);
}

Value slice(Value vector, int first, int count) {
  const Ty type = vector.type.shaped(count);
  if (vector.is_constant() || vector.made_by("vector.from_elements")) {
    const Values all = components(vector);
    return assemble(type, {all.begin() + first, all.begin() + first + count});
  }
  if (vector.made_by("vector.shuffle")) {  // Only concatenate() makes these.
    const int head = vector.operand(0).type.rows;
    const Value part = vector.operand(first == 0 ? 0 : 1);
    if ((first == 0 || first == head) && part.type.rows == count) return {vector.builder, part.node, type};
  }
  return vector.builder->emit("vector.extract_strided_slice",
                              fmt::format("$ {{offsets = [{}], sizes = [{}], strides = [1]}} : {} to {}", first, count,
                                          vector.type.text(), type.text()),
                              {vector}, type);
}

Value concatenate(Value first, Value second) {
  const Ty type = first.type.shaped(first.type.rows + second.type.rows);
  if (first.is_constant() && second.is_constant()) {
    std::vector<Number> numbers = first.node->constant;
    numbers.insert(numbers.end(), second.node->constant.begin(), second.node->constant.end());
    return first.builder->constants(type, std::move(numbers));
  }
  std::string mask = "0";
  for (int position = 1; position < type.rows; ++position) mask += fmt::format(", {}", position);
  return first.builder->emit("vector.shuffle",
                             fmt::format("$, $ [{}] : {}, {}", mask, first.type.text(), second.type.text()),
                             {first, second}, type);
}

Value reduce(std::string_view kind, Value vector) {
  if (!vector.type.is_vector()) return vector;
  const Value flat = flattened(vector);
  const Ty type = vector.type.component();
  return vector.builder->emit("vector.reduction",
                              fmt::format("<{}>, $ : {} into {}", kind, flat.type.text(), type.text()), {flat}, type);
}

}  // namespace kgen::mlir
