// What values mean: the roles that they play, and the things that arrays count.
// Lists of names are single strings with a slash between synonyms.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "generators/traits.h"
#include "language/types.h"

namespace kgen::gen {

// Something that an array axis or a loop runs over. Each has one size in a kernel's examples.
struct Extent {
  std::string_view key;
  std::string_view noun;
  std::string_view size_names;
  int smallest;
  int largest;
  bool fixed = false;          // People would make the size a module constant.
  std::string_view tile = {};  // If set, it has one tile of this extent for each block.
};

// The first extents are the launch axes: an optional batch, then i, j and k.
inline constexpr int kBatchExtent = 0;
inline constexpr int kItemExtent = 1;
inline constexpr int kLaunchExtents = 4;

std::span<const Extent> extents();
int find_extent(std::string_view key);

// Real numbers, vectors and matrices take their precision and width from the policy, and Any its whole type. A plane is
// a vec4, and an affine map a mat44.
enum class Form : std::uint8_t {
  Real,
  Vector,
  Matrix,
  Quaternion,
  Transform,
  Spatial,
  SpatialMatrix,
  Half,
  Integer,
  Plane,
  Affine,
  Any,
  AnyPart
};

// How inputs are drawn.
enum class Fill : std::uint8_t {
  Spread,       // Evenly over the range.
  Unit,         // A direction or a rotation.
  Pose,         // A position and a rotation.
  Definite,     // A symmetric matrix whose diagonal dominates.
  Ascending,    // Sorted along the last axis.
  Distinct,     // No two alike along the last axis.
  Mask,         // Mostly ones.
  Index,        // Into the role's extent; from -1 if `low` is. Neighbouring entries differ.
  Count,        // From `low` to the extent's size.
  Offsets,      // Where each item's entries start, and where the last one's end.
  Permutation,  // Each index once; or -1 in its place, if `low` is.
  Blocks,       // Where runs of the length `high` start, in any order.
  Level,        // Every entry is `low`. A setting keeps one value in all examples.
  Tree,         // Each entry is an earlier index, or -1.
  Cumulative,   // Ascending to one.
  Mesh,         // The id of an object with one face, box or point for each index of the role's extent.
  Hierarchy,
  Grid,
  Volume,
};

struct Role {
  std::string_view key;
  Form form;
  std::string_view names;
  std::string_view array_names;  // Empty for a setting, which is one value for all threads.
  double low = 0;
  double high = 0;
  double uniform_rate = 0;  // How often it is passed by value although it could be an array.
  Fill fill = Fill::Spread;
  std::string_view extent = {};
  Scalar integer = Scalar::Int32;
  int integer_count = 1;

  bool is_setting() const { return array_names.empty(); }
};

using RoleSet = std::bitset<256>;

std::span<const Role> roles();
const Role& find_role(std::string_view key);

// The role that a name such as contact_normal or body_inv_mass_b ends with. Null if there is none.
const Role* role_in_name(std::string_view name);
inline std::size_t role_number(const Role& role) { return &role - roles().data(); }

// The role, such as "scalar" or "vector", that stands for every role of its form. Null if there is none.
const Role* general_role(const Role& role);

// True for a role that says nothing about the value's meaning.
bool is_abstract(const Role& role);

Type type_of(const Role& role, Scalar real, int width);

// Each scalar, vector, matrix and rotation that Warp has a name for.
std::span<const Type> named_types();

// These stand in names and phrases for the quantity in hand, and for what a thread handles.
inline constexpr std::string_view kWhat = "WHAT";
inline constexpr std::string_view kItem = "ITEM";
inline constexpr std::string_view kEachItem = "each ITEM";            // A job that says so can be done for just one.
inline constexpr std::string_view kComputeWhat = "compute the WHAT";  // What a law does, if it does not say.

struct Noun {
  std::string_view name;
  std::string_view words;
};

struct Domain {
  std::string_view noun;         // What one thread handles.
  std::string_view index_names;  // Of the thread index, if it has one axis.
  std::string_view size_names;
  std::string_view batch_noun;  // Of a leading launch axis, if it may have one.
  std::string_view struct_names;
};

inline std::string_view first_name(std::string_view list) { return list.substr(0, list.find('/')); }

}  // namespace kgen::gen
