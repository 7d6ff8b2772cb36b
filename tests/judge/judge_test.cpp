#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "judge/draw/fresh_inputs.h"
#include "judge/tolerance.h"

namespace kgen::eval {
namespace {

// One array of scalars, which the launch fills.
bool accepts(Scalar scalar, std::vector<double> right, std::vector<double> given, double spread = 0) {
  const int count = static_cast<int>(right.size());
  const eval::Test test{{{count}, {{"y", {count}, std::vector(count, 0.0)}}},
                        {{"y", {count}, std::move(right)}},
                        {{"y", {}, std::vector(count, spread)}}};
  return !find_wrong_value(run::lay_out({"k", {{"y", Type::array(scalar)}}}), test, {{"y", {count}, std::move(given)}});
}

TEST(Tolerance, FollowsTheTypeAtEveryScale) {
  RandomStream random(3, 0, "test");
  for (int trial = 0; trial < 200; ++trial) {
    const double value = std::ldexp(random.uniform(1, 2), random.between(-100, 100));
    const double single = static_cast<float>(value);
    EXPECT_TRUE(accepts(Scalar::Float64, {value}, {value * (1 + 0x1p-50)}));
    EXPECT_TRUE(accepts(Scalar::Float32, {single}, {single * (1 + 0x1p-21)}));
    EXPECT_FALSE(accepts(Scalar::Float64, {value}, {single}));
    EXPECT_FALSE(accepts(Scalar::Float32, {single}, {single * 1.0001}));
    EXPECT_FALSE(accepts(Scalar::Float32, {single}, {0}));
  }
}

TEST(Tolerance, WidensOnlyWhereRoundingMovesTheReference) {
  EXPECT_TRUE(accepts(Scalar::Float32, {1e-7}, {0}, 1e-6));
  EXPECT_FALSE(accepts(Scalar::Float32, {1e-7, 1e-7, 1e6}, {0, 1e-7, 1e6}));
  EXPECT_FALSE(accepts(Scalar::Float32, {1}, {std::nan("")}, 1));
  EXPECT_FALSE(accepts(Scalar::Int32, {10'000'000}, {10'000'001}));
}

TEST(FreshInputs, FitTheKernelAndGoBeyondTheExamples) {
  const run::ArgumentLayout layout = run::lay_out({"k",
                                                   {{"x", Type::array(Type::vector(2, Scalar::Float16), 2)},
                                                    {"bytes", Type::array(Scalar::UInt8)},
                                                    {"n", Scalar::Int32}}});
  const Launch model{{2}, {{"x", {2, 1}, {1, 2, 3, 4}}, {"bytes", {2}, {0, 255}}, {"n", {}, {2}}}};
  RandomStream random(7, 0, "test");
  const std::vector<Launch> launches = vary_launches(layout, {&model, 1}, 200, random);
  ASSERT_EQ(launches.size(), 200U);
  std::set<int> threads;
  std::set<double> floats;
  for (const Launch& launch : launches) {
    EXPECT_NE(launch, model);
    threads.insert(launch.dim[0]);
    floats.insert(launch.inputs[0].values.begin(), launch.inputs[0].values.end());
  }
  EXPECT_GT(threads.size(), 5U);
  EXPECT_LT(*floats.begin(), -4);
  EXPECT_GT(*floats.rbegin(), 8);
}

}  // namespace
}  // namespace kgen::eval
