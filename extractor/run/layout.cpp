#include "extractor/run/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "extractor/run/object_memory.h"
#include "extractor/run/rejected.h"
#include "extractor/run/storage_type.h"

namespace kgen::run {
namespace {

constexpr std::int64_t kLargestExactInteger = std::int64_t{1} << 53;
constexpr double kMaxThreads = 1 << 20;

int round_up(int size, int alignment) { return (size + alignment - 1) / alignment * alignment; }

int alignment_of(const Type& type) {
  if (type.is_numeric()) return size_in_bytes(type.scalar());
  if (!type.is(TypeKind::Struct)) return alignof(ArrayDescriptor);
  int alignment = 1;
  for (const NamedType& field : type.structure().fields) alignment = std::max(alignment, alignment_of(field.type));
  return alignment;
}

// Adds the fields of a value that starts at `offset`, and returns where it ends.
int place(ArgumentLayout& layout, const std::string& name, const Type& type, int offset, int array) {
  if (type.is_numeric()) {
    layout.fields.push_back({name, type.scalar(), type.component_count(), offset, array});
    return offset + type.component_count() * size_in_bytes(type.scalar());
  }
  if (type.is(TypeKind::Struct)) {
    int end = offset;
    for (const NamedType& field : type.structure().fields) {
      end = place(layout, name + "." + field.name, field.type, round_up(end, alignment_of(field.type)), array);
    }
    return round_up(std::max(end, offset + 1), alignment_of(type));
  }
  if (type.is(TypeKind::Array) && array < 0) {
    const int first_field = static_cast<int>(layout.fields.size());
    const int element_bytes = place(layout, name, type.element(), 0, static_cast<int>(layout.arrays.size()));
    if (std::ssize(layout.fields) > first_field) {
      const bool indexed = type.array_kind() == ArrayKind::Indexed;
      layout.arrays.push_back({name, type.rank(), element_bytes, offset, first_field, indexed});
      return offset + static_cast<int>(indexed ? sizeof(IndexedDescriptor) : sizeof(ArrayDescriptor));
    }
  }
  throw Rejected(reason::kBadLaunch, fmt::format("an example cannot hold '{}', a {}{}", name, python_name(type),
                                                 array < 0 ? "" : " inside an array"));
}

// Each takes `count` elements, whose places `offset_of` gives.
void store(const Field& field, const double* values, std::byte* data, std::size_t count, const auto& offset_of) {
  with_storage_type(field.scalar, [&]<typename T>(T) {
    for (std::size_t element = 0; element < count; ++element) {
      std::byte* destination = data + offset_of(element) + field.offset;
      for (int component = 0; component < field.components; ++component) {
        const auto value = static_cast<T>(*values++);
        std::memcpy(destination + component * sizeof(T), &value, sizeof(T));
      }
    }
  });
}

void load(const Field& field, const std::byte* data, double* values, std::size_t count, const auto& offset_of) {
  with_storage_type(field.scalar, [&]<typename T>(T value) {
    for (std::size_t element = 0; element < count; ++element) {
      const std::byte* source = data + offset_of(element) + field.offset;
      for (int component = 0; component < field.components; ++component, ++values) {
        std::memcpy(&value, source + component * sizeof(T), sizeof(T));
        *values = field.scalar == Scalar::Bool ? value != 0 : static_cast<double>(value);
        if constexpr (std::is_same_v<T, std::int64_t> || std::is_same_v<T, std::uint64_t>) {
          if (std::cmp_greater(value, kLargestExactInteger) || std::cmp_less(value, -kLargestExactInteger))
            *values = std::numeric_limits<double>::infinity();
        }
      }
    }
  });
}

// Calls `use` with a function that gives each element's offset. That of a dense array needs no division.
void with_offsets(const ArraySlot& slot, const Launch& launch, const ArrayGeometry& geometry, const auto& use) {
  const std::size_t step = slot.element_bytes;
  if (launch.inputs[slot.first_field].strides.empty() && geometry.bytes() == geometry.count() * step) {
    use([step](std::size_t element) { return element * step; });
  } else {
    use([&](std::size_t element) { return geometry.offset_of(element); });
  }
}

bool integer_fits(Scalar scalar, double value) {
  if (scalar == Scalar::Bool) return value == 0 || value == 1;
  const double span = std::ldexp(1.0, 8 * size_in_bytes(scalar));
  const double low = is_unsigned(scalar) ? 0 : -span / 2;
  return value == std::trunc(value) && value >= low && value < low + span && std::abs(value) <= kLargestExactInteger;
}

template <typename... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  throw Rejected(reason::kBadLaunch, fmt::format(format, std::forward<Values>(values)...));
}

// In doubles, which cannot overflow on the way.
double product_of(const std::vector<int>& extents, const std::string& owner) {
  double product = 1;
  for (const int extent : extents) {
    if (extent < 0) refuse("'{}' has the negative extent {}", owner, extent);
    product *= extent;
  }
  return product;
}

void normalize(const ArgumentLayout& layout, const Field& field, Argument& input) {
  const int rank = field.array < 0 ? 0 : layout.arrays[field.array].rank;
  if (std::ssize(input.shape) != rank) refuse("'{}' has {} dimensions, not {}", field.name, input.shape.size(), rank);
  const double count = product_of(input.shape, field.name) * field.components;
  if (count != static_cast<double>(input.values.size())) {
    refuse("'{}' has {} values, but its shape and type need {}", field.name, input.values.size(), count);
  }
  for (double& value : input.values) {
    const double given = value;
    if (is_float(field.scalar)) value = rounded(field.scalar, value);
    if (is_float(field.scalar) ? std::isfinite(given) && !std::isfinite(value) : !integer_fits(field.scalar, value)) {
      refuse("'{}' has the value {}, which does not fit {}", field.name, given, scalar_name(field.scalar));
    }
  }
}

}  // namespace

ArgumentLayout lay_out(const KernelSignature& signature) {
  ArgumentLayout layout{signature.name, signature.launch_rank};
  for (const NamedType& parameter : signature.parameters) {
    layout.parameter_offsets.push_back(round_up(layout.block_bytes, alignment_of(parameter.type)));
    layout.block_bytes = place(layout, parameter.name, parameter.type, layout.parameter_offsets.back(), -1);
  }
  layout.block_bytes = round_up(layout.block_bytes + 1, alignof(ArrayDescriptor));
  return layout;
}

Launch normalized(const ArgumentLayout& layout, Launch launch) {
  if (launch.dim.empty() || launch.dim.size() > kMaxRank) refuse("'dim' has {} dimensions", launch.dim.size());
  if (product_of(launch.dim, "dim") > kMaxThreads) refuse("'dim' asks for more than {} threads", kMaxThreads);
  auto next = launch.inputs.begin();
  for (const Field& field : layout.fields) {
    const auto found = std::find_if(next, launch.inputs.end(), [&](const auto& in) { return in.name == field.name; });
    if (found == launch.inputs.end()) refuse("the input '{}' is missing", field.name);
    if (found != next) std::iter_swap(next, found);
    normalize(layout, field, *next);
    if (field.array >= 0 && next->shape != launch.inputs[layout.arrays[field.array].first_field].shape) {
      refuse("the fields of '{}' differ in shape", layout.arrays[field.array].name);
    }
    ++next;
  }
  if (next != launch.inputs.end()) refuse("the input '{}' is repeated or is not a parameter", next->name);
  for (const ArraySlot& slot : layout.arrays) {
    double padded_bytes = slot.element_bytes;
    for (const int extent : launch.inputs[slot.first_field].shape) padded_bytes *= extent + 1.0;
    if (padded_bytes > kMaxArrayBytes) refuse("'{}' is larger than {} MB", slot.name, kMaxArrayBytes >> 20);
  }
  normalize_objects(launch);
  return launch;
}

double rounded(Scalar scalar, double value) {
  if (scalar == Scalar::Float16) return static_cast<double>(static_cast<_Float16>(value));
  return scalar == Scalar::Float32 ? static_cast<float>(value) : value;
}

double neighbour(Scalar scalar, double value, bool outwards) {
  // A float's bits count upwards with its magnitude.
  const auto step = [&]<typename Bits, typename Float>(Bits, Float number) {
    const auto bits = static_cast<Bits>(std::bit_cast<Bits>(number) + (outwards ? 1 : -1));
    return static_cast<double>(std::bit_cast<Float>(bits));
  };
  if (scalar == Scalar::Float16) return step(std::uint16_t{}, static_cast<_Float16>(value));
  return scalar == Scalar::Float32 ? step(std::uint32_t{}, static_cast<float>(value)) : step(std::uint64_t{}, value);
}

ArrayGeometry::ArrayGeometry(const ArraySlot& slot, const Launch& launch, bool padded)
    : rank_(slot.rank), indexed_(slot.indexed), source_bytes_(slot.element_bytes) {
  const Argument& input = launch.inputs[slot.first_field];
  for (int axis = rank_ - 1; axis >= 0; --axis) {
    shape_[axis] = input.shape[axis];
    count_ *= shape_[axis];
    if (input.strides.empty()) {
      strides_[axis] = static_cast<std::int32_t>(source_bytes_);
      source_bytes_ *= shape_[axis] + (indexed_ || (padded && axis > 0) ? 1 : 0);
    } else {
      strides_[axis] = input.strides[axis] * slot.element_bytes;
      source_bytes_ += std::max(shape_[axis] - 1, 0) * strides_[axis];
    }
  }
  const int index_bytes = std::reduce(shape_.begin(), shape_.end()) * static_cast<int>(sizeof(std::int32_t));
  bytes_ = indexed_ ? round_up(static_cast<int>(source_bytes_) + index_bytes, alignof(double)) : source_bytes_;
}

std::size_t ArrayGeometry::offset_of(std::size_t element) const {
  const auto along = [&](int axis, std::size_t index) {
    return (indexed_ ? shape_[axis] - index : index) * strides_[axis];
  };
  std::size_t offset = 0;
  for (int axis = rank_ - 1; axis > 0; --axis) {
    offset += along(axis, element % shape_[axis]);
    element /= shape_[axis];
  }
  return offset + along(0, element);
}

// The first axis comes last, against the guard page.
std::size_t ArrayGeometry::indices_offset(int axis) const {
  return bytes_ - std::reduce(shape_.begin(), shape_.begin() + axis + 1) * sizeof(std::int32_t);
}

void ArrayGeometry::store_indices(std::byte* data) const {
  for (int axis = 0; indexed_ && axis < rank_; ++axis) {
    for (std::int32_t index = 0; index < shape_[axis]; ++index) {
      const std::int32_t source = shape_[axis] - index;
      std::memcpy(data + indices_offset(axis) + index * sizeof(source), &source, sizeof(source));
    }
  }
}

void ArrayGeometry::describe(std::uint64_t address, std::byte* descriptor) const {
  // Warp gives an empty array no memory, and `if array:` tests for that.
  IndexedDescriptor members{
      {count_ == 0 ? 0 : address, 0, shape_, strides_, static_cast<std::uint16_t>(rank_)}, {}, shape_};
  for (int axis = 0; indexed_ && axis < rank_; ++axis) {
    ++members.source.shape[axis];
    members.indices[axis] = address + indices_offset(axis);
  }
  std::memcpy(descriptor, &members, indexed_ ? sizeof(members) : sizeof(members.source));
}

void store_values(const ArgumentLayout& layout, const Launch& launch, std::byte* block) {
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    if (layout.fields[index].array < 0)
      store(layout.fields[index], launch.inputs[index].values.data(), block, 1, std::identity());
  }
}

void store_array(const ArgumentLayout& layout, int array, const Launch& launch, const ArrayGeometry& geometry,
                 std::byte* data) {
  geometry.store_indices(data);
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Field& field = layout.fields[index];
    if (field.array != array) continue;
    with_offsets(layout.arrays[array], launch, geometry, [&](const auto& offset_of) {
      store(field, launch.inputs[index].values.data(), data, geometry.count(), offset_of);
    });
  }
}

bool same_values(std::span<const double> left, std::span<const double> right) {
  if (left.size() > 1 && left.size() == right.size() && std::memcmp(left.data(), right.data(), left.size_bytes()) == 0)
    return true;
  return std::ranges::equal(left, right, [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

void load_changes(const ArgumentLayout& layout, int array, const Launch& launch, const ArrayGeometry& geometry,
                  const std::byte* data, std::vector<Argument>& outputs) {
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Field& field = layout.fields[index];
    if (field.array != array) continue;
    const Argument& input = launch.inputs[index];
    std::vector<double> values(input.values.size());
    with_offsets(layout.arrays[array], launch, geometry,
                 [&](const auto& offset_of) { load(field, data, values.data(), geometry.count(), offset_of); });
    if (!same_values(values, input.values)) outputs.push_back({field.name, input.shape, std::move(values)});
  }
}

LaunchBounds launch_bounds(int launch_rank, std::span<const int> dim) {
  std::array<std::int32_t, kMaxRank> shape{1, 1, 1, 1};
  LaunchBounds bounds{.threads = 1};
  std::uint64_t threads_per_index = 1;
  for (int axis = 0; axis < std::ssize(dim); ++axis) {
    bounds.threads *= dim[axis];
    if (axis < launch_rank) {
      shape[axis] = dim[axis];
    } else {
      threads_per_index *= dim[axis];
    }
  }
  const std::array counts{bounds.threads, threads_per_index};
  const int shape_bytes = launch_rank * static_cast<int>(sizeof(std::int32_t));
  std::memcpy(bounds.bytes.data(), shape.data(), shape_bytes);
  std::memcpy(bounds.bytes.data() + round_up(shape_bytes, alignof(std::uint64_t)), counts.data(), sizeof(counts));
  return bounds;
}

}  // namespace kgen::run
