// Values worked out from PyTorch's definitions. scripts/checks/torch_oracle.py compares with PyTorch itself.
#include <gmock/gmock.h>

#include <cmath>
#include <regex>

#include "tensor/check/test_case.h"
#include "tensor/exam.h"
#include "tensor/read/read.h"
#include "tests/tensor/modules.h"

namespace kgen::tensor {
namespace {

using Numbers = std::vector<double>;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Array> outputs_of(const std::string& module, const Sizes& given, const std::vector<Numbers>& values) {
  const Program program = read_program(module);
  const Sizes sizes = program.graph.with_derived(given);
  std::vector<Array> inputs;
  inputs.reserve(values.size());
  for (const Numbers& input : values)
    inputs.push_back(
        {shape_at(program.graph[program.inputs[inputs.size()].node].shape, sizes), input, Numbers(input.size())});
  return test_case_of(program, sizes, inputs).outputs;
}

Numbers on_a_row(const std::string& expression, const Numbers& row) {
  return outputs_of(module_of({"x: float32[1, 1, n]"}, {"return " + expression}), {{"n", row.size()}}, {row})[0].values;
}

std::string refusal_of(const std::string& module) {
  try {
    const Exam exam(module, 0);
  } catch (const Refusal& refusal) {
    return fmt::format("line {}: {}", refusal.location().line, refusal.what());
  }
  return "none";
}

TEST(Evaluate, Windows) {
  const auto convolved = [](const std::string& call) {
    const std::string module = module_of({"x: float32[1, 1, n]", "w: float32[1, 1, 2]"}, {"return " + call});
    return outputs_of(module, {{"n", 3}}, {{1, 2, 3}, {10, 1}})[0].values;
  };
  EXPECT_THAT(convolved("F.conv1d(x, w, padding=1)"), ElementsAre(1, 12, 23, 30));
  EXPECT_THAT(convolved("F.conv1d(x, w, dilation=2)"), ElementsAre(13));
  EXPECT_THAT(convolved("F.conv_transpose1d(x, w, stride=2, output_padding=1)"), ElementsAre(10, 1, 20, 2, 30, 3, 0));
  EXPECT_THAT(on_a_row("F.max_pool1d(x, 3, stride=2, padding=1)", {-5, -6, -3, -4}), ElementsAre(-5, -3));
  EXPECT_THAT(on_a_row("F.avg_pool1d(x, 3, stride=2, padding=1)", {3, 6, 9, 0}), ElementsAre(3, 5));
}

TEST(Evaluate, Layout) {
  EXPECT_THAT(on_a_row("F.pad(x, (2, 1), mode=\"reflect\")", {1, 2, 3}), ElementsAre(3, 2, 1, 2, 3, 2));
  EXPECT_THAT(on_a_row("torch.roll(x, 1, dims=-1)", {1, 2, 3}), ElementsAre(3, 1, 2));
  EXPECT_THAT(on_a_row("torch.cat([x[..., 1::2], x.flip(-1)], dim=-1)", {1, 2, 3}), ElementsAre(2, 3, 2, 1));
}

TEST(Evaluate, Folds) {
  EXPECT_THAT(on_a_row("x.argmax(dim=-1)", {1, 4, 4}), ElementsAre(1));
  EXPECT_THAT(on_a_row("x.var(dim=-1)", {1, 2, 6}), ElementsAre(7));
  EXPECT_THAT(on_a_row("x.cummin(dim=-1).values.cumprod(dim=-1)", {3, 5, 2}), ElementsAre(3, 9, 18));
  EXPECT_THAT(on_a_row("x.softmax(dim=-1)", {1000, 1000 + std::log(3)}),
              ElementsAre(DoubleNear(0.25, 1e-9), DoubleNear(0.75, 1e-9)));
}

TEST(Evaluate, AFilterIsPaddedAndCounted) {
  const std::string module =
      module_of({"x: float32[n]"}, {"kept = x[x > 0]", "count = (x > 0).sum()",
                                    "padded = F.pad(kept, (0, x.numel() - kept.numel()))", "return padded, count"});
  const std::vector<Array> outputs = outputs_of(module, {{"n", 4}}, {{-1, 5, 0, 2}});
  EXPECT_THAT(outputs[0].values, ElementsAre(5, 2, 0, 0));
  EXPECT_THAT(outputs[1].values, ElementsAre(2));
}

TEST(Evaluate, RoundingLeavesOnlyCloseCallsOpen) {
  const std::string module = module_of({"x: float32[n]"}, {"return (x / 3 * 3 >= 1).long()"});
  const Numbers tolerances = outputs_of(module, {{"n", 3}}, {{0.5, 1, 2}})[0].errors;
  EXPECT_THAT(tolerances, ElementsAre(0, 1, 0));
}

TEST(Read, LeastSizesFollowFromTheOperators) {
  const std::string module =
      module_of({"x: float32[b, c, n]", "w: float32[o, c, 3]"}, {"return F.max_pool1d(F.conv1d(x, w, dilation=2), 2)"});
  EXPECT_EQ(read_program(module).least_sizes(), (Sizes{{"b", 1}, {"c", 1}, {"n", 6}, {"o", 1}}));
}

TEST(Read, TakesWindowsLineEnds) {
  const std::string module = module_of({"i: int64[n], from 0 to m - 1", "x: float32[m], positive"}, {"return x[i]"});
  const std::string declaration = interface_of(std::regex_replace(module, std::regex("\n"), "\r\n")).declaration;
  EXPECT_EQ(
      declaration,
      "// out: float32[n]\nextern \"C\" void solve(const long long* i, const float* x, float* out, int n, int m);\n");
}

TEST(Read, RefusesWithTheCauseAndTheLine) {
  const std::vector<std::string> inputs = {"x: float32[n]", "y: float32[m]"};
  EXPECT_THAT(refusal_of(module_of(inputs, {"return torch.sort(x)"})),
              HasSubstr("line 6: kgen does not know the operator `sort`"));
  EXPECT_THAT(refusal_of(module_of(inputs, {"return x + y"})), HasSubstr("n does not match m"));
  EXPECT_THAT(refusal_of(module_of(inputs, {"return x[x > 0] * 2"})), HasSubstr("line 6"));
  EXPECT_THAT(refusal_of(module_of(inputs, {"return x[:y.size(0)]"})), HasSubstr("no least sizes"));
  EXPECT_THAT(refusal_of(module_of({"x: float32[90000, 90000]"}, {"return -x"})), HasSubstr("too many elements"));
}

TEST(PoorProblems, AreRefused) {
  const auto reason_for = [](const std::string& expression) -> std::string {
    RandomStream random(1, 0, "poor");
    try {
      refuse_poor_problem(read_program(module_of({"x: float32[m, n]", "b: float32[m, 1]"}, {"return " + expression})),
                          random);
    } catch (const Refusal& refusal) {
      return std::string(refusal.reason());
    }
    return "none";
  };
  EXPECT_EQ(reason_for("(x * b).softmax(dim=1)"), "none");
  EXPECT_EQ(reason_for("(x + b).softmax(dim=1)"), "ignores_input");
  EXPECT_EQ(reason_for("(x * b).softmax(dim=1).sum(dim=1)"), "constant_output");
  EXPECT_EQ(reason_for("(x + 1e6) * b - 1e6 * b"), "loose_tolerance");
}

}  // namespace
}  // namespace kgen::tensor
