#include "language/spatial_objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

namespace kgen {
namespace {

constexpr std::string_view kKindNames[] = {"mesh", "bvh", "hash_grid", "volume"};

// From 1, or 0 for no object.
double number_of(double id) { return id == 0 ? 0 : (id - object_id(0)) / kObjectIdStep + 1; }

bool is_object_number(double number) {
  return number >= 1 && number <= kMaxSpatialObjects && number == std::floor(number);
}

std::string prefix_of(std::size_t index, SpatialObject::Kind kind) {
  return fmt::format("#{}.{}.", index + 1, kKindNames[static_cast<std::size_t>(kind)]);
}

// Takes the input if it is a part of the last object, or the first part of the next.
bool take_part(std::vector<SpatialObject>& objects, Argument& input) {
  for (std::size_t kind = 0; kind < std::size(kKindNames); ++kind) {
    SpatialObject next{static_cast<SpatialObject::Kind>(kind)};
    if (input.name.starts_with(prefix_of(objects.size(), next.kind))) objects.push_back(std::move(next));
  }
  if (objects.empty()) return false;
  const std::string prefix = prefix_of(objects.size() - 1, objects.back().kind);
  if (!input.name.starts_with(prefix)) return false;
  input.name.erase(0, prefix.size());
  objects.back().parts.push_back(std::exchange(input, {}));
  return true;
}

Argument triples(std::string name, std::vector<double> values) {
  return {std::move(name), {static_cast<int>(values.size() / 3)}, std::move(values)};
}

Argument numbers(std::string name, std::vector<double> values) {
  return {std::move(name), {static_cast<int>(values.size())}, std::move(values)};
}

}  // namespace

SpatialObject make_mesh(std::vector<double> points, std::vector<double> indices, std::vector<double> velocities) {
  return {SpatialObject::Kind::Mesh,
          {triples("points", std::move(points)), numbers("indices", std::move(indices)),
           triples("velocities", std::move(velocities))}};
}

SpatialObject make_bvh(std::vector<double> lowers, std::vector<double> uppers) {
  return {SpatialObject::Kind::Bvh, {triples("lowers", std::move(lowers)), triples("uppers", std::move(uppers))}};
}

SpatialObject make_hash_grid(std::vector<double> points, double cell_width, double cells_per_axis) {
  return {SpatialObject::Kind::HashGrid,
          {triples("points", std::move(points)),
           {"cell_width", {}, {cell_width}},
           {"dims", {}, std::vector(3, cells_per_axis)}}};
}

SpatialObject make_volume(std::vector<double> voxels, std::vector<double> values, double background, double voxel_size,
                          std::vector<double> translation) {
  return {SpatialObject::Kind::Volume,
          {triples("voxels", std::move(voxels)),
           numbers("values", std::move(values)),
           {"background", {}, {background}},
           {"voxel_size", {}, std::vector(3, voxel_size)},
           {"translation", {}, std::move(translation)}}};
}

void add_groups(SpatialObject& object) {
  if (object.kind > SpatialObject::Kind::Bvh) return;
  std::vector<double> groups(object.parts[1].values.size() / 3);  // Of its indices or its uppers.
  for (std::size_t item = 0; item < groups.size(); ++item) groups[item] = static_cast<double>(item % 3);
  object.parts.push_back(numbers("groups", std::move(groups)));
}

bool holds_object_ids(const Argument& argument) {
  const auto is_id = [](double value) { return is_object_number(number_of(value)); };
  return std::ranges::all_of(argument.values, [&](double value) { return value == 0 || is_id(value); }) &&
         std::ranges::any_of(argument.values, is_id);
}

std::vector<Argument> stored_inputs(const Launch& launch) {
  std::vector<Argument> inputs = launch.inputs;
  for (Argument& input : inputs) {
    if (launch.objects.empty() || !holds_object_ids(input)) continue;
    input.name += '#';
    std::ranges::transform(input.values, input.values.begin(), number_of);
  }
  for (std::size_t index = 0; index < launch.objects.size(); ++index) {
    for (const Argument& part : launch.objects[index].parts) {
      inputs.push_back({prefix_of(index, launch.objects[index].kind) + part.name, part.shape, part.values});
    }
  }
  return inputs;
}

Launch launch_from_stored(std::vector<int> dim, std::vector<Argument> inputs) {
  Launch launch{std::move(dim)};
  for (Argument& input : inputs) {
    if (input.name.starts_with('#') && take_part(launch.objects, input)) continue;
    if (input.name.ends_with('#') &&
        std::ranges::all_of(input.values, [](double value) { return value == 0 || is_object_number(value); })) {
      input.name.pop_back();
      for (double& value : input.values) value = value == 0 ? 0 : object_id(static_cast<std::size_t>(value) - 1);
    }
    launch.inputs.push_back(std::move(input));
  }
  return launch;
}

}  // namespace kgen
