#include "language/types.h"

#include <fmt/core.h>

#include <array>

namespace kgen {
namespace {

struct ScalarInfo {
  std::string_view name;
  std::string_view suffix;  // As in vec3d.
  int bytes;
};

constexpr std::array<ScalarInfo, 12> kScalars = {{
    {"bool", "", 1},
    {"int8", "b", 1},
    {"uint8", "ub", 1},
    {"int16", "s", 2},
    {"uint16", "us", 2},
    {"int32", "i", 4},
    {"uint32", "ui", 4},
    {"int64", "l", 8},
    {"uint64", "ul", 8},
    {"float16", "h", 2},
    {"float32", "", 4},
    {"float64", "d", 8},
}};

const ScalarInfo& info(Scalar scalar) { return kScalars[static_cast<int>(scalar)]; }

std::string composite_name(const Type& type) {
  const std::string_view suffix = info(type.scalar()).suffix;
  const std::string dtype = python_name(type.scalar());
  const int rows = type.rows();
  const bool small = rows >= 2 && rows <= 4;
  const bool floating = is_float(type.scalar());
  if (type.is(TypeKind::Quaternion)) return fmt::format("wp.quat{}", suffix);
  if (type.is(TypeKind::Transform)) return fmt::format("wp.transform{}", suffix);
  if (type.is(TypeKind::Vector)) {
    if (small && type.scalar() != Scalar::Bool) return fmt::format("wp.vec{}{}", rows, suffix);
    if (rows == 6 && floating) return fmt::format("wp.spatial_vector{}", suffix);
    return fmt::format("wp.types.vector({}, {})", rows, dtype);
  }
  if (floating && rows == type.columns()) {
    if (small) return fmt::format("wp.mat{0}{0}{1}", rows, suffix);
    if (rows == 6) return fmt::format("wp.spatial_matrix{}", suffix);
  }
  return fmt::format("wp.types.matrix(({}, {}), {})", rows, type.columns(), dtype);
}

}  // namespace

bool is_unsigned(Scalar scalar) { return info(scalar).name.front() == 'u'; }
int size_in_bytes(Scalar scalar) { return info(scalar).bytes; }
std::string_view scalar_name(Scalar scalar) { return info(scalar).name; }

Type Type::array(const Type& element, int rank) {
  return {TypeKind::Array, Scalar::Bool, rank, 1, std::make_shared<Type>(element)};
}
Type Type::indexed_array(const Type& element, int rank) {
  return {TypeKind::Array, Scalar::Bool, rank, 0, std::make_shared<Type>(element)};
}
Type Type::fixed_array(const Type& element, int rank, int size) {
  return {TypeKind::Array, Scalar::Bool, rank, -size, std::make_shared<Type>(element)};
}
Type Type::tuple(std::vector<Type> members) {
  return {TypeKind::Tuple, Scalar::Bool, 1, 1, std::make_shared<std::vector<Type>>(std::move(members))};
}
Type Type::of_struct(std::shared_ptr<const StructType> definition) {
  return {TypeKind::Struct, Scalar::Bool, 1, 1, std::move(definition)};
}
Type Type::of_tile(std::shared_ptr<TileType> tile) { return {TypeKind::Tile, Scalar::Bool, 1, 1, std::move(tile)}; }
Type Type::opaque(std::string_view name) {
  return {TypeKind::Opaque, Scalar::Bool, 1, 1, std::make_shared<std::string>(name)};
}

Type Type::handle() { return {TypeKind::Scalar, Scalar::UInt64, 1, 1, std::make_shared<bool>()}; }

const Type& Type::element() const {
  return is(TypeKind::Tile) ? tile().element : *static_cast<const Type*>(detail_.get());
}
std::span<const Type> Type::members() const { return *static_cast<const std::vector<Type>*>(detail_.get()); }
const StructType& Type::structure() const { return *static_cast<const StructType*>(detail_.get()); }
TileType& Type::tile() const { return *const_cast<TileType*>(static_cast<const TileType*>(detail_.get())); }
std::string_view Type::opaque_name() const { return *static_cast<const std::string*>(detail_.get()); }

bool Type::operator==(const Type& other) const {
  if (kind_ != other.kind_ || scalar_ != other.scalar_ || rows_ != other.rows_ || columns_ != other.columns_) {
    return false;
  }
  if (detail_ == other.detail_) return true;
  switch (kind_) {
    case TypeKind::Array: return element() == other.element();
    case TypeKind::Struct: return structure().native_name == other.structure().native_name;
    case TypeKind::Tile: return element() == other.element() && tile().shape == other.tile().shape;
    case TypeKind::Opaque: return opaque_name() == other.opaque_name();
    case TypeKind::Tuple:
      return std::equal(members().begin(), members().end(), other.members().begin(), other.members().end());
    default: return true;
  }
}

bool same_for_warp(const Type& left, const Type& right) {
  if (left.kind() != right.kind() || left.is(TypeKind::Tuple)) return false;
  if (left.is(TypeKind::Array) && left.array_kind() != right.array_kind()) return false;
  return left.is(TypeKind::Array) || left.is(TypeKind::Tile) ? left.element() == right.element() : left == right;
}

std::string python_name(const Type& type) {
  switch (type.kind()) {
    case TypeKind::Void: return "None";
    case TypeKind::Scalar:
      if (type.is_handle()) return "wp.handle";
      if (type.scalar() == Scalar::Float32) return "float";
      if (type.scalar() == Scalar::Int32) return "int";
      if (type.scalar() == Scalar::Bool) return "bool";
      return fmt::format("wp.{}", scalar_name(type.scalar()));
    case TypeKind::Array:
      return fmt::format("wp.array{}[{}]", type.rank() == 1 ? "" : fmt::format("{}d", type.rank()),
                         python_name(type.element()));
    case TypeKind::Struct: return type.structure().name;
    case TypeKind::Opaque: return std::string(type.opaque_name());
    case TypeKind::Tile: {
      std::string shape;
      for (const int extent : type.tile().shape) shape += fmt::format(", {}", extent);
      return fmt::format("wp.tile[{}{}]", python_name(type.element()), shape);
    }
    case TypeKind::Tuple: {
      std::string members;
      for (const Type& member : type.members()) members += (members.empty() ? "" : ", ") + python_name(member);
      return "tuple[" + members + "]";
    }
    default: return composite_name(type);
  }
}

}  // namespace kgen
