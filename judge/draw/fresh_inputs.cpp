#include "judge/draw/fresh_inputs.h"

#include <algorithm>
#include <cmath>

#include "extractor/run/rejected.h"
#include "language/spatial_objects.h"

namespace kgen::eval {
namespace {

// The values that the models give one field.
struct Observed {
  std::vector<double> values;
  double low = 0;
  double high = 0;
};

Observed observe(std::span<const Launch> models, std::size_t field) {
  Observed seen;
  for (const Launch& model : models) {
    seen.values.insert(seen.values.end(), model.inputs[field].values.begin(), model.inputs[field].values.end());
  }
  if (seen.values.empty()) seen.values = {0};
  seen.low = std::ranges::min(seen.values);
  seen.high = std::ranges::max(seen.values);
  return seen;
}

std::size_t count_components(const Argument& input, const run::Field& field) {
  std::size_t count = field.components;
  for (const int extent : input.shape) count *= extent;
  return count;
}

// Enlarges one extent wherever it occurs, so that code with the examples' sizes built in fails.
void grow(const run::ArgumentLayout& layout, Launch& launch, RandomStream& random) {
  std::vector<int> extents = launch.dim;
  for (const Argument& input : launch.inputs) extents.insert(extents.end(), input.shape.begin(), input.shape.end());
  const int old_extent = random.pick(extents);
  const int new_extent = old_extent + random.between(1, 8);
  std::ranges::replace(launch.dim, old_extent, new_extent);
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const run::Field& field = layout.fields[index];
    Argument& input = launch.inputs[index];
    if (field.array < 0 && is_integer(field.scalar)) std::ranges::replace(input.values, old_extent, new_extent);
    std::ranges::replace(input.shape, old_extent, new_extent);
    const std::size_t old_count = input.values.size();
    input.values.resize(count_components(input, field));
    for (std::size_t at = old_count; old_count > 0 && at < input.values.size(); ++at) {
      input.values[at] = input.values[at - old_count];
    }
  }
}

void vary_floats(std::vector<double>& values, const Observed& seen, bool bold, RandomStream& random) {
  // Zeros are likely an output. Filling it tells `=` from `+=`, but drowns what is added if that is tiny.
  if (!bold && values.size() > 1 && std::ranges::count(values, 0) == std::ssize(values)) return;
  const bool always_zero = seen.low == 0 && seen.high == 0;
  if (always_zero && !bold) return;
  const double reach = always_zero ? 2 : std::max(-seen.low, seen.high);
  const double scale = bold ? random.pick({0.1, 0.4, 1.0, 1.0, 2.5, 6.0}) : 1;
  const bool any_sign = always_zero || (bold && random.chance(0.5));
  const double share_of_zeros = bold && random.chance(0.15) ? 0.3 : 0;
  for (double& value : values) {
    if (any_sign) {
      value = random.uniform(-reach, reach);
    } else if (random.chance(0.5)) {
      value = random.uniform(seen.low, seen.high);
    } else {
      value = random.pick(seen.values);
      value *= random.uniform(0.75, 1.25);
    }
    value *= random.chance(share_of_zeros) ? 0 : scale;
  }
}

// Arithmetic on such numbers is exact, so comparisons can tie.
void make_round(std::vector<double>& values, double step, double share_of_zeros, RandomStream& random) {
  for (double& value : values) value = random.chance(share_of_zeros) ? 0 : std::round(value / step) * step;
}

// Integers may be indices, offsets or counts, which only the examples can hint at.
void vary_integers(std::vector<double>& values, Scalar scalar, const Observed& seen, bool bold, RandomStream& random) {
  const double margin = bold ? random.pick({1.0, 2.0, std::max(3.0, seen.high - seen.low)}) : 0;
  const double span = std::ldexp(1.0, std::min(8 * size_in_bytes(scalar), 53));
  const double floor = is_unsigned(scalar) ? 0 : -span / 2;
  // Negative values are rarely meant where none was seen.
  const double low = std::max(seen.low - margin, seen.low >= 0 && random.chance(0.75) ? 0 : floor);
  const double high = std::min(seen.high + margin, floor + span - 1);
  switch (random.between(0, values.size() > 1 ? 3 : 1)) {
    case 0:
      if (!bold) break;
      [[fallthrough]];
    case 1:
      for (double& value : values) value = std::floor(random.uniform(low, high + 1));
      break;
    case 2: random.shuffle(values); break;
    default:
      for (double& value : values) value = random.pick(seen.values);
  }
}

std::vector<double> scattered(int points, double low, double high, RandomStream& random) {
  std::vector<double> values(3 * static_cast<std::size_t>(points));
  for (double& value : values) value = random.uniform(low, high);
  return values;
}

// Each has at least as many parts as a guessed integer may count.
SpatialObject guess_object(SpatialObject::Kind kind, RandomStream& random) {
  using enum SpatialObject::Kind;
  if (kind == Bvh) {
    const std::vector<double> lowers = scattered(6, -2, 0, random);
    return make_bvh(lowers, scattered(6, 0, 2, random));
  }
  if (kind == HashGrid) return make_hash_grid(scattered(16, -2, 2, random), 1, 4);
  if (kind == Volume) {
    std::vector<double> voxels = scattered(60, -2, 3, random);
    for (double& index : voxels) index = std::floor(index);
    return make_volume(voxels, scattered(20, -1, 1, random), 0.5, 0.5, {0.25, 0, 0});
  }
  std::vector<double> corners = {1.5, 1.5, 1.5, 1.5, -1.5, -1.5, -1.5, 1.5, -1.5, -1.5, -1.5, 1.5};
  for (double& value : corners) value *= random.uniform(0.8, 1.2);
  return make_mesh(corners, {0, 1, 2, 0, 3, 1, 0, 2, 3, 1, 3, 2}, scattered(4, -1, 1, random));
}

// Of the kinds that the source queries, the one that the parameter is named after, or else the first.
std::optional<SpatialObject::Kind> guess_kind(std::string_view name, std::string_view source) {
  using enum SpatialObject::Kind;
  std::optional<SpatialObject::Kind> guess;
  for (const auto& [kind, call, word] : {std::tuple(Mesh, "wp.mesh_", "mesh"),
                                         {Bvh, "wp.bvh_", "bvh"},
                                         {HashGrid, "wp.hash_grid_", "grid"},
                                         {Volume, "wp.volume_", "vol"}}) {
    if (source.find(call) != std::string_view::npos && (!guess || name.find(word) != std::string_view::npos))
      guess = kind;
  }
  return guess;
}

void guess_objects(const run::ArgumentLayout& layout, std::string_view source, Launch& launch, RandomStream& random) {
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const auto kind = guess_kind(layout.fields[index].name, source);
    if (layout.fields[index].scalar != Scalar::UInt64 || !kind) continue;
    std::ranges::fill(launch.inputs[index].values, object_id(launch.objects.size()));
    launch.objects.push_back(guess_object(*kind, random));
    if (source.find("_get_group_root") != std::string_view::npos) add_groups(launch.objects.back());
  }
}

}  // namespace

std::vector<Launch> vary_launches(const run::ArgumentLayout& layout, std::span<const Launch> models, int count,
                                  RandomStream& random) {
  std::vector<Observed> seen;
  seen.reserve(layout.fields.size());
  for (std::size_t index = 0; index < layout.fields.size(); ++index) seen.push_back(observe(models, index));
  std::vector<Launch> launches;
  for (int number = 0; number < count; ++number) {
    Launch launch = models[number % models.size()];
    const double boldness = 0.8 * number / count;
    if (random.chance(0.4)) grow(layout, launch, random);
    if (random.chance(boldness / 4)) ++launch.dim.front();  // Puts a guard on the thread index to use.
    const bool keep_integers = random.chance(0.25);
    const double step = number % 4 == 3 ? random.pick({0.25, 0.5, 1.0, 1.0}) : 0;
    const double share_of_zeros = random.pick({0.0, 0.2, 0.5});
    for (std::size_t index = 0; index < layout.fields.size(); ++index) {
      const Scalar scalar = layout.fields[index].scalar;
      std::vector<double>& values = launch.inputs[index].values;
      const bool bold = random.chance(boldness);
      if (is_float(scalar)) {
        vary_floats(values, seen[index], bold, random);
        if (step > 0) make_round(values, step, bold || layout.fields[index].array >= 0 ? share_of_zeros : 0, random);
      } else if (scalar == Scalar::Bool) {
        for (double& value : values) value = random.between(0, 1);
      } else if (!keep_integers && !holds_object_ids(launch.inputs[index])) {
        vary_integers(values, scalar, seen[index], bold, random);
      }
    }
    try {
      launches.push_back(run::normalized(layout, std::move(launch)));
    } catch (const run::Rejected&) {
      continue;  // A value or an array has outgrown its limit.
    }
  }
  return launches;
}

std::vector<Launch> guess_launches(const run::ArgumentLayout& layout, std::string_view python_source,
                                   RandomStream& random) {
  constexpr int kExtentByRank[] = {0, 16, 6, 4, 4};
  std::vector<Launch> launches;
  for (const int threads : {3, 2, 1}) {
    Launch launch{std::vector<int>(layout.launch_rank, threads)};
    for (const run::Field& field : layout.fields) {
      const int rank = field.array < 0 ? 0 : layout.arrays[field.array].rank;
      Argument& input = launch.inputs.emplace_back(Argument{field.name, std::vector<int>(rank, kExtentByRank[rank])});
      input.values.resize(count_components(input, field));
      for (std::size_t at = 0; at < input.values.size(); ++at) {
        const double integer = rank == 0 ? threads : static_cast<double>(at % 4);
        input.values[at] = is_float(field.scalar) ? random.uniform(threads == 3 ? -2 : 0.1, 2) : integer;
      }
    }
    if (threads == 2 && !launch.inputs.empty()) std::ranges::fill(launch.inputs.back().values, 0);  // An output.
    guess_objects(layout, python_source, launch, random);
    launches.push_back(std::move(launch));
  }
  return launches;
}

}  // namespace kgen::eval
