#include "extractor/mlir/convert/leaves.h"

#include <fmt/core.h>

#include "extractor/mlir/refusals.h"

namespace kgen::mlir {
namespace {

constexpr std::size_t kMaxLeaves = 4096;

[[noreturn]] void refuse(const Type& type, std::string_view why = "") {
  throw Refusal(reason::kMlirUnsupportedType, fmt::format("kgen's MLIR cannot hold a {}{}", python_name(type), why));
}

void add_leaves(const Type& type, const std::string& suffix, std::vector<Leaf>& leaves) {
  if (leaves.size() > kMaxLeaves) {
    throw Refusal(reason::kLimitExceeded, fmt::format("a struct has more than {} parts", kMaxLeaves));
  }
  if (type.is_numeric()) {
    leaves.push_back({numeric_type(type), suffix});
  } else if (type.is(TypeKind::Struct)) {
    for (const NamedType& field : type.structure().fields) add_leaves(field.type, suffix + "." + field.name, leaves);
  } else if (type.is(TypeKind::Tuple)) {
    int position = 0;
    for (const Type& member : type.members()) add_leaves(member, fmt::format("{}_{}", suffix, position++), leaves);
  } else if (type.is(TypeKind::Array) && type.array_kind() == ArrayKind::Plain) {
    const std::size_t first = leaves.size();
    add_leaves(type.element(), suffix, leaves);
    if (leaves.size() == first) refuse(type, " of empty structs");
    for (Leaf& leaf : std::span(leaves).subspan(first)) {
      if (leaf.type.rank != 0) refuse(type, ", whose elements hold arrays");
      if (leaf.type.scalar == Scalar::Bool && leaf.type.rows != 0) refuse(type, ", since LLVM packs vectors of bits");
      leaf.type.rank = static_cast<std::int8_t>(type.rank());
      leaf.type.gapped = type.element().is(TypeKind::Struct);
    }
  } else if (type.is_opaque("range") || type.is_opaque("slice") || type.is_opaque("shape")) {
    leaves.insert(leaves.end(), type.is_opaque("shape") ? 4 : 3, {{Scalar::Int32}, suffix});
  } else if (type.is(TypeKind::Array)) {
    refuse(type, type.array_kind() == ArrayKind::Fixed ? " that is local to a thread" : "");
  } else if (type.is(TypeKind::Tile)) {
    throw Refusal(reason::kMlirTiles, "kgen does not express tiles in MLIR");
  } else if (!type.is_opaque("str")) {
    refuse(type);
  }
}

}  // namespace

Ty numeric_type(const Type& type) {
  const Ty scalar{type.scalar()};
  return type.is_composite() ? scalar.shaped(type.rows(), type.is(TypeKind::Matrix) ? type.columns() : 0) : scalar;
}

std::vector<Leaf> leaves_of(const Type& type) {
  std::vector<Leaf> leaves;
  add_leaves(type, "", leaves);
  return leaves;
}

FieldLeaves field_leaves(const Type& structure, std::string_view field) {
  int first = 0;
  for (const NamedType& candidate : structure.structure().fields) {
    const auto count = static_cast<int>(leaves_of(candidate.type).size());
    if (candidate.name == field) return {first, count, &candidate.type};
    first += count;
  }
  throw InternalError(fmt::format("{} has no field {}", python_name(structure), field));
}

}  // namespace kgen::mlir
