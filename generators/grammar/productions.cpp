#include "generators/grammar/productions.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "generators/vocabulary.h"
#include "language/builtins.h"
#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

Need need_of(const Operation& operation, const Builtin& builtin, std::size_t index, std::string_view parameter) {
  const std::string_view name = operation.name;
  if (name == "inverse") return Need::Invertible;
  if (parameter == "axis") return Need::Axis;
  if (parameter == "t" || parameter == "epsilon" || (index == 0 && builtin.safe_range.high < 2)) return Need::Fraction;
  if (index == 1 && name.ends_with("shift")) return Need::Small;
  const bool divides = name.ends_with("div") || name == "mod";
  if (divides && (index == 1 || name == "mod" || name == "floordiv")) return index == 1 ? Need::Positive : Need::Any;
  return builtin.safe_range.low > 0 ? Need::Positive : Need::Any;
}

// Estimates take every quaternion for a rotation, so nothing may scale or add them.
bool keeps_rotations(const Production& production) {
  if (!production.result.is(TypeKind::Quaternion) && !production.result.is(TypeKind::Transform)) return true;
  const std::string_view name = production.operation->name;
  if (name == "mul") return production.operands[0].type == production.operands[1].type;
  return name != "quat_from_matrix" &&
         (name.starts_with("quat") || name.starts_with("transform") || name == "normalize" || name == "where");
}

double weight_of(const Production& production) {
  const Operation& operation = *production.operation;
  const bool spells_operator = contains(operators(), operation.name, &Operation::name);
  double weight = operation.name == "pos" ? 0.05 : operation.name == "invert" || operation.symbol == "**" ? 2 : 1;
  weight *= !operation.symbol.empty() ? (operation.precedence == Precedence::Sign ? 4 : 7) : spells_operator ? 0.25 : 1;
  if (production.operands.size() > 3) weight *= 0.3;
  if (operation.name.ends_with("shift") && !operation.symbol.empty()) weight *= 1.5;
  // Among the many operators on integers, these would never be drawn.
  if (operation.name.starts_with("arg")) weight *= 8;
  // One of many ways to multiply, but the commonest in real code.
  if (operation.symbol == "*" && production.operands[0].type.is(TypeKind::Matrix) &&
      production.operands[1].type.is_composite())
    weight *= 5;
  const auto is_rare = [&](const Production::Operand& operand) {
    return operand.type != production.result && operand.type.rows() > 1 &&
           (operand.type.rows() > 4 || is_integer(operand.type.scalar()));
  };
  return std::ranges::any_of(production.operands, is_rare) ? weight / 3 : weight;
}

double everyday_weight_of(const Production& production) {
  struct Band {
    std::string_view names;
    double weight;
  };
  constexpr std::array kBands = std::to_array<Band>({
      {"mul/add", 12},
      {"sub/transform_get_translation/transform_get_rotation", 9},
      {"div/transform_point", 5},
      {"length/dot/max/quat_from_axis_angle/quat_rotate/spatial_top/spatial_bottom", 2.2},
      {"neg/min/abs/cross/normalize/where/mod/floordiv/bit_and/transform_multiply/transform_inverse", 1.2},
      {"sqrt/sin/cos/clamp/length_sq/cw_mul/transpose/transform_vector/quat_rotate_inv/quat_inverse/"
       "quat_to_matrix/bit_or/invert",
       0.6},
  });
  const Operation& operation = *production.operation;
  const auto has_it = [&](const Band& band) { return std::ranges::count(split(band.names, '/'), operation.name) > 0; };
  const auto* band = std::ranges::find_if(kBands, has_it);
  const bool spells_operator = operation.symbol.empty() && contains(operators(), operation.name, &Operation::name);
  double weight = band == kBands.end() ? 0.05 : spells_operator ? band->weight / 100 : band->weight;
  // Most builtins take any vector, but meet the usual one.
  const Type& first = production.operands.empty() ? production.result : production.operands[0].type;
  const bool is_rigid = operation.name.starts_with("quat") || operation.name.starts_with("transform") ||
                        operation.name.starts_with("spatial");
  const auto is_unusual = [&](const Production::Operand& operand) {
    const Type& type = operand.type;
    return type != production.result && type.is_composite() && !is_rigid &&
           (!type.is(TypeKind::Vector) || type.rows() > 4 || is_integer(type.scalar()));
  };
  if (std::ranges::any_of(production.operands, is_unusual)) weight /= 6;
  if (operation.name == "div" && !first.is_composite() && production.result.is_composite()) weight /= 20;
  if (is_integer(production.result.scalar()) && (operation.name == "div" || operation.name == "neg")) weight /= 6;
  return weight;
}

void add_matches(const Builtin& builtin, const BuiltinOverload& overload, std::span<const Type> types,
                 const PatternBindings& bindings, Production& partial, std::vector<Production>& all) {
  const std::size_t index = partial.operands.size();
  if (index == overload.parameters.size()) {
    partial.result = overload.results[0].instantiate(bindings);
    partial.weight = weight_of(partial);
    partial.everyday_weight = everyday_weight_of(partial);
    if (contains(types, partial.result) && keeps_rotations(partial)) all.push_back(partial);
    return;
  }
  const BuiltinParameter& parameter = overload.parameters[index];
  for (const Type& type : types) {
    PatternBindings extended = bindings;
    if (!parameter.pattern.match(type, extended) || (parameter.name == "cond" && type != Scalar::Bool)) continue;
    partial.operands.push_back({type, need_of(*partial.operation, builtin, index, parameter.name)});
    add_matches(builtin, overload, types, extended, partial, all);
    partial.operands.pop_back();
  }
}

std::vector<Production> all_productions(Scalar real, int width) {
  const std::vector<Type> types = palette(real, width);
  std::vector<Production> all;
  for (const std::span<const Operation> operations : {operators(), numeric_functions()}) {
    for (const Operation& operation : operations) {
      const Builtin* builtin = find_builtin(operation.name, oldest_dialect());
      if (!builtin || operation.symbol == "@" || (operation.traits & trait::kRandom)) continue;
      for (const BuiltinOverload& overload : builtin->overloads) {
        Production partial = {.operation = &operation};
        if (overload.results.size() == 1) add_matches(*builtin, overload, types, {}, partial, all);
      }
    }
  }
  std::vector<Production> by_result;
  for (const Type& type : types)
    std::ranges::copy_if(all, std::back_inserter(by_result),
                         [&](const Production& each) { return each.result == type; });
  return by_result;
}

}  // namespace

std::vector<Type> palette(Scalar real, int width) {
  std::vector<Type> types = {real,
                             Scalar::Int32,
                             Scalar::Bool,
                             Scalar::UInt32,
                             Type::vector(width, real),
                             Type::matrix(width, width, real),
                             Type::vector(width, Scalar::Int32)};
  if (width == 3) {
    types.insert(types.end(),
                 {Type::quaternion(real), Type::transform(real), Type::vector(6, real), Type::matrix(6, 6, real)});
  }
  return types;
}

std::span<const Production> productions_of(const Type& result, Scalar real, int width) {
  static std::array<std::vector<Production>, 6> tables;
  static std::array<std::once_flag, 6> made;
  const int table = 2 * (width - 2) + (real == Scalar::Float64 ? 1 : 0);
  std::call_once(made[table], [&] { tables[table] = all_productions(real, width); });
  const auto first = std::ranges::find(tables[table], result, &Production::result);
  return {first,
          std::find_if(first, tables[table].end(), [&](const Production& each) { return each.result != result; })};
}

}  // namespace kgen::gen
