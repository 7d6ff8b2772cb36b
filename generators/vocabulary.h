// What values mean: the roles that they play, the things that arrays count, and the fields that kernels come from.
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
  bool fixed = false;  // People would make the size a module constant.
};

// The first extents are the launch axes: an optional batch, then i, j and k.
inline constexpr int kBatchExtent = 0;
inline constexpr int kItemExtent = 1;
inline constexpr int kLaunchExtents = 4;

std::span<const Extent> extents();
int find_extent(std::string_view key);

// Real numbers, vectors and matrices take their precision and width from the policy.
enum class Form : std::uint8_t { Real, Vector, Matrix, Quaternion, Transform, Spatial, SpatialMatrix, Half, Integer };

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
  Blocks,       // Where runs of one length start, in any order.
  Level,        // Every entry is `low`.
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

using RoleSet = std::bitset<192>;

std::span<const Role> roles();
const Role& find_role(std::string_view key);

// The role that a name such as contact_normal or body_inv_mass_b ends with. Null if there is none.
const Role* role_in_name(std::string_view name);
inline std::size_t role_number(const Role& role) { return &role - roles().data(); }

// The role, such as "scalar" or "vector", that stands for every role of its form. Null if there is none.
const Role* general_role(const Role& role);

// True for a role that says nothing about the value's meaning.
bool is_abstract(const Role& role);

// The role of a value made by scaling, clamping or mixing one of this role.
const Role& role_after_change(const Role& role);

// Idioms come in topics, and a domain draws on a few of them.
enum class Topic : std::uint8_t {
  Scalars,
  Branches,
  Loops,
  Atomics,
  Integers,
  Vectors,
  Matrices,
  Particles,
  Meshes,
  Bodies,
  Joints,
  Fields,
  Stencils,
  Images,
  Learning,
  Signals,
  // The composer asks for these by name.
  Guards,
  Bounds,
  Interior,
};

struct Domain {
  std::string_view noun;         // What one thread handles.
  std::string_view prefix;       // Of its arrays, where the style has prefixes.
  std::string_view index_names;  // Of the thread index, if it has one axis.
  std::string_view size_names;
  std::string_view batch_noun;  // Of a leading launch axis. Empty for a grid, which has several axes anyway.
  std::string_view struct_names;
  double weight;
  Traits needs;
  int largest_rank;
  std::vector<Topic> topics;         // Its own, beside those that suit every domain.
  std::vector<const Role*> typical;  // What stands in when an idiom takes any scalar, vector or matrix.
};

std::span<const Domain> domains();

inline std::string_view first_name(std::string_view list) { return list.substr(0, list.find('/')); }
inline std::string_view last_name(std::string_view list) { return list.substr(list.rfind('/') + 1); }

}  // namespace kgen::gen
