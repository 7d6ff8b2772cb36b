// Seeded random numbers and gradient noise, which must draw the same bits in the same order as Warp does.
// A recipe that advances the state returns the new one last.

#include <numbers>

#include "extractor/mlir/builtins/library.h"

namespace kgen::mlir {
namespace {

constexpr Ty kWord{Scalar::UInt32};
constexpr Ty kFloat{Scalar::Float32};
constexpr double kTurn = 2 * std::numbers::pi;

// One step of a 32-bit linear congruential generator, through PCG's RXS-M-XS permutation.
Value pcg_hash(Value input) {
  const Value state = (input * 747796405.0 + 2891336453.0).suggest("state");
  const Value word = ((state >> ((state >> 28.0) + 4.0) ^ state) * 277803737.0).suggest("word");
  return (word >> 22.0) ^ word;
}

Value hash(Value input) { return call("pcg_hash", {convert(input, kWord)}); }

Values draw_integer(Arguments a, Scalar scalar) {
  const Value state = hash(a[0]);
  if (a.size() == 1) return {convert(state, {scalar}), state};
  const Value low = convert(a[1], kWord);
  return {convert(state % (convert(a[2], kWord) - low) + low, {scalar}), state};
}

// The top 24 bits, as a fraction.
Values draw_fraction(Arguments a) {
  const Value state = hash(a[0]).suggest("next");
  return {convert(state >> 8.0, kFloat) * 0x1p-24, state};
}

class Stream {
 public:
  explicit Stream(Value state) : state_(state) {}

  Value fraction() {
    const Values drawn = call_all("rand_uniform", {state_});
    state_ = drawn[1].suggest("state");
    return drawn[0];
  }
  Value angle() { return (fraction() * kTurn).suggest("angle"); }
  Values finish(Value result) const { return {result, state_}; }

  Value point_in_cube(int dimensions) {
    Values coordinates;
    for (int axis = 0; axis < dimensions; ++axis) coordinates.push_back(fraction());
    return assemble(coordinates) - 0.5;
  }

  Value point_on_circle() {
    const Value turn = angle();
    return assemble({math("math.cos", {turn}), math("math.sin", {turn})});
  }

  // `height` is 2 for a sphere, and 1 for its upper half.
  Value point_on_sphere(double height) {
    const Value polar = math("math.acos", {1.0 - fraction() * height}).suggest("polar");
    const Value circle = point_on_circle();
    const Value ring = circle * math("math.sin", {polar});
    return assemble({component(ring, 0), component(ring, 1), math("math.cos", {polar})});
  }

  Value point_in_ball(double height) {
    const Value direction = point_on_sphere(height).suggest("direction");
    return direction * math("math.cbrt", {fraction()}).suggest("radius");
  }

  Value point_in_disk() {
    const Value radius = math("math.sqrt", {fraction()}).suggest("radius");
    return point_on_circle() * radius;
  }

  Value point_in_triangle() {
    const Value root = math("math.sqrt", {fraction()});
    return assemble({1.0 - root, fraction() * root});
  }

  // Box and Muller's method. The small offset keeps the logarithm finite.
  Value normal() {
    const Value radius = math("math.sqrt", {math("math.log", {fraction() + 5.96e-8}) * -2.0}).suggest("radius");
    return radius * math("math.cos", {angle()});
  }

  Value uniform(Arguments bounds) {
    const Value drawn = fraction();
    return bounds.empty() ? drawn : (bounds[1] - bounds[0]) * drawn + bounds[0];
  }

 private:
  Value state_;
};

// What one corner of the lattice adds: its pseudo-random gradient, along the offset from it.
Value noise_corner(Value seed, Value corner, Value offset) {
  constexpr double kPrimes[] = {73856093, 19349663, 53471161, 10000019};
  const Values coordinates = components(convert(corner, kWord));
  const int last = static_cast<int>(coordinates.size()) - 1;
  Value key = coordinates[last] * kPrimes[last] + seed;
  for (int axis = 0; axis < last; ++axis) key = key ^ coordinates[axis] * kPrimes[axis];
  Stream stream(key.suggest("key"));
  if (last == 0) return offset * (stream.fraction() * 2.0 - 1.0);
  return sum(offset * call("normalize", {stream.point_in_cube(last + 1)}).suggest("gradient"));
}

// Perlin's noise, in as many dimensions as the point has.
Value noise(Value seed, Value point) {
  Values floors = components(point);
  for (Value& coordinate : floors) coordinate = math("math.floor", {coordinate});
  const Value origin = assemble(point.type, floors).suggest("origin");
  const Value t = (point - origin).suggest("t");
  const Value cell = convert(origin, {Scalar::Int32}).suggest("cell");
  const Value cube = t * t * t;
  const Value fade = (cube * (t * (t * 6.0 - 15.0) + 10.0)).suggest("fade");
  const int dimensions = point.type.count();
  Values blended;
  for (int corner = 0; corner < 1 << dimensions; ++corner) {
    std::vector<Number> step(dimensions);
    for (int axis = 0; axis < dimensions; ++axis) step[axis] = corner >> axis & 1;
    Builder& builder = *seed.builder;
    blended.push_back(call("noise_corner", {seed, corner == 0 ? cell : cell + builder.constants(cell.type, step),
                                            corner == 0 ? t : t - builder.constants(t.type, step)}));
  }
  for (int axis = 0; axis < dimensions; ++axis) {
    const Value weight = component(fade, axis);
    for (std::size_t pair = 0; pair < blended.size() / 2; ++pair) {
      blended[pair] = (blended[2 * pair + 1] - blended[2 * pair]) * weight + blended[2 * pair];
    }
    blended.resize(blended.size() / 2);
  }
  return blended[0];
}

#define KGEN_DRAW(...)                        \
  [](Arguments a) {                           \
    Stream stream(a[0]);                      \
    return stream.finish(stream.__VA_ARGS__); \
  }

constexpr Recipe kRandomRecipes[] = {
    {"pcg_hash", KGEN_RECIPE(pcg_hash(a[0])), "input"},
    {"rand_uniform", draw_fraction, "state"},
    {"rand_init", KGEN_RECIPE(hash(a.size() == 1 ? a[0] : convert(a[0], kWord) + hash(a[1]))), "seed offset"},
    {"randi", [](Arguments a) { return draw_integer(a, Scalar::Int32); }, "state low high", 0},
    {"randu", [](Arguments a) { return draw_integer(a, Scalar::UInt32); }, "state low high", 0},
    {"randf", KGEN_DRAW(uniform(a.subspan(1))), {}, 0},
    {"randn", KGEN_DRAW(normal()), "state", 0},
    {"sample_triangle", KGEN_DRAW(point_in_triangle()), "state", 0},
    {"sample_unit_ring", KGEN_DRAW(point_on_circle()), "state", 0},
    {"sample_unit_disk", KGEN_DRAW(point_in_disk()), "state", 0},
    {"sample_unit_square", KGEN_DRAW(point_in_cube(2)), "state", 0},
    {"sample_unit_cube", KGEN_DRAW(point_in_cube(3)), "state", 0},
    {"sample_unit_sphere_surface", KGEN_DRAW(point_on_sphere(2)), "state", 0},
    {"sample_unit_sphere", KGEN_DRAW(point_in_ball(2)), "state", 0},
    {"sample_unit_hemisphere_surface", KGEN_DRAW(point_on_sphere(1)), "state", 0},
    {"sample_unit_hemisphere", KGEN_DRAW(point_in_ball(1)), "state", 0},
    {"noise_corner", KGEN_RECIPE(noise_corner(a[0], a[1], a[2])), "seed corner offset"},
    {"noise", KGEN_RECIPE(noise(a[0], a[1])), "seed point"},
};

}  // namespace

std::span<const Recipe> random_recipes() { return kRandomRecipes; }

}  // namespace kgen::mlir
