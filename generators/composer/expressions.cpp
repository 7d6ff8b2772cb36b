#include "generators/composer/expressions.h"

#include <initializer_list>

#include "generators/composer/author.h"
#include "generators/composer/reader.h"

namespace kgen::gen {
namespace {

using namespace trait;
using Formulas = std::vector<Idiom>;

// In a formula, `_` is an operand of the formula's own type, and `_scalar` and `_vector` are operands of those types.
Formulas formulas(std::initializer_list<std::string_view> list) {
  Formulas compiled;
  for (const std::string_view code : list) compiled.emplace_back(IdiomText{.code = code}, Topic::Scalars);
  return compiled;
}

// clang-format off
struct Grammar {
  Formulas arithmetic = formulas({
      "_ + _", "_ - _", "_ * _", "_ + _", "_ * _", "_ * $gain", "$gain * _", "_ / $positive", "_ {+|-} $bias",
      "$gain * _ {+|-} _", "_ {+|-} _ * $gain", "(_ - _) {* $gain|/ $positive}", "0.5 * (_ + _)", "1.0 - _",
      "_ * _ {+|-} _", "_ * (1.0 {+|-} _)", "-_ * {_|$gain}", "_ * $gain + $bias", "_ / 2.0~8.0",
  });
  Formulas math = formulas({
      "wp.sin({|$frequency *} _)", "wp.cos(_ {|* $frequency|+ $bias})", "wp.tanh(_ {|* $gain})", "wp.exp({-|}_)",
      "wp.exp(-wp.abs(_) {|* $gain})", "wp.sqrt(_)", "wp.sqrt(wp.abs(_) + {1.0|0.1~0.5})", "wp.log(1.0 + wp.abs(_))",
      "wp.log(_)", "wp.atan(_)", "wp.atan2(_, $positive)", "wp.pow(wp.abs(_), {$exponent|1.2~3.0})", "wp.abs(_)",
      "_ * {wp.sin|wp.cos}(_)", "_ * wp.exp(-_)", "1.0 / (1.0 + wp.exp(-_))", "wp.min(_, {_|?})", "wp.max(_, {_|?})",
      "wp.clamp(_, ?, ?)", "wp.lerp(_, _, $fraction)", "wp.tan(0.5 * wp.tanh(_))", "wp.log2($positive + wp.abs(_))",
      "_ + $amplitude * wp.sin(_)",
  });
  Formulas from_vectors = formulas({"_ * wp.length(_vector)", "_ {+|-} wp.dot(_vector, _vector)"});
  Formulas vectors = formulas({
      "_ + _", "_ - _", "_ * $gain", "$gain * _ + _", "_ {+|-} _ * _scalar", "_ / $positive", "0.5 * (_ + _)",
      "(_ - _) * {$gain|_scalar}", "_ * _scalar", "wp.cw_mul(_, _)", "wp.cross(_, _)", "wp.normalize(_) {|* $gain}",
      "wp.lerp(_, _, $fraction)", "-_ * $gain",
  });
  Formulas matrices = formulas({
      "_ + _", "_ - _", "_ * $gain", "_ * _", "wp.transpose(_) {|* _}", "_ * wp.transpose(_)", "_ * _scalar",
      "_ {+|-} wp.outer(_vector, _vector)", "_ + wp.identity() * $gain", "wp.mul(_, _)",
  });
  Formulas integers = formulas({
      "_ + _", "_ * 2~5 + {_|1~9}", "_ + 1~16", "_ // {$period|2~8}", "(_ + _) % {$period|3~16}", "wp.min(_, {_|?})",
      "wp.max(_, {_|?})", "wp.abs(_ - _)", "_ ^ {_|21|85}", "_ & {7|15|31}", "_ {<<|>>} {1~3|$shift}", "_ | {1|4|_}",
      "_ * _",
  });

  // In a condition, `it` is the value under test.
  Formulas scalar_tests = formulas({
      "it > ?", "it < ?", "it >= ?", "it <= ?", "it > ?", "it < ?", "it {>|<} 0.0", "wp.abs(it) {>|<} ?",
      "it {>|<} _scalar",
  });
  Formulas vector_tests = formulas({
      "wp.length(it) {>|<} ?", "it[{0|1}] {>|<} ?", "wp.length_sq(it) {>|<} ?", "wp.dot(it, {_vector|$normal}) {>|<} 0.0",
  });
  Formulas matrix_tests = formulas({"wp.determinant(it) {>|<} 0.0", "wp.trace(it) {>|<} ?", "it[0, {0|1}] {>|<} ?"});
  Formulas integer_tests = formulas({
      "it {>|<|>=} ?", "it {>|<=} ?", "it % 2 == {0|1}", "it % {3|4|$period} {==|!=} 0", "(it & {1|2|4}) {!=|==} 0",
  });
  Formulas side_tests = formulas({
      "_scalar {>|<} ?", "_scalar {>|<} ?", "$mask {!= 0|== 1|== 0}", "$label {==|!=} 0~2", "{|not} $toggle",
      "($flags & {1|2|4}) != 0",
  });
};
// clang-format on

const Grammar& grammar() {
  static const Grammar rules;
  return rules;
}

class Grower : Author {
 public:
  Grower(Composer& composer, std::span<const NodeId> operands, bool with_math)
      : Author(composer), unused_(operands.rbegin(), operands.rend()), math_(with_math) {
    for (const NodeId operand : operands) {
      program_.walk(operand, [&](NodeId node) { taken_.push_back(program_.nodes[node].variable); });
    }
  }

  // The operands need not be used after all, but still may not turn up again as leaves.
  void forget_operands() { unused_.clear(); }

  NodeId grow_whole(const Type& type, int depth) {
    NodeId whole = grow(type, depth);
    while (!unused_.empty() && !builder_.failed()) {
      const NodeId rest = unused_.back();
      unused_.pop_back();
      const bool scales = builder_.type_of(rest) != type || (!type.is_composite() && random_.chance(0.3));
      whole = builder_.binary(scales ? "*" : random_.pick({"+", "-"}), whole, rest);
    }
    return whole;
  }

  // Tries a few formulas, and refuses if none of them holds up.
  NodeId try_formulas(const Formulas& list, const Type& type, int depth, NodeId subject = kNone) {
    const std::function<NodeId(const Token&)> fill = [&](const Token& token) {
      if (token.kind == TokenKind::Value) return coefficient(*token.role);
      if (token.is("it")) return subject;
      const Type wanted = token.is("_") ? type : builder_.type_of(find_role(token.text.substr(1)));
      return depth > 1 && random_.chance(0.65) ? grow(wanted, depth - 1) : leaf(wanted);
    };
    for (int attempt = 0; attempt < 12 && !builder_.failed(); ++attempt) {
      const Idiom& formula = random_.pick(list);
      if (!policy_.allows(formula.needs) || (formula.width != 0 && formula.width != policy_.width)) continue;
      Builder::Checkpoint before = builder_.checkpoint();
      const std::vector<NodeId> unused = unused_;
      const std::size_t taken = taken_.size();
      const NodeId value = read_formula(composer_, formula.instantiate(policy_.allowed, random_), fill);
      if (!builder_.failed() && builder_.estimate(value).size() > largest(value)) builder_.refuse("too large");
      builder_.check_decisions(value);
      if (!builder_.failed()) {
        ++composer_.formulas_drawn;
        return value;
      }
      builder_.restore(std::move(before));
      unused_ = unused;
      taken_.resize(taken);
      attempt += 2;
    }
    return builder_.refuse("no formula fits");
  }

 private:
  double largest(NodeId value) const { return is_float(builder_.type_of(value).scalar()) ? 15 : 1e6; }

  NodeId grow(const Type& type, int depth) {
    const Grammar& rules = grammar();
    const Formulas* list = &rules.arithmetic;
    if (is_integer(type.scalar())) {
      list = &rules.integers;
    } else if (type.is_composite()) {
      list = type.is(TypeKind::Matrix) ? &rules.matrices : &rules.vectors;
    } else if (math_ && random_.chance(used_math_ ? 0.4 : 0.85)) {
      list = &rules.math;
      used_math_ = true;
    } else if (composer_.has_used(kVector | kBuiltinCall) && random_.chance(0.1)) {
      list = &rules.from_vectors;
    }
    return try_formulas(*list, type, depth);
  }

  NodeId leaf(const Type& type) {
    if (!unused_.empty() && builder_.type_of(unused_.back()) == type) {
      const NodeId operand = unused_.back();
      unused_.pop_back();
      return operand;
    }
    if (builder_.in_helper()) {
      const VariableId parameter = random_.pick(program_.functions.back().parameters);
      if (program_.variables[parameter].type == type) return builder_.read(parameter);
    }
    const Role* role = general_role_for(type);
    if (!role || builder_.in_helper()) return builder_.refuse("nothing of the type is at hand");
    VariableId found = random_.chance(0.55) ? values_.any_local(*role, taken_) : kNone;
    if (found == kNone) found = values_.input(*role, false, taken_);
    return take(found);
  }

  NodeId coefficient(const Role& role) {
    const bool plain = role.form == Form::Real && (role.is_setting() || role.uniform_rate > 0);
    if (plain && (builder_.in_helper() || random_.chance(1.3 * policy_.literal_rate))) {
      return values_.round_number(role.low, role.high);
    }
    if (builder_.in_helper()) return builder_.refuse("nothing of the type is at hand");
    return take(values_.input(role, false, taken_));
  }

  // A result that is read only in some branch is still worth storing.
  NodeId take(VariableId variable) {
    taken_.push_back(variable);
    const bool pending = program_.variables[variable].pending;
    const NodeId value = values_.read(variable);
    program_.variables[variable].pending = pending && builder_.depth() > 0;
    return value;
  }

  std::vector<NodeId> unused_;  // The next one is last.
  std::vector<VariableId> taken_;
  bool math_;
  bool used_math_ = false;
};

}  // namespace

const Role* general_role_for(const Type& type) {
  if (type == Scalar::Int32) return &roles()[3];
  if (!is_float(type.scalar()) || type.rows() > 4 || type.is(TypeKind::Quaternion)) return nullptr;
  return &roles()[type.is(TypeKind::Matrix) ? 2 : type.is(TypeKind::Vector) ? 1 : 0];
}

NodeId random_expression(Composer& composer, std::span<const NodeId> operands, int depth, bool with_math) {
  const Type type = composer.builder.type_of(operands.front());
  return Grower(composer, operands, with_math).grow_whole(type, depth);
}

NodeId random_condition(Composer& composer, NodeId subject) {
  const Grammar& rules = grammar();
  const Type type = composer.builder.type_of(subject);
  const Formulas& tests = is_integer(type.scalar())   ? rules.integer_tests
                          : type.is(TypeKind::Matrix) ? rules.matrix_tests
                          : type.is_composite()       ? rules.vector_tests
                                                      : rules.scalar_tests;
  Grower grower(composer, std::array{subject}, false);
  grower.forget_operands();
  const NodeId condition = grower.try_formulas(tests, type, 1, subject);
  if (!composer.policy.allows(kAndOr) || !composer.random.chance(composer.has_used(kAndOr) ? 0.25 : 0.9)) {
    return condition;
  }
  const NodeId other = grower.try_formulas(rules.side_tests, type, 1);
  return composer.builder.binary(composer.random.pick({"and", "and", "or"}), condition, other);
}

}  // namespace kgen::gen
