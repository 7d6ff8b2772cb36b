#include "generators/grammar/transfer_terms.h"

#include <array>
#include <cmath>

#include "generators/grammar/free_expression.h"

namespace kgen::gen {

using namespace trait;

double TransferTerms::liking(Traits traits) const {
  return !policy_.allows(traits) ? 0 : has_all(policy_.favoured, traits) ? 1.4 : 0.7;
}

NodeId TransferTerms::condition(bool usually) {
  NodeId test = check(usually);
  const std::string_view joiner = usually == random_.chance(0.85) ? "and" : "or";
  for (int count = 0; count < 3 && random_.chance(0.16 * liking(kAndOr)); ++count)
    test = builder_.binary(joiner, test, check(usually));
  return test;
}

NodeId TransferTerms::fetch(const Role& role) {
  return places_.perhaps_named(places_.input(role, places_.to_read()), role);
}

NodeId TransferTerms::choice_or_flag(std::string_view role, std::initializer_list<std::string_view> members) {
  if (random_.chance(0.25)) return builder_.read(values_.named_setting(find_role(role), {}, false));
  return policy_.allows(kConstant) ? values_.member(random_.pick(members)) : integer(random_.between(1, 2));
}

NodeId TransferTerms::check(bool usually) {
  const double indexed = values_.cursor.empty() ? 0 : 1;
  const std::array weights = {4 * indexed, 2.5, 3.0, 1.2 * liking(kBitOps), 1.0, 1.5, 0.7 * indexed, 0.3};
  switch (random_.weighted(weights)) {
    case 0: return check_count(usually);
    case 1: {
      const NodeId mask = fetch(find_role("mask"));
      const std::string_view symbol = random_.chance(0.8) ? (usually ? "!=" : "==") : usually ? ">" : "<=";
      return builder_.binary(symbol, mask, integer(0));
    }
    case 2: return check_toggle(usually);
    case 3: {
      const NodeId flags = fetch(find_role("flags"));
      const NodeId bit = choice_or_flag("bit", {"ItemFlags.ACTIVE", "ItemFlags.DIRTY", "BodyFlags.KINEMATIC"});
      const NodeId set = builder_.binary("&", flags, bit);
      return builder_.binary(random_.pick({"!=", "=="}), set, integer(0));
    }
    case 4: {
      const NodeId kind = fetch(find_role("kind"));
      return builder_.binary(usually ? "!=" : "==", kind, choice_or_flag("kind", {"Kind.FREE", "Kind.FIXED"}));
    }
    case 5: {
      const NodeId value = expression(find_role("datum"), random_.between(0, 1));
      if (builder_.failed()) return 0;
      const NodeId limit = random_.chance(0.5) ? builder_.literal(0, policy_.real) : values_.threshold(value, 0);
      return builder_.binary(random_.pick({"<", ">", ">", "<=", ">="}), value, limit);
    }
    case 6: {
      const NodeId own = builder_.read(random_.pick(values_.cursor));
      const NodeId other = random_.chance(0.7) ? integer(0) : builder_.read(values_.cursor.back());
      return builder_.binary(usually ? random_.pick({">", "!=", "=="}) : "==", own, other);
    }
    default: return expression(find_role("toggle"), 1);
  }
}

NodeId TransferTerms::check_count(bool usually) {
  const std::vector<VariableId>& own = values_.cursor;
  const VariableId index = own.size() > 2 && random_.chance(0.5) ? own[1] : own.back();
  const Role& role = find_role("count");
  NodeId count = kNone;
  if (random_.chance(0.3)) {
    count = builder_.read(values_.named_setting(role, {}, false));
  } else {
    count = places_.input(role, {own.size() > 1 && random_.chance(0.8) ? builder_.read(own.front()) : integer(0)});
  }
  if (builder_.failed()) return 0;
  const VariableId holder = program_.nodes[count].variable;
  if (holder + 1 != std::ssize(program_.variables)) return builder_.refuse("an input is in use");
  const double most = builder_.known(index).high;
  builder_.known(holder) = program_.variables[holder].initial = Estimate::between(std::ceil(most / 2), most + 1);
  if (program_.variables[holder].rank > 0) count = places_.perhaps_named(count, role);
  return builder_.binary(usually ? "<" : ">=", builder_.read(index), count);
}

NodeId TransferTerms::check_toggle(bool usually) {
  const Role& role = find_role("toggle");
  const NodeId toggle = random_.chance(0.15) ? builder_.read(values_.named_setting(role, {}, false))
                                             : places_.input(role, places_.to_read());
  if (builder_.failed() || program_.nodes[toggle].kind != NodeKind::Load || !random_.chance(0.2 * liking(kAndOr)))
    return usually ? toggle : negated(toggle);
  // An optional array is false when the caller gives None.
  const NodeId is_given = builder_.view(program_.nodes[toggle].variable, {});
  program_.nodes[is_given].type = Scalar::Bool;
  if (!usually) return builder_.binary("and", is_given, negated(toggle));
  return random_.chance(0.5) ? builder_.binary("and", is_given, toggle)
                             : builder_.binary("or", negated(is_given), toggle);
}

NodeId TransferTerms::expression(const Role& content, int depth) {
  const Type wanted = builder_.type_of(content);
  const auto input = [&](const Type& type, const Role& usual, Need need) {
    const bool is_plain = need == Need::Any;
    const Role& role = is_plain && type == wanted ? content : usual;
    if (type == builder_.type_of(role) && random_.chance(depth == 0 ? 0.18 : type.is_composite() ? 0.15 : 0.35)) {
      const bool is_factor = is_plain && depth > 0 && type == policy_.real;
      const Role& setting = is_factor ? find_role(random_.pick({"gain", "gain", "dt"})) : role;
      return builder_.read(values_.named_setting(setting, {}, false));
    }
    const VariableId counter = places_.counter();
    if (is_plain && type == policy_.real && counter != kNone && builder_.known(counter).high < policy_.width &&
        random_.chance(0.15 * liking(kVecOrMat))) {
      places_.set_counter(kNone);
      const NodeId whole = fetch(find_role("point"));
      places_.set_counter(counter);
      return builder_.component(std::array{whole, values_.read(counter)});
    }
    return places_.perhaps_named(places_.input(role, type, places_.to_read()), role);
  };
  return plain_expression(composer_, wanted, depth, input);
}

NodeId TransferTerms::formula(const Role& content) {
  builder_.use(kTree);
  return expression(content, random_.pick({1, 1, 1, 1, 1, 2, 2, 3}));
}

NodeId TransferTerms::constant(const Type& type) {
  const Scalar scalar = type.scalar();
  if (type.is(TypeKind::Quaternion) || type.is(TypeKind::Transform)) {
    return builder_.call(type.is(TypeKind::Quaternion) ? "quat_identity" : "transform_identity", {});
  }
  if (type.is_composite()) {
    std::vector<NodeId> zeros(random_.pick({0, 1, 1, type.component_count() > 16 ? 1 : type.component_count()}));
    for (NodeId& zero : zeros) zero = builder_.literal(0, scalar);
    return builder_.construct(type, zeros);
  }
  const bool has_sign = scalar != Scalar::Bool && !is_unsigned(scalar);
  const NodeId number = builder_.literal(
      scalar == Scalar::Bool ? random_.between(0, 1) : random_.pick({0, 0, 0, 1, has_sign ? -1 : 1}), scalar);
  const bool may_convert = scalar == Scalar::Int32 || scalar == Scalar::Float32;
  return may_convert && random_.chance(0.12) ? builder_.construct(type, std::array{number}) : number;
}

NodeId TransferTerms::updated(NodeId target, const Role& content) {
  const Type type = builder_.type_of(target);
  const bool is_rigid = type.is(TypeKind::Quaternion) || type.is(TypeKind::Transform);
  const NodeId old = program_.nodes[target].kind == NodeKind::Load && random_.chance(0.2)
                         ? builder_.read(places_.named(target, &content))
                         : target;
  if (type == Scalar::Int32 && random_.chance(0.35)) return builder_.binary("+", old, integer(1));
  if (!type.is_composite() && random_.chance(0.12)) {
    const std::string_view extreme = random_.pick({"max", "min"});
    return builder_.call(extreme, {old, expression(content, 0)});
  }
  if (is_float(type.scalar()) && !is_rigid && random_.chance(0.25)) {
    const NodeId factor = expression(find_role("positive"), 0);
    return builder_.binary(random_.pick({"*", "*", "*", "/"}), old, factor);
  }
  const bool has_bits = content.key == "flags" && policy_.allows(kBitOps);
  const std::string_view symbol = is_rigid ? "*" : has_bits ? random_.pick({"|", "&"}) : random_.pick({"+", "+", "-"});
  if (symbol == "|" && random_.chance(0.4)) {
    const NodeId bits = random_.chance(0.5) ? integer(1) : builder_.binary("&", fetch(content), integer(3));
    return builder_.binary("|", old, builder_.binary("<<", bits, fetch(find_role("small"))));
  }
  if (symbol == "&") return builder_.binary("&", old, builder_.unary("~", expression(content, 0)));
  return builder_.binary(symbol, old, random_.chance(0.4) ? expression(content, 0) : formula(content));
}

}  // namespace kgen::gen
