#include "judge/draw/resize.h"

#include <algorithm>
#include <cmath>

#include "extractor/run/rejected.h"
#include "judge/test.h"
#include "language/spatial_objects.h"
#include "support/random.h"

namespace kgen::eval {
namespace {

constexpr double kMostValues = 1'000'000;
constexpr double kFurthestBlend = 0.3;
constexpr int kGridCells = 16;  // Along each axis.
constexpr double kWidestGap = 8;
constexpr double kExtreme = 2.5;

// For each element of the new shape, the old one that it is made from, and whether it is that very one.
struct Source {
  std::size_t element = 0;
  bool is_kept = true;
};

std::vector<Source> sources_of(const std::vector<int>& old_shape, const std::vector<int>& shape, Filling filling,
                               std::uint64_t seed) {
  std::vector<Source> sources(1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const int old_extent = old_shape[axis];
    RandomStream random(seed, old_extent, "rows");
    std::vector<int> picks(shape[axis]);
    for (int index = 0; index < shape[axis]; ++index) {
      const bool in_turn = index < old_extent || filling == Filling::Repeated;
      picks[index] = in_turn ? index % old_extent : random.between(0, old_extent - 1);
    }
    std::vector<Source> longer;
    longer.reserve(sources.size() * picks.size());
    for (const Source& source : sources) {
      for (int index = 0; index < shape[axis]; ++index)
        longer.push_back({source.element * old_extent + picks[index], source.is_kept && index < old_extent});
    }
    sources = std::move(longer);
  }
  return sources;
}

bool are_distinct(std::vector<double> values) {
  std::erase_if(values, [](double value) { return value < 0; });
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

// An offset needs room for the elements that follow it.
double widest_gap(std::vector<double> values) {
  std::ranges::sort(values);
  double gap = 1;
  for (std::size_t at = 1; at < values.size(); ++at) gap = std::max(gap, values[at] - values[at - 1]);
  return std::min(gap, kWidestGap);
}

std::vector<double> refill(const run::Field& field, const Argument& model, const std::vector<Source>& sources,
                           Filling filling, RandomStream random) {
  const std::vector<double>& old = model.values;
  const std::size_t elements = old.size() / field.components;
  const bool rises = filling != Filling::Repeated && is_rising(model);
  const bool counts_on =
      filling == Filling::Distinct && is_integer(field.scalar) && !holds_object_ids(model) && are_distinct(old);
  const double gap = filling == Filling::Distinct && is_integer(field.scalar) ? widest_gap(old) : 0;
  double highest = std::ranges::max(old);
  std::vector<double> values;
  values.reserve(sources.size() * field.components);
  for (const auto [element, is_kept] : sources) {
    const std::size_t other = random.next() % elements;
    const bool is_extreme = filling == Filling::Distinct && 32 * values.size() > 31 * sources.size() * field.components;
    const double blend = random.uniform(0, kFurthestBlend);
    for (int component = 0; component < field.components; ++component) {
      double value = old[element * field.components + component];
      if (is_kept) {
        // It stays.
      } else if (rises) {
        const std::size_t step = std::max<std::size_t>(element, 1);
        value = values.back() + std::max(old[step] - old[step - 1], gap);
      } else if (counts_on && value >= 0) {
        value = highest += gap;
      } else if (value != std::trunc(value)) {  // A whole float may be a flag.
        value += blend * (old[other * field.components + component] - value);
        if (is_extreme) value *= random.pick({1 / kExtreme, kExtreme});
      }
      values.push_back(value);
    }
  }
  return values;
}

// Threads take a hash grid's points one each. The new ones lie further out, so that a query finds few of them.
void add_points(SpatialObject& grid, int count, std::uint64_t seed) {
  const auto points = std::ranges::find(grid.parts, "points", &Argument::name);
  const auto cells = std::ranges::find(grid.parts, "dims", &Argument::name);
  const auto width = std::ranges::find(grid.parts, "cell_width", &Argument::name);
  if (points->shape[0] >= count) return;
  RandomStream random(seed, 0, "points");
  const double reach = width->values[0] * kGridCells / 2;
  while (std::ssize(points->values) < 3 * count) points->values.push_back(random.uniform(-reach, reach));
  points->shape = {count};
  std::ranges::fill(cells->values, kGridCells);
}

}  // namespace

bool is_rising(const Argument& input) {
  const std::vector<double>& values = input.values;
  return input.shape.size() == 1 && std::ssize(values) == input.shape[0] && values.size() >= 4 &&
         std::ranges::is_sorted(values) && values.front() < values.back();
}

Sizes sizes_of(const run::ArgumentLayout& layout, const Launch& launch) {
  Sizes sizes{launch.dim, {}, std::vector(layout.fields.size(), 0)};
  for (const run::ArraySlot& slot : layout.arrays) sizes.shapes.push_back(launch.inputs[slot.first_field].shape);
  return sizes;
}

std::optional<Launch> resized(const run::ArgumentLayout& layout, const Launch& model, const Sizes& sizes,
                              Filling filling, std::uint64_t seed) {
  Launch launch = model;
  launch.dim = sizes.dim;
  double total = 0;
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const run::Field& field = layout.fields[index];
    Argument& input = launch.inputs[index];
    // An empty array is one that the caller leaves out.
    if (field.array >= 0 && !input.values.empty() && input.shape != sizes.shapes[field.array]) {
      const std::vector<int>& shape = sizes.shapes[field.array];
      total += std::accumulate(shape.begin(), shape.end(), static_cast<double>(field.components), std::multiplies());
      if (total > kMostValues) return std::nullopt;
      input.values =
          refill(field, input, sources_of(input.shape, shape, filling, seed), filling, {seed, index, "blend"});
      input.shape = shape;
    }
    if (sizes.added[index] == 0) continue;
    for (double& value : input.values) value += value >= 0 ? sizes.added[index] : 0;
  }
  for (SpatialObject& object : launch.objects) {
    if (filling == Filling::Distinct && object.kind == SpatialObject::Kind::HashGrid)
      add_points(object, sizes.dim[0], seed);
  }
  try {
    return run::normalized(layout, std::move(launch));
  } catch (const run::Rejected&) {
    return std::nullopt;
  }
}

}  // namespace kgen::eval
