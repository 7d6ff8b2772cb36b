// The builder's guarantees, shown on idioms written to break them.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "generators/composer/composer.h"
#include "generators/idioms/catalog.h"
#include "generators/text/prose.h"

namespace kgen::gen {
namespace {

Policy permissive_policy(int width) {
  return {.allowed = ~(trait::kFloat16 | trait::kFloat64 | trait::kNdArray), .budget = 5, .width = width};
}

// Why the builder refuses the code in a one-dimensional launch; empty if it accepts it.
std::string fault_of(std::string_view code) {
  const Idiom idiom({.names = "test", .code = code}, Topic::Scalars);
  Policy policy = permissive_policy(3);
  policy.allowed &= ~trait::kIf;  // So that open() writes no guard.
  RandomStream random(1, 0, "test");
  std::string fault;
  const IdiomObserver observer = [&](const Idiom&, std::string_view reason) { fault = reason; };
  Composer composer(policy, domains().front(), random, &observer);
  composer.open();
  policy.allowed |= trait::kIf;
  composer.try_idiom(idiom);
  return fault;
}

constexpr std::string_view kUndefined = "a value may be undefined or overflow";
constexpr std::string_view kOutOfBounds = "an index may be out of bounds";
constexpr std::string_view kOneWay = "a decision always goes one way";
constexpr std::string_view kPointless = "an operation is pointless";

TEST(Builder, RefusesWhatMayBeUndefined) {
  EXPECT_EQ(fault_of("\ny:scalar = 1.0 / $scalar"), kUndefined);
  EXPECT_EQ(fault_of("\ny:scalar = 1.0 / $mass"), "");
  EXPECT_EQ(fault_of("\ny:scalar = 0.0\nif $scalar > 0.5:\n    y = 1.0 / $scalar"), "");
  EXPECT_EQ(fault_of("\ny:scalar = wp.sqrt($scalar + 1.5)"), kUndefined);
  EXPECT_EQ(fault_of("\ny:scalar = wp.sqrt($scalar * $scalar + 1.5)"), "");
  EXPECT_EQ(fault_of("\nn:integer = $integer * 100000000"), kUndefined);
  EXPECT_EQ(fault_of("\nn:integer = 1 << $integer"), kUndefined);
  EXPECT_EQ(fault_of("\nn:integer = 100 // $integer"), kUndefined);
  EXPECT_EQ(fault_of("\nn:integer = ($integer - 5) % 3"), kUndefined);  // Warp and Python disagree below zero.
  EXPECT_EQ(fault_of("\nb:byte = wp.uint8($scalar * 100.0)"), kUndefined);
  EXPECT_EQ(fault_of("\nb:byte = wp.uint8($intensity * 255.0)"), "");
}

TEST(Builder, FollowsValuesThroughLoops) {
  EXPECT_EQ(fault_of("\nn:integer = $integer\nfor k in range(4):\n    n *= 10"), "");
  EXPECT_EQ(fault_of("\nn:integer = $integer\nfor k in range(9):\n    n *= 10"), kUndefined);
  EXPECT_EQ(fault_of("\nn:integer = $integer\nwhile n > 0:\n    n += 1"), "a loop may not end");
  EXPECT_EQ(fault_of("\nn:integer = $integer\nwhile n > 0:\n    n >>= 1"), "");
}

TEST(Builder, KeepsIndicesInBounds) {
  EXPECT_EQ(fault_of("\ny:scalar = &mass[$i + 1]"), kOutOfBounds);
  EXPECT_EQ(fault_of("\ny:scalar = &mass[wp.min($i + 1, #i - 1)]"), "");
  EXPECT_EQ(fault_of("\ny:scalar = &mass[$parent]"), kOutOfBounds);
  EXPECT_EQ(fault_of("\nif $parent < 0:\n    return\ny:scalar = &mass[$parent]"), "");
  EXPECT_EQ(fault_of("\ny:scalar = $vector[3]"), "a component may be out of bounds");
}

TEST(Builder, RefusesRaces) {
  EXPECT_EQ(fault_of("\n@mass[0] = $scalar"), "threads may race");
  EXPECT_EQ(fault_of("\n@mass[$body] = $scalar"), "threads may race");
  EXPECT_EQ(fault_of("\n@mass[$i * 2 + 2] = $scalar"), "threads may race");
  EXPECT_EQ(fault_of("\n@mass[$i * 2 + 1] = $scalar"), "");
  EXPECT_EQ(fault_of("\nwp.atomic_add(@mass[$body], $scalar)"), "");
}

TEST(Builder, RefusesWhatNoPersonWouldWrite) {
  EXPECT_EQ(fault_of("\ny:scalar = $scalar - $scalar"), kPointless);
  EXPECT_EQ(fault_of("\nt = $scalar + $scalar2\ny:scalar = t - $scalar"), kPointless);
  EXPECT_EQ(fault_of("\nif $mass > 0.0:\n    return"), kOneWay);
  EXPECT_EQ(fault_of("\ny:scalar = wp.abs($mass)"), kOneWay);
  EXPECT_EQ(fault_of("\nif $scalar > 0.0:\n    if $scalar > -1.0:\n        return"), kOneWay);
  EXPECT_EQ(fault_of("\nt = $scalar * 2.0\ny:scalar = $scalar2 * 2.0"), "a local is never read");
  EXPECT_EQ(fault_of("\ny:scalar = $scalar + $integer"), "no overload takes these types");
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

TEST(Catalog, EveryIdiomCanBeBuilt) {
  for (const Idiom& idiom : catalog()) {
    const bool grid = idiom.rank > 1;
    const Domain& domain = *std::ranges::find(domains(), grid ? 3 : 1, &Domain::largest_rank);
    bool built = false;
    std::string fault;
    const IdiomObserver observer = [&](const Idiom& tried, std::string_view reason) {
      if (&tried != &idiom) return;
      built |= reason.empty();
      fault = reason;
    };
    for (int seed = 0; seed < 300 && !built; ++seed) {
      Policy policy = permissive_policy(idiom.width == 0 ? 3 : idiom.width);
      policy.allowed |= trait::kNdArray | idiom.needs;
      if (idiom.topic == Topic::Bounds && !(idiom.needs & trait::kEarlyReturn)) policy.allowed &= ~trait::kEarlyReturn;
      RandomStream random(seed, 0, "test");
      Composer composer(policy, domain, random, &observer);
      if (idiom.rank != 0 && idiom.rank != composer.builder.program.rank) continue;
      composer.open();
      composer.try_idiom(idiom);
    }
    EXPECT_TRUE(built) << idiom.names << ": " << fault;
  }
}

TEST(Prose, ConjugatesAndNamesTheSubject) {
  EXPECT_EQ(third_person("apply the drag"), "applies the drag");
  EXPECT_EQ(third_person("push back"), "pushes back");
  EXPECT_EQ(third_person("mix in a tile"), "mixes in a tile");
  EXPECT_EQ(third_person("delay it"), "delays it");
  const Domain& domain = domains().front();
  EXPECT_EQ(wording({"clamp the value", &find_role("pressure")}, domain), "clamp the pressure");
  EXPECT_EQ(wording({"total the values of each %", &find_role("pressure")}, domain),
            "total the values of each element");
}

}  // namespace
}  // namespace kgen::gen
