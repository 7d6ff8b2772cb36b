#include "extractor/lower/object.h"

namespace kgen::lower {

bool Object::is_function() const {
  const auto* builtin = as<const Builtin*>();
  return as<Overloads*>() != nullptr || as<WarpFunction>() != nullptr || (builtin != nullptr && (*builtin)->exported);
}

Constant python_constant(ir::Number number) {
  constexpr Scalar kTypes[] = {Scalar::Bool, Scalar::Int32, Scalar::Float32};
  return {kTypes[number.index()], number};
}

Constant python_string(std::string text) { return {Type::opaque("str"), std::move(text)}; }

Constant python_int(long value) { return python_constant(Integer{value}); }

Constant literal_constant(const Node& literal) {
  if (literal.is(Kind::String)) return python_string(syntax::string_value(literal));
  if (literal.is(Kind::Number)) {
    return std::visit([](auto value) { return python_constant(value); }, syntax::number_value(literal));
  }
  if (literal.text != "True" && literal.text != "False") {
    refuse(reason::kTypeError, literal, "`{}` is not a value in a kernel", literal.text);
  }
  return python_constant(literal.text == "True");
}

bool is_enum_member(const Constant& constant) {
  return constant.origin == Constant::Origin::IntEnum || constant.origin == Constant::Origin::IntFlag;
}

Constant without_enum(Constant constant) {
  if (is_enum_member(constant)) constant.origin = Constant::Origin::Python;
  return constant;
}

double to_double(const ir::Number& number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

bool is_true(const Constant& constant) {
  if (constant.string() != nullptr) return !constant.string()->empty();
  return constant.number() == nullptr || to_double(*constant.number()) != 0;
}

int small_integer(const Object& object, const Node& at, std::string_view what) {
  const Constant* constant = object.as<Constant>();
  const Integer* value =
      constant != nullptr && constant->origin == Constant::Origin::Python ? constant->as<Integer>() : nullptr;
  if (value == nullptr || *value != static_cast<int>(*value)) {
    refuse(reason::kUnsupportedFeature, at, "{} must be a constant 32-bit integer", what);
  }
  return static_cast<int>(*value);
}

bool is_generic(const Type& type) {
  if (type.is(TypeKind::Array)) return is_generic(type.element());
  return (type.is(TypeKind::Opaque) && type.opaque_name().starts_with("Any")) || type.is_opaque("Float") ||
         type.is_opaque("Int") || type.is_opaque("Scalar");
}

}  // namespace kgen::lower
