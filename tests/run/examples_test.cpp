// Kernels written in Warp's language, through the optimiser, as a batch runs them.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "extractor/compile/compiler.h"
#include "extractor/run/runner.h"

namespace kgen {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Draw = std::function<Launch(RandomStream&)>;

RunOutcome run_source(const std::string& source, const Draw& draw) {
  static const Compiler compiler({.llvm_ir = true, .dialect = &oldest_dialect()});
  static Runner runner;
  const Translation translation = translate("@wp.kernel\ndef k" + source, Device::Cpu, oldest_dialect());
  const CompileRequest request{"k", translation.text};
  const Compiled compiled = compiler.compile({&request, 1}).front();
  if (compiled.rejection) return {compiled.rejection};
  return runner.make_examples(compiled.llvm_ir, translation.signature, draw, RandomStream(0, 0, "test"));
}

std::vector<double> numbers(RandomStream& random, int count) {
  std::vector<double> values(count);
  for (double& value : values) value = (2 * random.between(0, 63) + 1) / 64.0;
  return values;
}

const std::string kXy = "(x: wp.array[float], y: wp.array[float]):\n    i = wp.tid()\n";

// One thread for each of the values that x has in turn, which start again when they run out.
Draw in_turn(std::vector<std::vector<double>> xs) {
  return [xs = std::move(xs), next = std::size_t{0}](RandomStream&) mutable {
    const std::vector<double>& x = xs[next++ % xs.size()];
    const int count = static_cast<int>(x.size());
    return Launch{{count}, {{"x", {count}, x}, {"y", {count}, std::vector<double>(count)}}};
  };
}

std::set<double> inputs_of(const RunOutcome& outcome) {
  EXPECT_FALSE(outcome.rejection) << outcome.rejection->detail;
  std::set<double> values;
  for (const Example& example : outcome.examples) {
    values.insert(example.launch.inputs[0].values.begin(), example.launch.inputs[0].values.end());
  }
  return values;
}

TEST(Examples, TakeBothSidesOfABranchInWhateverFormTheOptimiserLeavesIt) {
  for (const char* body : {
           "    if x[i] > 10.0:\n        y[i] = wp.sin(x[i])\n    else:\n        x[i] = 0.0\n",
           "    v = x[i]\n    if v > 10.0:\n        v = v * 3.0\n    y[i] = v\n",
           "    n = int(1)\n    if x[i] > 10.0:\n        n += 1\n    y[i] = float(n) * x[i]\n",
           "    n = int(x[i])\n    if n > 10:\n        n = 10\n    y[i] = float(n)\n",
           "    v = wp.vec4(x[i], 1.0, 2.0, 3.0)\n    if x[i] > 10.0:\n        v = v * x[i]\n    y[i] = wp.length(v)\n",
       }) {
    const RunOutcome outcome = run_source(kXy + body, in_turn({{1.5}, {2.5}, {3.5}, {4.5}, {5.5}, {20.5}, {6.5}}));
    EXPECT_THAT(inputs_of(outcome), ElementsAre(1.5, 20.5)) << body;
  }
}

TEST(Examples, CoverEveryArmOfAnElifChain) {
  const std::string body = R"(    v = x[i]
    if v < 1.0:
        v = v + 1.0
    elif v < 2.0:
        v = v * 2.0
    elif v < 3.0:
        v = v - 7.0
    y[i] = v
)";
  const RunOutcome outcome = run_source(kXy + body, in_turn({{0.5, 3.5}, {0.25, 3.25}, {1.5, 3.5}, {1.5, 2.5}}));
  EXPECT_THAT(inputs_of(outcome), ElementsAre(0.5, 1.5, 2.5, 3.5));
}

TEST(Examples, PassOverLaunchesThatAreUnstableInfiniteOrIdle) {
  const std::string body = "    if x[i] > 0.5:\n        y[i] = wp.floor(x[i]) / wp.floor(x[i] - 7.0)\n";
  const RunOutcome outcome = run_source(kXy + body, in_turn({{2.0}, {7.5}, {0.25}, {1.5}, {3.0}, {2.5}}));
  EXPECT_THAT(inputs_of(outcome), ElementsAre(1.5, 2.5));
}

TEST(Examples, ComeFromMoreLaunchesWhenTheFirstAreIdle) {
  std::vector<std::vector<double>> xs(20, {-1.0});
  xs.insert(xs.end(), {{1.5}, {2.5}});
  EXPECT_THAT(inputs_of(run_source(kXy + "    if x[i] > 0.0:\n        y[i] = x[i]\n", in_turn(xs))),
              ElementsAre(1.5, 2.5));
}

TEST(Examples, AllowFloatAtomicsToRoundDifferentlyInReverse) {
  const RunOutcome outcome = run_source(kXy + "    wp.atomic_add(y, 0, wp.sqrt(x[i]))\n", [](RandomStream& random) {
    return Launch{{50}, {{"x", {50}, numbers(random, 50)}, {"y", {1}, {0}}}};
  });
  ASSERT_EQ(outcome.examples.size(), 2U);
  double sum = 0;
  for (const double value : outcome.examples[0].launch.inputs[0].values) sum += std::sqrt(value);
  EXPECT_THAT(outcome.examples[0].outputs.at(0).values, ElementsAre(testing::DoubleNear(sum, 1e-4)));
}

TEST(Examples, CountAnIndexAsAnInputThatMatters) {
  const std::string source = "(at: wp.array[int], y: wp.array[int]):\n    wp.atomic_add(y, at[wp.tid()], 1)\n";
  const RunOutcome outcome = run_source(source, [](RandomStream& random) {
    return Launch{{1}, {{"at", {1}, {1.0 * random.between(0, 3)}}, {"y", {4}, {0, 0, 0, 0}}}};
  });
  EXPECT_EQ(outcome.examples.size(), 2U);
}

TEST(Rejections, NameAnIndexPastTheEndOfARowInsideTheArray) {
  const auto draw = [](RandomStream& random) {
    return Launch{{2}, {{"m", {3, 3}, numbers(random, 9)}, {"y", {2}, numbers(random, 2)}}};
  };
  const std::string head = "(m: wp.array2d[float], y: wp.array[float]):\n    i = wp.tid()\n";
  EXPECT_FALSE(run_source(head + "    y[i] = m[i, 2] + m[i, -1]\n", draw).rejection);
  const Rejection read = run_source(head + "    y[i] = m[i, 3]\n", draw).rejection.value();
  EXPECT_EQ(read.reason, "out_of_bounds");
  EXPECT_THAT(read.detail, HasSubstr("reads outside a row"));
  EXPECT_EQ(run_source(head + "    m[i, 3] = y[i]\n", draw).rejection.value().detail, "it writes outside a row of 'm'");
}

TEST(Rejections, NameAnIntegerThatADoubleCannotHold) {
  const std::string source = "(x: wp.array[wp.int64]):\n    x[0] = x[0] + wp.int64(2)\n";
  const auto below = [](double limit) {
    return [=](RandomStream& random) { return Launch{{1}, {{"x", {1}, {limit - random.between(0, 1)}}}}; };
  };
  EXPECT_FALSE(run_source(source, below(0x1p53 - 2)).rejection);
  EXPECT_EQ(run_source(source, below(0x1p53)).rejection.value().reason, "not_exact");
}

// One nudge and its mirror image could find only one of these two.
TEST(Rejections, FindABranchThatOnlySomeNudgesFlip) {
  const auto draw = [](RandomStream& random) {
    return Launch{{1}, {{"x", {3}, {1.5, 1.5, random.between(1, 9) * 1.0}}, {"y", {1}, {0}}}};
  };
  for (const std::string test : {"x[0] > 1.5 and x[1] > 1.5", "x[0] > 1.5 and x[1] < 1.5"}) {
    const std::string source =
        "(x: wp.array[float], y: wp.array[float]):\n    y[0] = -x[2] if " + test + " else x[2]\n";
    EXPECT_EQ(run_source(source, draw).rejection.value().reason, "unstable") << test;
  }
}

TEST(Rejections, SpareFloat16ItsLastBitButNotCancellation) {
  const std::string head = "(h: wp.array[wp.float16], y: wp.array[float]):\n";
  const auto draw = [](RandomStream& random) {
    const double value = 1000 + random.between(0, 20);
    return Launch{{1}, {{"h", {1}, {value}}, {"y", {1}, {0}}}};
  };
  EXPECT_FALSE(run_source(head + "    y[0] = float(h[0]) * 3.0\n", draw).rejection);
  EXPECT_EQ(run_source(head + "    y[0] = float(h[0]) - 999.0\n", draw).rejection.value().reason, "unstable");
}

}  // namespace
}  // namespace kgen
