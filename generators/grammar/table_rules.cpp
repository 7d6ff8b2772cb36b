#include "generators/grammar/table_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "generators/builder/operations.h"
#include "generators/vocabulary.h"
#include "language/builtins.h"
#include "support/ranges.h"
#include "support/text.h"

namespace kgen::gen {
namespace {

struct Operand {
  std::string_view role;
  std::string_view leaf;    // In a formula.
  std::string_view result;  // The formula that yields this type.
};

constexpr Operand kOperands[] = {
    {"scalar", "real_leaf()", "real_call"},
    {"integer", "int_leaf()", "int_call"},
    {"toggle", "truth_leaf()", "truth_call"},
    {"vector", "vec_leaf()", "vec_call"},
    {"matrix", "mat_leaf()", "mat_call"},
    {"rotation", "{&q:rotation[$i]|$r:rotation}", "rigid_call"},
    {"pose", "{&pose:pose[$i]|$frame:pose}", "rigid_call"},
    {"twist", "{&twist:twist[$i]|$wrench}", "rigid_call"},
    {"hash", "wp.uint32(int_leaf())", "unsigned_call"},
    {"voxel", "", ""},
    {"spatial_inertia", "", ""},
};

Type type_in_table(std::string_view role) { return type_of(find_role(role), Scalar::Float32, 3); }

// One whose values keep the call defined.
std::string_view role_for(const Builtin& builtin, std::size_t index, std::string_view parameter, const Role& usual) {
  const std::string_view name = builtin.name;
  const bool divides = (name.find("div") != std::string_view::npos || name == "mod") && index == 1;
  if (name.starts_with("inverse") || name == "eig3") return "system";
  if (name == "quat_from_matrix") return "frame_matrix";
  if (parameter == "axis") return "axis";
  if (usual.form == Form::Integer)
    return divides ? "divisor" : index == 1 && name.ends_with("shift") ? "small" : usual.key;
  if (usual.form == Form::Vector) return divides || name == "mod" ? "half_size" : usual.key;
  if (usual.form != Form::Real) return usual.key;
  if (name == "smoothstep" && index < 2) return index == 0 ? "fraction" : "support";
  if (name == "degrees") return "quantum";
  if (parameter == "t" || parameter == "epsilon" || builtin.safe_range.high < 2) return "fraction";
  return divides || name == "mod" || name == "floordiv" || builtin.safe_range.low > 0 ? "positive" : usual.key;
}

// The operands so far of one call, as a rule and as a formula have them.
struct Call {
  const Builtin& builtin;
  const BuiltinOverload& overload;
  std::vector<std::string> inputs = {};
  std::vector<std::string> leaves = {};

  void add(const Operand& operand) {
    const std::size_t index = inputs.size();
    const std::string parameter = lower_case(overload.parameters[index].name);
    const std::string_view role = role_for(builtin, index, parameter, find_role(operand.role));
    const bool is_limit = builtin.name == "clamp" && index > 0;
    const std::string input = fmt::format("&{}:{}[$here]", parameter, role);
    inputs.push_back(is_limit ? "?" : index == 0 ? input : fmt::format("{{{0}|{0}|${1}:{2}}}", input, parameter, role));
    leaves.push_back(is_limit               ? "?"
                     : role == operand.role ? std::string(operand.leaf)
                                            : fmt::format("&{0}_{1}:{1}[$i]", parameter, role));
  }
};

void add_rules(const Call& call, const PatternBindings& bindings, std::string& rules,
               std::vector<std::string>& formulas) {
  const std::string_view name = call.builtin.name;
  if (call.inputs.size() == call.overload.parameters.size()) {
    const Type result = call.overload.results[0].instantiate(bindings);
    const Operand* kind =
        find_where(kOperands, [&](const Operand& each) { return type_in_table(each.role) == result; });
    if (!kind) return;
    // Inputs are finite, so a kernel that only stored wp.isnan or its kin would not depend on them.
    if (result != Scalar::Bool)
      rules += fmt::format("{0}/result/value = wp.{0}({1})\n", name, fmt::join(call.inputs, ", "));
    if (!kind->result.empty() && !contains(call.leaves, ""))
      formulas.push_back(fmt::format("{}() = wp.{}({})", kind->result, name, fmt::join(call.leaves, ", ")));
    return;
  }
  const BuiltinParameter& parameter = call.overload.parameters[call.inputs.size()];
  for (const Operand& operand : kOperands) {
    const Type type = type_in_table(operand.role);
    PatternBindings extended = bindings;
    if (!parameter.pattern.match(type, extended) || (parameter.name == "cond" && type != Scalar::Bool)) continue;
    Call longer = call;
    longer.add(operand);
    add_rules(longer, extended, rules, formulas);
  }
}

// Makes the type from each of its components, from one number and from none, and takes a component of the sum.
std::string constructor_formula(const Type& type) {
  const std::string name = python_name(type);
  const bool is_real = is_float(type.scalar());
  const auto converted = [&](std::string_view value) {
    return fmt::format("wp.{}({})", scalar_name(type.scalar()), value);
  };
  const std::string leaf = converted(is_real ? "real_leaf()" : "&shift:small[$i]");
  std::vector<std::string> parts(type.component_count(), converted(is_real ? "0.5" : "1"));
  parts.front() = leaf;
  const std::string filled = type.is(TypeKind::Quaternion) ? "" : fmt::format(" + {}({})", name, leaf);
  return fmt::format("({}) constructed() = float(({}({}){} + {}())[{}])\n", type.scalar() == Scalar::Float32 ? 3 : 1,
                     name, fmt::join(parts, ", "), filled, name, type.is(TypeKind::Matrix) ? "0, 0" : "0");
}

}  // namespace

std::string table_rules() {
  std::string text;
  for (const Type& type : named_types()) {
    if (type.is_composite() && !type.is(TypeKind::Transform)) text += constructor_formula(type);
  }
  for (const Operation& operation : numeric_functions()) {
    const Builtin* builtin = find_builtin(operation.name, oldest_dialect());
    if (!builtin || (operation.traits & trait::kRandom) || operation.first_output > 0) continue;
    std::string rules;
    std::vector<std::string> formulas;
    for (const BuiltinOverload& overload : builtin->overloads) {
      if (overload.results.size() == 1 && !overload.parameters.empty())
        add_rules({*builtin, overload}, {}, rules, formulas);
    }
    if (!rules.empty()) text += fmt::format("builtin {}\n{}", operation.name, rules);
    // However many overloads it has, each builtin is as likely as the next.
    for (const std::string& formula : formulas)
      text += fmt::format("({:.3f}) {}\n", 1.0 / static_cast<double>(formulas.size()), formula);
  }
  return text;
}

}  // namespace kgen::gen
