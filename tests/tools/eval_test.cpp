#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "tools/eval/completions.h"
#include "tools/eval/scores.h"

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

}  // namespace
}  // namespace kgen::eval
