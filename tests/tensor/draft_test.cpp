#include "tensor/draft.h"

#include <gmock/gmock.h>

#include "language/diagnostics.h"
#include "support/words.h"
#include "tensor/exam.h"

namespace kgen::tensor {
namespace {

constexpr int kDraws = 1000;

struct Sample {
  std::vector<Draft> drafts;
  std::vector<std::string> refusals;
};

const Sample& sample() {
  static const Sample kSample = [] {
    Sample drawn;
    for (int index = 0; index < kDraws; ++index) {
      try {
        drawn.drafts.push_back(draw_program(7, index, {}, KernelSize::Mixed));
      } catch (const Refusal& refusal) {
        drawn.refusals.emplace_back(refusal.reason());
      }
    }
    return drawn;
  }();
  return kSample;
}

TEST(Draft, FewAreRefusedAndOnlyAsPoorProblems) {
  EXPECT_LT(sample().refusals.size(), kDraws / 50);
  EXPECT_THAT(sample().refusals, testing::Each(testing::AnyOf("ignores_input", "constant_output", "loose_tolerance")));
}

TEST(Draft, DependsOnItsIndexAlone) {
  const Draft again = draw_program(7, 0, {}, KernelSize::Mixed);
  EXPECT_EQ(again.torch_source + again.cuda_source, sample().drafts[0].torch_source + sample().drafts[0].cuda_source);
}

TEST(Draft, TheFusedProgramNeverHasMoreKernels) {
  const auto kernels = [](const std::string& text) {
    int count = 0;
    words::for_each_match(text, "__global__", [&](std::size_t) { ++count; });
    return count;
  };
  for (const Draft& draft : sample().drafts)
    ASSERT_LE(kernels(draft.cuda_source), kernels(draft.cuda_unfused)) << draft.torch_source;
}

class Schedule : public testing::TestWithParam<const char*> {};

TEST_P(Schedule, OccursAndPassesItsExam) {
  const auto found = std::ranges::find_if(
      sample().drafts, [](const Draft& draft) { return std::ranges::count(draft.features, GetParam()) > 0; });
  ASSERT_NE(found, sample().drafts.end());
  static cuda::Runner runner;
  const Marks marks = Exam(found->torch_source, 0).mark(found->cuda_source, runner);
  EXPECT_FALSE(marks.failure) << marks.failure->detail << "\n" << found->cuda_source;
  EXPECT_FALSE(checked_examples(*found, runner).empty());
}

INSTANTIATE_TEST_SUITE_P(Each, Schedule,
                         testing::Values("grid_stride", "vector_loads", "warp_per_row", "shared_memory_tree", "cub",
                                         "online_softmax", "warp_scan", "block_scan", "tiles", "register_tiles",
                                         "transposing_tiles", "atomics", "horizontal_fusion", "float16",
                                         "masked_select", "conv_transpose2d"));

}  // namespace
}  // namespace kgen::tensor
