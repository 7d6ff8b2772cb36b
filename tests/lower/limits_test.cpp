// Hostile sources must be refused, and soon. tests/e2e/test_lowering.py compares the text with Warp's.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "extractor/lower/lower.h"

namespace kgen {
namespace {

std::string_view reason_for(const std::string& source) {
  try {
    lower_source(source, 1, newest_dialect());
    return "accepted";
  } catch (const Refusal& refusal) {
    return refusal.reason();
  }
}

// `first`, then `step` for each level, with {0} for the level and {1} for the one below.
std::string levels(std::string first, std::string_view step, int count) {
  for (int level = 1; level <= count; ++level) first += fmt::format(fmt::runtime(step), level, level - 1);
  return first;
}

const std::string kKernel = "@wp.kernel\ndef k(a: wp.array[int]):\n";

TEST(Limits, ASourceNeedsAKernel) { EXPECT_EQ(reason_for("X = 1\n"), reason::kNoKernel); }

TEST(Limits, SourceSize) {
  const std::string kernel = kKernel + " pass\n";
  EXPECT_EQ(reason_for(kernel + std::string(kMaxSourceBytes - kernel.size(), '#')), "accepted");
  EXPECT_EQ(reason_for(kernel + std::string(kMaxSourceBytes, '#')), reason::kLimitExceeded);
}

TEST(Limits, NestedUnrolling) {
  std::string source = kKernel;
  for (int depth = 1; depth <= 12; ++depth) source += std::string(depth, ' ') + "for i in range(16):\n";
  EXPECT_EQ(reason_for(source + std::string(13, ' ') + "pass\n"), reason::kLimitExceeded);
}

TEST(Limits, ChainsOfHelpers) {
  const auto chain = [](int count) {
    return levels("@wp.func\ndef f0():\n return 1\n", "@wp.func\ndef f{0}():\n return f{1}()\n", count) + kKernel +
           fmt::format(" a[0] = f{}()\n", count);
  };
  EXPECT_EQ(reason_for(chain(50)), "accepted");
  EXPECT_EQ(reason_for(chain(5000)), reason::kLimitExceeded);
}

TEST(Limits, ThingsThatDoubleAtEachLevel) {
  EXPECT_EQ(reason_for(levels("T0 = 1\n", "T{0} = (T{1}, T{1})\n", 100)), reason::kLimitExceeded);
  EXPECT_EQ(reason_for(levels("S0 = 'a'\n", "S{0} = S{1} + S{1}\n", 100)), reason::kLimitExceeded);
  EXPECT_EQ(reason_for(levels("N0 = 3\n", "N{0} = N{1} * N{1}\n", 100)), reason::kLimitExceeded);
  EXPECT_EQ(reason_for(levels("C0 = int\n", "@wp.struct\nclass C{0}:\n a: C{1}\n b: C{1}\n", 100)),
            reason::kLimitExceeded);
}

TEST(Limits, LineBreaksThatOnlyPythonStringsKnow) {
  EXPECT_EQ(reason_for(kKernel + " a[0] = 1  # \xe2\x80\xa8\n"), reason::kUnsupportedFeature);
}

}  // namespace
}  // namespace kgen
