// The types of Warp's kernel language.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kgen {

enum class Scalar : std::uint8_t {
  Bool,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Float16,
  Float32,
  Float64
};

constexpr bool is_float(Scalar scalar) { return scalar >= Scalar::Float16; }
constexpr bool is_integer(Scalar scalar) { return scalar != Scalar::Bool && !is_float(scalar); }
bool is_unsigned(Scalar scalar);
int size_in_bytes(Scalar scalar);
std::string_view scalar_name(Scalar scalar);  // "float32"

enum class TypeKind : std::uint8_t {
  Void,
  Scalar,
  Vector,
  Matrix,
  Quaternion,
  Transform,
  Array,
  Struct,
  Tuple,
  Tile,
  Opaque,  // A native type that kernels only pass around, such as a range or a mesh query.
};

enum class ArrayKind : std::uint8_t { Plain, Indexed, Fixed };

struct StructType;
struct TileType;

// A small value that is cheap to copy. Spatial vectors and matrices are vectors and matrices of size 6.
class Type {
 public:
  Type() = default;
  Type(Scalar scalar) : kind_(TypeKind::Scalar), scalar_(scalar) {}  // Implicit: a scalar is a type.
  static Type vector(int length, Scalar scalar) { return {TypeKind::Vector, scalar, length, 1}; }
  static Type matrix(int rows, int columns, Scalar scalar) { return {TypeKind::Matrix, scalar, rows, columns}; }
  static Type quaternion(Scalar scalar) { return {TypeKind::Quaternion, scalar, 4, 1}; }
  static Type transform(Scalar scalar) { return {TypeKind::Transform, scalar, 7, 1}; }
  static Type array(const Type& element, int rank = 1);
  static Type indexed_array(const Type& element, int rank);
  static Type fixed_array(const Type& element, int rank, int size);  // A local array from wp.zeros().
  static Type tuple(std::vector<Type> members);
  static Type of_struct(std::shared_ptr<const StructType> definition);
  static Type of_tile(std::shared_ptr<TileType> tile);
  static Type opaque(std::string_view name);
  static Type handle();  // It equals uint64, but is no number to Warp's generic builtins.

  TypeKind kind() const { return kind_; }
  bool is(TypeKind kind) const { return kind_ == kind; }
  bool is_composite() const { return kind_ >= TypeKind::Vector && kind_ <= TypeKind::Transform; }
  bool is_integer_scalar() const { return kind_ == TypeKind::Scalar && is_integer(scalar_); }
  bool is_handle() const { return kind_ == TypeKind::Scalar && detail_ != nullptr; }
  bool is_opaque(std::string_view name) const { return kind_ == TypeKind::Opaque && opaque_name() == name; }
  bool is_numeric() const { return kind_ == TypeKind::Scalar || is_composite(); }

  // Numeric types. A vector, quaternion or transform is one column.
  Scalar scalar() const { return scalar_; }
  int rows() const { return rows_; }
  int columns() const { return columns_; }
  int component_count() const { return rows_ * columns_; }
  Type with_scalar(Scalar scalar) const { return {kind_, scalar, rows_, columns_}; }

  int rank() const { return rows_; }  // Arrays.
  const Type& element() const;        // Arrays and tiles.
  ArrayKind array_kind() const {
    return columns_ < 0 ? ArrayKind::Fixed : columns_ == 0 ? ArrayKind::Indexed : ArrayKind::Plain;
  }
  int fixed_size() const { return -columns_; }
  std::span<const Type> members() const;
  const StructType& structure() const;
  TileType& tile() const;  // Mutable: a later use can move a tile into shared memory.
  std::string_view opaque_name() const;

  bool operator==(const Type& other) const;

 private:
  Type(TypeKind kind, Scalar scalar, int rows, int columns, std::shared_ptr<const void> detail = nullptr)
      : kind_(kind), scalar_(scalar), rows_(rows), columns_(columns), detail_(std::move(detail)) {}

  TypeKind kind_ = TypeKind::Void;
  Scalar scalar_ = Scalar::Bool;
  int rows_ = 1;
  int columns_ = 1;
  std::shared_ptr<const void> detail_;  // What the kind needs beyond the fields above.
};

// A struct's field or a kernel's parameter.
struct NamedType {
  std::string name;
  Type type;
};

struct StructType {
  std::string name;         // As in Python.
  std::string native_name;  // As in C++, with Warp's hash suffix.
  std::vector<NamedType> fields;
  std::string digest;  // Warp's SHA-256 of the fields, which enclosing structs hash in turn.
};

struct TileType {
  Type element;
  std::vector<int> shape;
  std::vector<int> strides;
  bool shared = false;  // In shared memory rather than in registers.
  bool column_major = false;
  bool owner = true;  // False for a view of another tile.
};

// Warp's looser equality, which ignores the rank of an array and the shape of a tile.
bool same_for_warp(const Type& left, const Type& right);

// The type as people write it in a kernel: "float", "wp.vec3", "wp.array2d[wp.uint8]".
std::string python_name(const Type& type);

}  // namespace kgen
