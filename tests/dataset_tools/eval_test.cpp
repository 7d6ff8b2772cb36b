#include <gmock/gmock.h>

#include <bit>
#include <set>

#include "dataset_tools/eval/completions.h"
#include "dataset_tools/eval/fresh_inputs.h"
#include "dataset_tools/eval/scores.h"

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

TEST(ExtractCode, FindsTheCodeInTheFormsThatModelsAnswerIn) {
  for (const char* answer : {
           "void f()\n{}",
           "\xEF\xBB\xBF\r\n void f()\r\n{}\r\n\r\n",
           "```cpp\nvoid f()\n{}\n```",
           "Here is `void f()`:\r\n\r\n```\r\nvoid f()\r\n{}\r\n```\r\nIt calls void f.",
           "~~~c++\nvoid f()\n{}\n~~~\n",
           "```cpp\nvoid f()\n{}",
           "```cpp\nvoid f()\n{}```",
           "void f()\n{}\n```\nThat is all.",
           "```python\nsource\n```\nbecomes\n```cpp\nvoid f()\n{}\n```\nand prints\n```\n1\n```",
           "<think>\n```\nvoid f(int)\n```\n</think>\nvoid f()\n{}",
       }) {
    EXPECT_EQ(extract_code(answer, "void f"), "void f()\n{}") << answer;
  }
  EXPECT_EQ(extract_code("```\n```", "void f"), "");
  EXPECT_EQ(extract_code("", "void f"), "");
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
  EXPECT_THAT(lines[3].problem, HasSubstr("\"completion\""));
  EXPECT_THAT(lines[4].problem, HasSubstr("\"id\""));
  EXPECT_THAT(lines[5], testing::FieldsAre(7, "", "", HasSubstr("not an object")));
}

TEST(ParseCompletions, TakesAJsonListAndOtherLineEndings) {
  const std::string line = R"({"id": "a", "completion": "x"})";
  for (const std::string& text : {"[\n" + line + ",\n" + line + "\n]\n", line + "\r" + line, line + ",\n" + line}) {
    EXPECT_THAT(parse_completions(text),
                testing::ElementsAre(testing::FieldsAre(1, "a", "x", ""), testing::FieldsAre(2, "a", "x", "")));
  }
  EXPECT_THROW(parse_completions("\xFF\xFE{"), Error);
}

TEST(StructHashes, AreFilledInOnlyForTheRecordsOwnStructs) {
  EXPECT_EQ(with_struct_hashes("Body a; Body_00000000 b; Body_12 c; wp::Body d; a.Body; Other_00000000 e; MyBody f;",
                               "struct Body_1234abcd\n{};\nstruct wp_args_k {};"),
            "Body_1234abcd a; Body_1234abcd b; Body_12 c; wp::Body d; a.Body; Other_00000000 e; MyBody f;");
}

TEST(FreshInputs, FitTheKernelAndGoBeyondTheExamples) {
  const run::Layout layout = run::lay_out({"k",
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
