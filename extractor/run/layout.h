// Where a launch's numbers lie in memory, as Warp's generated code expects them on the CPU and on CUDA.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "language/launch.h"

namespace kgen::run {

inline constexpr int kMaxRank = 4;
inline constexpr std::size_t kMaxArrayBytes = 4 << 20;

// The memory behind one Argument: a number, vector or matrix, passed by value or repeated through an array.
struct Field {
  std::string name;
  Scalar scalar = Scalar::Bool;
  int components = 1;
  int offset = 0;  // In the argument block, or in one element of the array.
  int array = -1;  // Index into ArgumentLayout::arrays, or -1 for a value.
};

struct ArraySlot {
  std::string name;
  int rank = 1;
  int element_bytes = 0;
  int offset = 0;        // Of its wp::array_t in the argument block.
  int first_field = 0;   // An array of structs has several, all of one shape.
  bool indexed = false;  // A wp::indexedarray_t.
};

// The argument block is the struct wp_args_NAME, which has one member for each parameter.
struct ArgumentLayout {
  std::string kernel_name;
  int launch_rank = 1;
  int block_bytes = 0;
  std::vector<int> parameter_offsets;
  std::vector<Field> fields;
  std::vector<ArraySlot> arrays;
};

// Throws Rejected for a parameter that an example cannot describe.
ArgumentLayout lay_out(const KernelSignature& signature);

// The launch with one input for each field, in their order, and floats rounded to their types.
// Throws Rejected if it does not fit the kernel. The functions below take only launches that have been through here.
Launch normalized(const ArgumentLayout& layout, Launch launch);

// The next value of a float type above or below `value`, away from zero or towards it.
double neighbour(Scalar scalar, double value, bool outwards);

// The nearest value that a float type can hold.
double rounded(Scalar scalar, double value);

// The members of wp::array_t.
struct ArrayDescriptor {
  std::uint64_t data;
  std::uint64_t grad;
  std::array<std::int32_t, kMaxRank> shape;
  std::array<std::int32_t, kMaxRank> strides;
  std::uint16_t rank;
  std::uint16_t flags;
  std::uint32_t padding;
};

// The members of wp::indexedarray_t.
struct IndexedDescriptor {
  ArrayDescriptor source;
  std::array<std::uint64_t, kMaxRank> indices;
  std::array<std::int32_t, kMaxRank> shape;
};

// An array's shape, and where its elements are. An indexed array takes its source's elements in reverse along each
// axis, and leaves the first out. Its lists of indices follow the source in memory.
class ArrayGeometry {
 public:
  // `padded` leaves a gap after each row, so that an index past its end does not land in the next one.
  ArrayGeometry(const ArraySlot& slot, const Launch& launch, bool padded);

  int extent(int axis) const { return shape_[axis]; }
  std::size_t count() const { return count_; }
  std::size_t bytes() const { return bytes_; }
  std::size_t source_bytes() const { return source_bytes_; }  // Without the lists of indices.
  std::size_t offset_of(std::size_t element) const;
  void describe(std::uint64_t address, std::byte* descriptor) const;
  void store_indices(std::byte* data) const;

 private:
  std::size_t indices_offset(int axis) const;

  int rank_;
  bool indexed_;
  std::array<std::int32_t, kMaxRank> shape_{};
  std::array<std::int32_t, kMaxRank> strides_{};
  std::size_t count_ = 1;
  std::size_t source_bytes_;
  std::size_t bytes_;
};

// Writes the arguments that are passed by value into a zeroed argument block.
void store_values(const ArgumentLayout& layout, const Launch& launch, std::byte* block);

void store_array(const ArgumentLayout& layout, int array, const Launch& launch, const ArrayGeometry& geometry,
                 std::byte* data);

// As ==, but a NaN equals a NaN.
bool same_values(std::span<const double> left, std::span<const double> right);

// Adds the array's fields to `outputs` where they no longer equal the launch's inputs.
// An integer that a double cannot hold exactly is read as infinity.
void load_changes(const ArgumentLayout& layout, int array, const Launch& launch, const ArrayGeometry& geometry,
                  const std::byte* data, std::vector<Argument>& outputs);

// A wp::launch_bounds_t<N>, for any N.
struct LaunchBounds {
  alignas(std::uint64_t) std::array<std::byte, 32> bytes{};
  std::uint64_t threads = 0;
};

// As in Warp, missing dimensions are 1, and threads that differ only in extra ones share their wp.tid().
LaunchBounds launch_bounds(int launch_rank, std::span<const int> dim);

}  // namespace kgen::run
