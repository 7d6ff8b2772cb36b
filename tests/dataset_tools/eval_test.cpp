#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <set>

#include "dataset_tools/eval/completions.h"
#include "dataset_tools/eval/fresh_inputs.h"
#include "dataset_tools/eval/scores.h"
#include "dataset_tools/eval/tolerance.h"

namespace kgen::eval {
namespace {

using testing::HasSubstr;

TEST(PassAtK, EqualsTheShareOfAllSubsetsThatHoldACorrectCompletion) {
  for (int n = 1; n <= 8; ++n) {
    for (int c = 0; c <= n; ++c) {
      for (int k = 1; k <= n; ++k) {
        double subsets = 0;
        double passing = 0;
        for (unsigned subset = 0; subset < 1U << n; ++subset) {
          if (std::popcount(subset) != k) continue;
          ++subsets;
          passing += (subset & ((1U << c) - 1)) != 0;
        }
        EXPECT_NEAR(pass_at_k(n, c, k), passing / subsets, 1e-12) << n << " " << c << " " << k;
      }
    }
  }
  EXPECT_NEAR(pass_at_k(100'000, 1, 1000), 0.01, 1e-9);
}

TEST(ParseCompletions, KeepsLineNumbersAndSaysWhatIsWrong) {
  const std::vector<Completion> lines = parse_completions(
      "\xEF\xBB\xBF{\"id\": \"a\", \"completion\": \"x\", \"score\": 1}\r\n"
      "\r\n"
      "{\"id\": 123, \"completion\": [{\"role\": \"assistant\", \"content\": \"y\"}]}\n"
      "{\"id\": \"a\", \"completion\": \"cut\n"
      "{\"id\": \"a\", \"completion\": null}\n"
      "{\"completion\": \"x\"}\n"
      "[1]");
  ASSERT_EQ(lines.size(), 6U);
  EXPECT_THAT(lines[0], testing::FieldsAre(1, "a", "x", ""));
  EXPECT_THAT(lines[1], testing::FieldsAre(3, "0000000000000123", "y", ""));
  EXPECT_THAT(lines[2].problem, HasSubstr("not valid JSON"));
  EXPECT_THAT(lines[3], testing::FieldsAre(5, "a", "", ""));
  EXPECT_THAT(lines[4].problem, HasSubstr("\"id\""));
  EXPECT_THAT(lines[5], testing::FieldsAre(7, "", "", HasSubstr("not an object")));
}

TEST(ParseCompletions, TakesWhatPythonWritesForJson) {
  EXPECT_THAT(
      parse_completions(R"({"id": "a", "completion": "NaN \\ud83d \ud83d\ude00 \ud83d\"", "a": NaN, "b": -Infinity})"),
      testing::ElementsAre(testing::FieldsAre(1, "a", "NaN \\ud83d \U0001F600 \uFFFD\"", "")));
}

TEST(ParseCompletions, TakesAJsonListAndOtherLineEndings) {
  const std::string line = R"({"id": "a", "completion": "x"})";
  for (const std::string& text : {"[\n" + line + ",\n" + line + "\n]\n", line + "\r" + line, line + ",\n" + line}) {
    EXPECT_THAT(parse_completions(text),
                testing::ElementsAre(testing::FieldsAre(1, "a", "x", ""), testing::FieldsAre(2, "a", "x", "")));
  }
  EXPECT_THROW(parse_completions("\xFF\xFE{"), Error);
}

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
