#include "generators/grammar/free_expression.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "generators/composer/author.h"
#include "generators/composer/expressions.h"
#include "support/ranges.h"

namespace kgen::gen {
namespace {

using namespace trait;

// Of expressions, those with no calls. Builtins outnumber operators, which would otherwise seldom meet each other.
constexpr double kOperatorShare = 0.45;

// The forms of expression that are syntax rather than builtins.
enum class Syntax : std::uint8_t {
  Table,
  Comparison,
  Connective,
  Negation,
  Choice,
  Conversion,
  Part,
  Constructor,
  Gather
};

class FreeGrower : Author {
 public:
  explicit FreeGrower(Composer& composer, const InputSource* plain_inputs = nullptr)
      : Author(composer), plain_inputs_(plain_inputs), operators_only_(!is_plain() && random_.chance(kOperatorShare)) {}

  NodeId grow(const Type& type, int depth, Need need = Need::Any) {
    if (need >= Need::Axis || (need == Need::Fraction && random_.chance(0.7))) depth = 0;
    NodeId value = kNone;
    const auto build = [&](const Builder::Checkpoint&) {
      value = compound(type, depth - 1, need);
      if (builder_.failed()) return;
      const Estimate estimate = builder_.estimate(value);
      if (is_float(type.scalar()) && (estimate.size() > 15 || (estimate.size() < 0.05 && !estimate.is_exact()))) {
        builder_.refuse("a value is usually too large or too small");
      }
      if ((need == Need::Positive && estimate.low <= 0) ||
          (need == Need::Small && (estimate.low < 0 || estimate.high > 15))) {
        builder_.refuse("a value may be undefined or overflow");
      }
      builder_.check_decisions(value);
    };
    return depth > 0 && attempt(builder_, 3, build) ? value : leaf(type, need);
  }

 private:
  bool is_plain() const { return plain_inputs_ != nullptr; }

  NodeId operand(const Type& type, int depth, Need need = Need::Any) {
    if (is_plain() && type != Scalar::Bool) return grow(type, random_.chance(0.45) ? depth : 0, need);
    return grow(type,
                type == Scalar::Bool                                    ? std::max(depth, random_.between(0, 1))
                : random_.chance(is_integer(type.scalar()) ? 0.9 : 0.7) ? depth
                                                                        : 0,
                need);
  }

  Type vector() const { return Type::vector(policy_.width, policy_.real); }
  Type matrix() const { return Type::matrix(policy_.width, policy_.width, policy_.real); }
  NodeId convert(const Type& type, NodeId value) { return builder_.construct(type, std::array{value}); }

  bool is_allowed(const Type& type) const {
    if (!type.is_composite()) return true;
    const Traits shape = type.is(TypeKind::Matrix) ? kMatrix : kVector;
    return policy_.allows(type.rows() > 4 || type.is(TypeKind::Quaternion) ? kQuatOrTransform | shape
                                                                           : kVecOrMat | shape);
  }

  NodeId compound(const Type& type, int depth, Need need) {
    const bool truth = type == Scalar::Bool;
    const bool composite = type.is_composite();
    const double choice = policy_.allows(kElse) && !(policy_.ruled_out & kIf) ? 1 : 0;
    const double connective = policy_.allows(kAndOr) ? 1 : 0;
    const double part =
        policy_.allows(kVecOrMat) && (!composite || type == vector() || type.is(TypeKind::Quaternion)) ? 1 : 0;
    using Weights = std::array<double, 9>;
    Weights weights = truth       ? Weights{0.7, 10, 6 * connective, 2.5, 0.6 * choice, 0.6, 0, 0, 0.3}
                      : composite ? Weights{10, 0, 0, 0, choice, 0, 1.2 * part, 3, 0.6}
                                  : Weights{12, 0, 0, 0, 1.8 * choice, 1.6, 3.5 * part, 0, 1.2};
    if (operators_only_ && !truth) weights[static_cast<int>(Syntax::Table)] *= composite ? 1.5 : 4;
    if (is_plain()) weights[static_cast<int>(Syntax::Gather)] = 0;
    if (is_plain() && !truth) weights[static_cast<int>(Syntax::Table)] *= composite ? 1.0 : 2.5;
    switch (static_cast<Syntax>(random_.weighted(weights))) {
      case Syntax::Table: return from_table(type, depth, need);
      case Syntax::Comparison: return comparison(depth);
      case Syntax::Connective: {
        const NodeId left = operand(type, depth);
        const NodeId right = operand(type, depth);
        return builder_.binary(random_.pick({"and", "or"}), left, right);
      }
      case Syntax::Negation: return builder_.unary("not", operand(random_.chance(0.8) ? type : Scalar::Int32, depth));
      case Syntax::Choice: {
        const NodeId condition = operand(Scalar::Bool, depth);
        const NodeId if_true = operand(type, depth, need);
        const NodeId if_false = operand(type, depth, need);
        if (program_.same(if_true, if_false) || program_.nodes[condition].kind == NodeKind::Literal)
          return builder_.refuse("an operation is pointless");
        return builder_.choice(condition, if_true, if_false);
      }
      case Syntax::Conversion: return conversion(type, depth, need);
      case Syntax::Part: return part_of_larger(type, depth);
      case Syntax::Constructor: return constructor(type, depth);
      case Syntax::Gather: break;
    }
    const std::array index = {grow(Scalar::Int32, std::max(depth, 1), Need::Small)};
    const VariableId table = values_.named_array(role_for(type, need), "table/lut/lookup/samples", index, {}, false);
    program_.variables[table].axes[0] = kNone;
    program_.variables[table].type = type;
    return builder_.element(table, index);
  }

  NodeId from_table(const Type& type, int depth, Need need) {
    const std::span<const Production> productions = productions_of(type, policy_.real, policy_.width);
    const std::vector<double> weights = transformed(productions, [&](const Production& each) {
      const bool fits =
          !(operators_only_ && each.operation->symbol.empty()) &&
          policy_.allows(each.operation->traits | (each.operation->symbol.empty() ? kBuiltinCall : 0)) &&
          std::ranges::all_of(each.operands, [&](const Production::Operand& part) { return is_allowed(part.type); });
      return !fits ? 0 : is_plain() ? each.everyday_weight : each.weight;
    });
    if (std::ranges::none_of(weights, [](double weight) { return weight > 0; }))
      return builder_.refuse("no formula fits");
    const Production& chosen = productions[random_.weighted(weights)];
    // Only a square takes any base.
    if (chosen.operation->name == "pow" && random_.chance(0.6)) {
      const NodeId base = operand(type, depth);
      return builder_.apply(*chosen.operation, std::array{base, builder_.literal(2, type.scalar())});
    }
    // A random difference may be negative, where Warp and Python disagree. This one, which rounds up, cannot.
    if (chosen.operation->name == "floordiv" && type == Scalar::Int32 && random_.chance(0.25)) {
      const NodeId divisor = leaf(type, Need::Positive);
      const NodeId padded = builder_.binary("+", operand(type, depth - 1), divisor);
      return builder_.binary("//", builder_.binary("-", padded, integer(1)), divisor);
    }
    std::vector<NodeId> operands;
    for (const Production::Operand& part : chosen.operands) {
      if (builder_.failed()) return 0;
      const bool limit = chosen.operation->name == "clamp" && !operands.empty();
      const Need own = part.need == Need::Any && part.type == type && !operators_only_ ? need : part.need;
      operands.push_back(limit ? values_.threshold(operands[0], operands.size() == 1 ? -1 : 1)
                               : operand(part.type, chosen.operands.size() > 3 ? 0 : depth, own));
    }
    return builder_.apply(*chosen.operation, operands);
  }

  NodeId comparison(int depth) {
    if (policy_.allows(kBitOps) && random_.chance(0.3)) {
      const NodeId flags = operand(Scalar::Int32, depth - 1);
      const NodeId set = builder_.binary("&", flags, operand(Scalar::Int32, depth - 1));
      return builder_.binary(random_.pick({"!=", "!=", "=="}), set, integer(0));
    }
    const Type type = random_.chance(0.05) ? Scalar::Bool : random_.chance(0.5) ? Scalar::Int32 : policy_.real;
    const NodeId left = operand(type, depth);
    if (builder_.failed()) return 0;
    const NodeId right =
        type != Scalar::Bool && random_.chance(0.25) ? values_.threshold(left, 0) : operand(type, depth);
    const bool equality = type == Scalar::Bool || (type == Scalar::Int32 && random_.chance(0.35));
    return builder_.binary(equality ? random_.pick({"==", "!="}) : random_.pick({"<", ">", "<", ">", "<=", ">="}), left,
                           right);
  }

  NodeId conversion(const Type& type, int depth, Need need) {
    using enum Scalar;
    const Type source = type == Bool || type == UInt32 ? Int32
                        : type == Int32                ? random_.pick({policy_.real, policy_.real, Bool, UInt32, Int32})
                                                       : random_.pick({Int32, Int32, Int32, Bool});
    NodeId value = operand(source, depth, is_float(type.scalar()) && source == Int32 ? Need::Small : need);
    if (program_.nodes[value].kind == NodeKind::Literal) return builder_.refuse("an operation is pointless");
    if (source == type) value = convert(random_.pick({Int8, UInt8, Int16, UInt16, Int64, UInt64}), value);
    return convert(type, value);
  }

  NodeId part_of_larger(const Type& type, int depth) {
    const bool rigid = policy_.allows(kQuatOrTransform);
    if (type.is(TypeKind::Quaternion) || (type == vector() && rigid && random_.chance(0.4))) {
      if (is_plain() && random_.chance(0.8)) return from_table(type, depth, Need::Any);
      return builder_.field(leaf(Type::transform(policy_.real), Need::Any), type == vector() ? "p" : "q");
    }
    if (type == Scalar::UInt32) return builder_.refuse("no formula fits");
    const auto index = [&](int size) { return integer(random_.between(0, size - 1)); };
    if (type == vector() && rigid && random_.chance(0.5)) {
      const NodeId whole = leaf(Type::vector(6, policy_.real), Need::Any);
      const int first = random_.pick({0, 3});
      return builder_.component(std::array{whole, builder_.slice(first, first + 3)});
    }
    if (type == vector()) {
      const NodeId whole = operand(matrix(), depth);
      if (random_.chance(0.6)) return builder_.component(std::array{whole, index(policy_.width)});
      const NodeId all =
          random_.chance(0.5) ? program_.add({.kind = NodeKind::Slice}) : builder_.slice(0, policy_.width);
      return builder_.component(std::array{whole, all, index(policy_.width)});
    }
    if (is_plain()) {
      const bool is_long = is_float(type.scalar()) && rigid && random_.chance(0.2);
      const Type whole = Type::vector(is_long ? 6 : policy_.width, type.scalar());
      return builder_.component(std::array{operand(whole, depth), index(whole.rows())});
    }
    if (type == Scalar::Int32 && policy_.allows(kBuiltinCall) && !(policy_.ruled_out & kHelperCall) &&
        random_.chance(0.3))
      return builder_.call("len", {leaf(vector(), Need::Any)});
    const int width = random_.between(2, 4);
    if (type == Scalar::Int32 && random_.chance(0.4)) return convert(type, narrow_component(width, depth));
    if (random_.chance(0.25))
      return builder_.component(std::array{constructor(Type::vector(width, type.scalar()), depth), index(width)});
    const Type larger = type == Scalar::Int32                             ? Type::vector(policy_.width, Scalar::Int32)
                        : rigid && random_.chance(0.25)                   ? Type::quaternion(policy_.real)
                        : policy_.allows(kMatrix) && random_.chance(0.25) ? matrix()
                                                                          : vector();
    std::vector<NodeId> parts = {random_.chance(0.7) ? leaf(larger, Need::Any) : grow(larger, depth),
                                 index(larger.rows())};
    if (larger.is(TypeKind::Matrix)) parts.push_back(index(larger.rows()));
    return builder_.component(parts);
  }

  // Of a vector of other integers than int.
  NodeId narrow_component(int width, int depth) {
    using enum Scalar;
    const Type type = Type::vector(width, random_.pick({UInt8, UInt8, UInt16, UInt32, UInt32, Int8, Int16, Int64}));
    std::vector<NodeId> parts;
    for (int count = random_.chance(0.5) ? width : 0; count > 0 && !builder_.failed(); --count)
      parts.push_back(convert(type.scalar(), operand(Int32, depth - 1, Need::Small)));
    const NodeId whole = parts.empty() ? leaf(type, Need::Small) : builder_.construct(type, parts);
    return builder_.failed() ? 0 : builder_.component(std::array{whole, integer(random_.between(0, width - 1))});
  }

  NodeId constructor(const Type& type, int depth) {
    const bool single = policy_.real == Scalar::Float32 && policy_.allows(kBuiltinCall);
    std::vector<NodeId> parts;
    const auto add = [&](const Type& part, int count, int part_depth) {
      for (int index = 0; index < count && !builder_.failed(); ++index) parts.push_back(operand(part, part_depth));
    };
    if (type.is(TypeKind::Quaternion) || type.is(TypeKind::Transform)) {
      if (type.is(TypeKind::Quaternion) && random_.chance(0.5)) return permuted_rotation();
      if (type.is(TypeKind::Quaternion) || random_.chance(0.2)) {
        if (!single) return builder_.refuse("no formula fits");
        return builder_.call(type.is(TypeKind::Quaternion) ? "quat_identity" : "transform_identity", {});
      }
      add(vector(), 1, depth);
      add(Type::quaternion(policy_.real), 1, depth);
    } else if (random_.chance(type.component_count() > 16 ? 0.5 : 0.35)) {
      add(type.scalar(), random_.chance(0.7) ? 1 : 0, depth);
    } else if (type == matrix() && random_.chance(0.55)) {
      const Operation& join = *find_function(random_.pick({"matrix_from_cols", "matrix_from_rows", "identity"}));
      add(vector(), join.name == "identity" ? 0 : policy_.width, 0);
      return builder_.apply(join, parts);
    } else if (type == Type::vector(6, policy_.real) && random_.chance(0.5)) {
      add(vector(), 2, depth);
    } else {
      add(type.scalar(), type.component_count(), type.component_count() > 4 ? 0 : std::min(depth, 1));
    }
    return builder_.construct(type, parts);
  }

  // Estimates take every quaternion for a rotation, and another order of its components is one too.
  NodeId permuted_rotation() {
    const Type type = Type::quaternion(policy_.real);
    const NodeId source = leaf(type, Need::Any);
    const int first = random_.pick({1, 3});
    std::vector<NodeId> parts;
    for (int place = 0; place < 4 && !builder_.failed(); ++place)
      parts.push_back(builder_.component(std::array{source, integer((first + place) % 4)}));
    return builder_.construct(type, parts);
  }

  const Role& role_for(const Type& type, Need need) {
    if (type == Scalar::Bool) return find_role("toggle");
    if (is_integer(type.scalar()))
      return find_role(need == Need::Any ? "integer" : need == Need::Small ? "small" : "divisor");
    if (type.is(TypeKind::Quaternion)) return find_role("rotation");
    if (type.is(TypeKind::Transform)) return find_role("pose");
    if (need != Need::Any) {
      return find_role(need == Need::Axis         ? "axis"
                       : need == Need::Invertible ? "system"
                       : need == Need::Fraction   ? "fraction"
                                                  : "positive");
    }
    if (type.rows() == 6) return find_role(type.is(TypeKind::Matrix) ? "spatial_inertia" : "twist");
    return values_.concrete(*general_role_for(type), {});
  }

  NodeId number(Scalar scalar, Need need) {
    if (scalar == Scalar::Bool) return builder_.literal(random_.between(0, 1), scalar);
    if (scalar == Scalar::Int32 && policy_.allows(kConstant) && need != Need::Positive &&
        random_.chance(is_plain() ? 0.2 : 0.7)) {
      return values_.member(random_.pick(
          {"Mode.PLAIN", "Mode.SCALED", "Mode.MIXED", "StateFlags.ACTIVE", "StateFlags.DIRTY", "StateFlags.LOCKED"}));
    }
    if (is_integer(scalar))
      return builder_.literal(need == Need::Any ? random_.pick({1, 1, 2, 3, 4, 7, 8, 16, 31})
                                                : random_.between(need == Need::Small ? 1 : 2, 4),
                              scalar);
    if (need == Need::Fraction) return values_.round_number(0.1, 0.9);
    if (!is_plain() && random_.chance(0.25))
      return builder_.literal(random_.pick({1.0, 1.0, 2.0, 0.5, need == Need::Any ? -1.0 : 1.0}) * std::numbers::pi,
                              scalar);
    return values_.round_number(need == Need::Any ? -1.5 : 0.25, 3);
  }

  bool suits(VariableId variable, const Type& type, Need need) {
    const Variable& info = program_.variables[variable];
    if (info.type != type || info.written || !builder_.is_visible(variable) || !info.enumeration.empty()) return false;
    if (info.rank > 0 && (info.axes[0] == kNone || is_plain())) return false;
    if (need >= Need::Axis) return info.storage != Storage::Local && info.role == &role_for(type, need);
    const Estimate& known = builder_.known(variable);
    if (!known.is_set() || (is_float(type.scalar()) && known.size() > 15)) return false;
    return need == Need::Any || (need == Need::Small ? known.low >= 0 && known.high <= 15
                                                     : known.low > 0 && (need == Need::Positive || known.high < 1));
  }

  NodeId leaf(const Type& type, Need need) {
    if (builder_.failed()) return 0;
    const double oddity = is_plain() ? 0.15 : 1;
    if (!type.is_composite() && random_.chance(type == Scalar::Bool ? (is_plain() ? 0 : 0.04)
                                               : is_plain()         ? 0.14
                                                                    : 0.25))
      return number(type.scalar(), need);
    if (type == policy_.real && need == Need::Any && policy_.allows(kVecOrMat | kVector) &&
        random_.chance(0.4 * oddity)) {
      const Type whole =
          policy_.allows(kQuatOrTransform) && random_.chance(0.3) ? Type::quaternion(policy_.real) : vector();
      const NodeId source = leaf(whole, need);
      return builder_.failed() ? 0
                               : builder_.component(std::array{source, integer(random_.between(0, whole.rows() - 1))});
    }
    VariableId found = kNone;
    int seen = 0;
    for (VariableId variable = 0; variable < std::ssize(program_.variables); ++variable) {
      if (!suits(variable, type, need)) continue;
      if (program_.variables[variable].pending) return values_.read(variable);
      if (random_.between(0, seen++) == 0) found = variable;
    }
    if (is_plain())
      return found != kNone && random_.chance(0.25) ? values_.read(found)
                                                    : (*plain_inputs_)(type, role_for(type, need), need);
    // The more inputs there are of the type, the less likely is another.
    if (random_.between(0, seen * seen) == 0 || (seen == 1 && random_.chance(0.5))) {
      const Role& role = role_for(type, need);
      found = values_.input_of_type(type, role, random_.chance(need == Need::Any ? 0.75 : 0.4));
    }
    return values_.read(found);
  }

  const InputSource* plain_inputs_;
  bool operators_only_;
};

}  // namespace

NodeId free_expression(Composer& composer, const Type& type, int depth, Need need) {
  return FreeGrower(composer).grow(type, depth, need);
}

NodeId plain_expression(Composer& composer, const Type& type, int depth, const InputSource& inputs) {
  return FreeGrower(composer, &inputs).grow(type, depth);
}

}  // namespace kgen::gen
