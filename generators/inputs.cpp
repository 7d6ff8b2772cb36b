#include "generators/inputs.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "language/spatial_objects.h"

namespace kgen::gen {
namespace {

constexpr double kShareOfOnes = 0.65;  // In a mask.

// Elements are odd multiples of 1/64, and settings multiples of 1/32. Both are short in decimal and exact even in
// float16, and an element never equals a setting or a round number that it is compared with.
double draw_element(double low, double high, RandomStream& random) {
  const int first = static_cast<int>(std::ceil(low * 32 - 0.5));
  return (random.between(first, static_cast<int>(std::floor(high * 32 - 0.5))) + 0.5) / 32;
}

double draw_setting(double low, double high, RandomStream& random) {
  const int first = static_cast<int>(std::ceil(low * 32));
  const int last = static_cast<int>(std::floor(high * 32));
  int steps = random.between(first, last);
  if (steps % 32 == 0) steps += steps < last ? 1 : steps > first ? -1 : 0;  // Zero and one would hide an operator.
  return steps / 32.0;
}

// No point of the grid has length one, so this takes the nearest to a random direction.
void draw_unit(std::span<double> components, RandomStream& random) {
  double squared = 0;
  while (squared < 0.1 || squared > 1) {
    for (double& component : components) component = random.uniform(-1, 1);
    squared = std::inner_product(components.begin(), components.end(), components.begin(), 0.0);
  }
  for (double& component : components)
    component = (std::min(std::floor(component / std::sqrt(squared) * 32), 31.0) + 0.5) / 32;
}

void draw_definite(std::span<double> matrix, int order, RandomStream& random) {
  for (int row = 0; row < order; ++row) {
    matrix[row * order + row] = draw_element(1.1, 1.9, random);
    for (int column = 0; column < row; ++column) {
      matrix[row * order + column] = matrix[column * order + row] = draw_element(-0.3, 0.3, random);
    }
  }
}

void draw_indices(std::span<double> values, int low, int high, RandomStream& random) {
  // Entries that name the ends of an edge or the corners of a triangle must differ.
  const std::size_t window = high - low >= 3 ? 2 : 0;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const std::span<double> recent = values.first(at).last(std::min(at, window));
    do {
      values[at] = random.between(low, high);
    } while (std::ranges::count(recent, values[at]) > 0);
  }
}

// One value from each of as many equal parts of the range.
void draw_ascending(const InputPlan& input, std::span<double> row, RandomStream& random) {
  const bool real = is_float(input.type.scalar());
  const int part = static_cast<int>((input.high - input.low) * (real ? 32 : 1)) / static_cast<int>(row.size());
  for (int at = 0; at < std::ssize(row); ++at) {
    const int steps = at * part + random.between(0, part - 1);
    row[at] = input.low + (real ? (steps + 0.5) / 32 : steps);
  }
}

// One row, along the array's last axis.
void draw_row(const InputPlan& input, std::span<double> row, RandomStream& random) {
  const int low = static_cast<int>(input.low);
  const int high = static_cast<int>(input.high);
  const int width = input.type.component_count();
  switch (input.fill) {
    case Fill::Level: std::ranges::fill(row, input.low); return;
    case Fill::Index: draw_indices(row, low, high, random); return;
    case Fill::Mask:
      for (double& value : row) value = random.chance(kShareOfOnes) ? 1 : 0;
      return;
    case Fill::Permutation:
      std::iota(row.begin(), row.end(), 0.0);
      random.shuffle(row);
      if (low < 0) row[random.between(0, static_cast<int>(row.size()) - 1)] = -1;
      return;
    case Fill::Blocks:
      for (int at = 1; at < std::ssize(row); ++at) row[at] = at * input.high / static_cast<double>(row.size() - 1);
      random.shuffle(row);
      return;
    case Fill::Tree:
      for (int at = 0; at < std::ssize(row); ++at) row[at] = random.between(std::max(at - 2, -1), at - 1);
      return;
    case Fill::Cumulative:
      draw_ascending(input, row, random);
      row.back() = 1;
      return;
    case Fill::Offsets:
      for (double& value : row) value = random.between(0, high);
      row.front() = 0;
      row.back() = high;
      std::ranges::sort(row);
      return;
    case Fill::Ascending:
    case Fill::Distinct:
      draw_ascending(input, row, random);
      if (input.fill == Fill::Distinct) random.shuffle(row);
      return;
    default: break;
  }
  for (std::size_t at = 0; at < row.size(); at += width) {
    std::span<double> element = row.subspan(at, width);
    if (input.fill == Fill::Definite) {
      draw_definite(element, input.type.rows(), random);
      continue;
    }
    const std::size_t plain = input.fill == Fill::Unit ? 0 : input.fill == Fill::Pose ? 3 : element.size();
    for (double& value : element.first(plain)) {
      value = !is_float(input.type.scalar()) ? random.between(low, high)
              : input.shape.empty()          ? draw_setting(input.low, input.high, random)
                                             : draw_element(input.low, input.high, random);
    }
    if (plain < element.size()) draw_unit(element.subspan(plain), random);
  }
}

std::vector<double> draw_points(int count, double reach, RandomStream& random) {
  std::vector<double> values(3 * static_cast<std::size_t>(count));
  for (double& value : values) value = draw_element(-reach, reach, random);
  return values;
}

// The faces share no corner, so no query ends in a tie.
SpatialObject draw_mesh(int faces, RandomStream& random) {
  std::vector<double> indices(3 * static_cast<std::size_t>(faces));
  std::iota(indices.begin(), indices.end(), 0.0);
  const std::vector<double> points = draw_points(3 * faces, 2.5, random);
  return make_mesh(points, indices, draw_points(3 * faces, 2, random));
}

SpatialObject draw_boxes(int count, RandomStream& random) {
  std::vector<double> lowers = draw_points(count, 1.5, random);
  std::vector<double> uppers = lowers;
  for (double& value : lowers) value -= 1;
  for (double& value : uppers) value += draw_setting(0.5, 1.5, random);
  return make_bvh(lowers, uppers);
}

// A block of voxels around the origin, wide enough for most positions.
SpatialObject draw_volume(RandomStream& random) {
  std::vector<double> voxels;
  for (int cell = 0; cell < 27; ++cell) {
    for (const int stride : {9, 3, 1}) voxels.push_back(static_cast<int>(cell / stride % 3) - 1);
  }
  return make_volume(voxels, draw_points(9, 1.5, random), 1, 2, {0.25, 0, -0.25});
}

// A grid holds the kernel's own positions, if it has any.
SpatialObject draw_object(const LaunchPlan& plan, const InputPlan& input, const Launch& launch, RandomStream& random) {
  const int count = static_cast<int>(input.high) + 1;
  if (input.fill == Fill::Mesh) return draw_mesh(count, random);
  if (input.fill == Fill::Hierarchy) return draw_boxes(count, random);
  if (input.fill == Fill::Volume) return draw_volume(random);
  const auto own = std::ranges::find_if(plan.inputs, &InputPlan::holds_positions);
  std::vector<double> points =
      own != plan.inputs.end() ? launch.inputs[own - plan.inputs.begin()].values : draw_points(count, 2, random);
  return make_hash_grid(std::move(points), 2, 8);
}

bool may_vary(const Program& program, VariableId variable) {
  const NodeId definition = program.variables[variable].definition;
  return definition == kNone || program.has_variable(definition);
}

// An output starts at zero, unless the kernel reads it or that would hide what an atomic or a constant does.
void plan_output(const Program& program, VariableId array, InputPlan& input) {
  double level = 0;
  // All that touches an output is in one function.
  const Function& writer = *std::ranges::find_if(program.functions | std::views::reverse,
                                                 [&](const Function& each) { return program.reads(each.body, array); });
  for (const Statement& statement : writer.body) {
    bool read = false;
    bool counted = false;
    bool varies = false;
    program.walk(statement.value, [&](NodeId node) {
      const Node& info = program.nodes[node];
      read |= info.variable == array;
      varies |= info.variable != kNone && may_vary(program, info.variable);
      counted |= info.kind == NodeKind::AtomicCall && program.nodes[program.operands(node)[0]].variable == array;
    });
    if (counted) break;
    const bool is_stored = statement.kind == StatementKind::Assign && program.nodes[statement.target].variable == array;
    if (read || (is_stored && !varies)) return;
    if (statement.kind != StatementKind::Atomic || program.nodes[statement.target].variable != array) continue;
    if (statement.atomic == "min") level = 1000;
    if (statement.atomic == "max" && !is_unsigned(input.type.scalar())) level = -1000;
    if (statement.atomic == "and") level = 255;
  }
  input.fill = Fill::Level;
  input.low = level;
}

}  // namespace

Launch LaunchPlan::operator()(RandomStream& random) const {
  Launch launch = {.dim = dim};
  launch.inputs.reserve(inputs.size());
  for (const InputPlan& input : inputs) {
    const std::size_t width = input.type.component_count();
    const std::size_t row = input.shape.empty() ? width : width * input.shape.back();
    std::vector<double> values(std::accumulate(input.shape.begin(), input.shape.end(), width, std::multiplies()));
    for (std::size_t at = 0; at < values.size(); at += row) draw_row(input, std::span(values).subspan(at, row), random);
    launch.inputs.push_back({input.name, input.shape, std::move(values)});
  }
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].fill < Fill::Mesh) continue;
    launch.inputs[index].values = {object_id(launch.objects.size())};
    launch.objects.push_back(draw_object(*this, inputs[index], launch, random));
    if (has_groups) add_groups(launch.objects.back());
  }
  return launch;
}

bool has_small_inputs(const Program& program) {
  constexpr int kMostNumbers = 1024;
  return std::ranges::all_of(program.variables, [](const Variable& info) {
    const auto axes = std::span(info.shape).first(info.rank);
    return axes.empty() ||
           std::accumulate(axes.begin(), axes.end(), info.type.component_count(), std::multiplies()) <= kMostNumbers;
  });
}

LaunchPlan plan_launch(const Program& program, const Names& names, std::span<const VariableId> parameters) {
  const auto finds_root = [](const Node& node) {
    return node.operation && node.operation->name.ends_with("group_root");
  };
  LaunchPlan plan = {.dim = program.dim, .has_groups = std::ranges::any_of(program.nodes, finds_root)};
  plan.inputs.reserve(parameters.size());
  for (const VariableId parameter : parameters) {
    const Variable& info = program.variables[parameter];
    InputPlan input = {.name = names.qualified(program, parameter),
                       .type = info.type,
                       .shape = {info.shape.begin(), info.shape.begin() + info.rank},
                       .fill = info.fill,
                       .low = info.initial.low,
                       .high = info.initial.high,
                       .holds_positions = info.role && info.role->key == "position" && !info.output && info.rank == 1 &&
                                          info.axes[0] == kItemExtent};
    if (info.output) plan_output(program, parameter, input);
    plan.inputs.push_back(std::move(input));
  }
  return plan;
}

}  // namespace kgen::gen
