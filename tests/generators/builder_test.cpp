// The builder's guarantees, shown on jobs written to break them.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "generators/engine/planner.h"
#include "generators/text/prose.h"

namespace kgen::gen {
namespace {

// Why the builder refuses the lines in a one-dimensional launch; empty if it accepts them.
// They may read `x`, `y`, `m`, `n`, `v`, `body` and `parent`.
std::string fault_of(std::string_view lines) {
  std::string text =
      "subject item=item index=i size=n struct=Params\n"
      "x = &x:scalar[$i]\ny = &y:scalar[$i]\nm = &mass[$i]\nn = &n:integer[$i]\nv = &v:vector[$i]\n"
      "body = &body[$i]\nparent = &parent[$i]\njob test:";
  for (const char c : "\n" + std::string(lines)) text.append(c == '\n' ? "\n    " : std::string(1, c));
  const Subject subject(text += '\n', &common_subject());
  RandomStream random(1, 0, "test");
  Policy policy = {
      .weights = Weights(random), .allowed = ~(trait::kFloat16 | trait::kFloat64 | trait::kNdArray), .budget = 5};
  Weights& weights = policy.weights;
  weights.guard = weights.further_guard = weights.bounds_check = weights.indirection = weights.layout =
      weights.single_item = weights.setting_in_array = 0;
  std::string fault;
  const RuleObserver observer = [&](const Rule&, std::string_view reason) { fault = reason; };
  const Purpose purpose = {&subject, &subject.jobs.front()};
  Draft draft(policy, subject.domain, random);
  Planner(draft, purpose, &observer).write();
  return fault;
}

constexpr std::string_view kUndefined = "a value may be undefined or overflow";
constexpr std::string_view kOutOfBounds = "an index may be out of bounds";
constexpr std::string_view kOneWay = "a decision always goes one way";
constexpr std::string_view kPointless = "an operation is pointless";

TEST(Builder, RefusesWhatMayBeUndefined) {
  EXPECT_EQ(fault_of("r = 1.0 / x"), kUndefined);
  EXPECT_EQ(fault_of("r = 1.0 / m"), "");
  EXPECT_EQ(fault_of("r = 0.0\nif x > 0.5:\n    r = 1.0 / x"), "");
  EXPECT_EQ(fault_of("r = wp.sqrt(x + 1.5)"), kUndefined);
  EXPECT_EQ(fault_of("r = wp.sqrt(x * x + 1.5)"), "");
  EXPECT_EQ(fault_of("r = n * 100000000"), kUndefined);
  EXPECT_EQ(fault_of("r = 1 << n"), kUndefined);
  EXPECT_EQ(fault_of("r = 100 // n"), kUndefined);
  EXPECT_EQ(fault_of("r = (n - 5) % 3"), kUndefined);  // Warp and Python disagree below zero.
  EXPECT_EQ(fault_of("r = wp.uint8(x * 100.0)"), kUndefined);
  EXPECT_EQ(fault_of("r = wp.uint8(&intensity[$i] * 255.0)"), "");
}

TEST(Builder, FollowsValuesThroughLoops) {
  EXPECT_EQ(fault_of("r = int(n)\nfor k in range(4):\n    r *= 10"), "");
  EXPECT_EQ(fault_of("r = int(n)\nfor k in range(9):\n    r *= 10"), kUndefined);
  EXPECT_EQ(fault_of("r = int(n)\nwhile r > 0:\n    r += 1"), "a loop may not end");
  EXPECT_EQ(fault_of("r = int(n)\nwhile r > 0:\n    r >>= 1"), "");
}

TEST(Builder, KeepsIndicesInBounds) {
  EXPECT_EQ(fault_of("r = m + &mass[$i + 1]"), kOutOfBounds);
  EXPECT_EQ(fault_of("r = m + &mass[wp.min($i + 1, #i - 1)]"), "");
  EXPECT_EQ(fault_of("r = &mass[parent]"), kOutOfBounds);
  EXPECT_EQ(fault_of("if parent < 0:\n    return\nr = &mass[parent]"), "");
  EXPECT_EQ(fault_of("r = v[3]"), "a component may be out of bounds");
}

TEST(Builder, RefusesRaces) {
  EXPECT_EQ(fault_of("@mass[0] = x"), "threads may race");
  EXPECT_EQ(fault_of("@mass[body] = x"), "threads may race");
  EXPECT_EQ(fault_of("@mass[$i * 2 + 2] = x"), "threads may race");
  EXPECT_EQ(fault_of("@mass[$i * 2 + 1] = x"), "");
  EXPECT_EQ(fault_of("wp.atomic_add(@mass[body], x)"), "");
}

TEST(Builder, RefusesWhatNoPersonWouldWrite) {
  EXPECT_EQ(fault_of("r = x - x"), kPointless);
  EXPECT_EQ(fault_of("t = x + y\nr = t - x"), kPointless);
  EXPECT_EQ(fault_of("r = x if y > 0.0 else x"), kPointless);
  EXPECT_EQ(fault_of("r = n // 1"), kPointless);
  EXPECT_EQ(fault_of("if m > 0.0:\n    return"), kOneWay);
  EXPECT_EQ(fault_of("r = wp.abs(m)"), kOneWay);
  EXPECT_EQ(fault_of("if wp.exp(-x * x) > 1.5:\n    return"), kOneWay);
  EXPECT_EQ(fault_of("if x > 0.0:\n    if x > -1.0:\n        return"), kOneWay);
  EXPECT_EQ(fault_of("r = x + n"), "no overload takes these types");
}

// Each rule's bounds must hold the true result, here taken from libm, for all operands within theirs.
TEST(Operations, BoundsHoldForRandomOperands) {
  using Binary = std::function<double(double, double)>;
  const auto unary = [](double (*function)(double)) { return [=](double x, double) { return function(x); }; };
  const std::map<std::string_view, std::pair<std::size_t, Binary>> functions = {
      {"+", {2, std::plus()}},
      {"-", {2, std::minus()}},
      {"*", {2, std::multiplies()}},
      {"/", {2, std::divides()}},
      {"abs", {1, unary(std::fabs)}},
      {"sqrt", {1, unary(std::sqrt)}},
      {"exp", {1, unary(std::exp)}},
      {"log", {1, unary(std::log)}},
      {"log2", {1, unary(std::log2)}},
      {"tan", {1, unary(std::tan)}},
      {"tanh", {1, unary(std::tanh)}},
      {"atan", {1, unary(std::atan)}},
      {"floor", {1, unary(std::floor)}},
      {"ceil", {1, unary(std::ceil)}},
      {"round", {1, unary(std::round)}},
      {"pow", {2, [](double x, double y) { return std::pow(x, y); }}},
      {"min", {2, [](double x, double y) { return std::min(x, y); }}},
      {"max", {2, [](double x, double y) { return std::max(x, y); }}},
  };
  RandomStream random(1, 0, "test");
  const Type real = Scalar::Float32;
  for (const auto& [name, entry] : functions) {
    const Operation* operation = find_operator(name) ? find_operator(name) : find_function(name);
    int defined = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      const double scale = random.pick({0.1, 1.0, 10.0});
      std::array<Estimate, 2> operands;
      std::array<double, 2> values = {};
      for (const int side : {0, 1}) {
        const double low = random.uniform(-scale, 2 * scale);
        operands[side] = Estimate::between(low, low + random.uniform(0, scale));
        values[side] = random.pick({low, operands[side].high, random.uniform(low, operands[side].high)});
      }
      Application call = {.operands = std::span(operands).first(entry.first), .first_type = real, .last_type = real};
      const Estimate result = operation->rule(call);
      if (!result.is_set()) continue;
      ++defined;
      const double truth = entry.second(values[0], values[1]);
      const double slack = 1e-9 * (1 + std::abs(truth));
      ASSERT_TRUE(truth >= result.low - slack && truth <= result.high + slack)
          << name << ' ' << values[0] << ' ' << values[1];
    }
    EXPECT_GT(defined, 200) << name;
  }
}

TEST(Prose, FillsInTheQuantityAndTheItem) {
  EXPECT_EQ(filled_in("sum the WHAT over all ITEMs", "mass", {.noun = "body"}), "sum the mass over all bodies");
  EXPECT_EQ(filled_in("ITEM_WHAT", "normal", {.noun = "vertex"}), "vertex_normal");
  EXPECT_EQ(plural("vertex"), "vertices");
  EXPECT_EQ(plural("key"), "keys");
  EXPECT_EQ(plural("flux"), "fluxes");
}

}  // namespace
}  // namespace kgen::gen
