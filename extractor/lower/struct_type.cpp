// A struct's C++ name ends in a hash of its name and fields, which must be Warp's.

#include <fmt/core.h>

#include "extractor/lower/program.h"
#include "support/hash.h"

namespace kgen::lower {
namespace {

constexpr int kMaxFields = 4096;

std::string hash_code(const Type& type, const Node& at) {
  const Scalar scalar = type.scalar();
  std::string scalar_code =
      scalar == Scalar::Bool ? "b" : fmt::format("{}{}", scalar_name(scalar)[0], size_in_bytes(scalar));
  switch (type.kind()) {
    case TypeKind::Scalar: return scalar_code;
    case TypeKind::Vector: return fmt::format("v{}{}", type.rows(), scalar_code);
    case TypeKind::Matrix: return fmt::format("m{}{}{}", type.rows(), type.columns(), scalar_code);
    case TypeKind::Quaternion: return "q" + scalar_code;
    case TypeKind::Transform: return "t" + scalar_code;
    case TypeKind::Struct: return type.structure().native_name;
    case TypeKind::Array:
      return fmt::format("{}a{}{}", type.array_kind() == ArrayKind::Indexed ? "i" : "", type.rank(),
                         hash_code(type.element(), at));
    default:
      if (type.is(TypeKind::Opaque) && type.opaque_name().starts_with("Texture"))
        return fmt::format("t{}", type.opaque_name()[7]);
      refuse(reason::kTypeError, at, "a struct cannot hold {}", python_name(type));
  }
}

// Warp visits a nested struct once for each path to it, which can double at every level.
int count_nested_fields(const std::vector<NamedType>& fields, int limit) {
  int count = 0;
  for (auto field = fields.begin(); field != fields.end() && count <= limit; ++field) {
    const Type& held = held_type(field->type);
    count += 1 + (held.is(TypeKind::Struct) ? count_nested_fields(held.structure().fields, limit - count - 1) : 0);
  }
  return count;
}

}  // namespace

Type make_struct_type(const std::string& name, std::vector<NamedType> fields, const Node& at) {
  if (count_nested_fields(fields, kMaxFields) > kMaxFields) {
    refuse(reason::kLimitExceeded, at, "a struct holds more than {} fields, nested ones included", kMaxFields);
  }
  std::string hashed = name;
  for (const NamedType& field : fields) {
    hashed += field.name + ":" + hash_code(field.type, at);
    if (field.type.is(TypeKind::Struct)) hashed += field.type.structure().digest;
  }
  const std::string digest = sha256(hashed);
  return Type::of_struct(std::make_shared<StructType>(
      StructType{name, name + "_" + to_hex(digest.substr(0, 4)), std::move(fields), digest}));
}

}  // namespace kgen::lower
