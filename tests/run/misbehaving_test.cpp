#include <gmock/gmock.h>

#include "tests/run/ir_kernel.h"

namespace kgen::test {
namespace {

using testing::HasSubstr;

Runner& runner() {
  static Runner shared({.cpu_seconds = 0.25, .memory_mb = 128});
  return shared;
}

struct Misbehaviour {
  std::string name;
  std::string reason;
  std::string detail;
  std::string llvm_ir;
};

std::string reads_x_at(const std::string& offset) {
  return ir_kernel("%p = getelementptr float, ptr %x_i, i64 " + offset +
                   " %v = load volatile float, ptr %p  store float %xi, ptr %y_i");
}

std::string writes_y_at(const std::string& offset) {
  return ir_kernel("%p = getelementptr float, ptr %y_i, i64 " + offset + " store float %xi, ptr %p");
}

const std::vector<Misbehaviour> kMisbehaviours = {
    {"ReadsPastEnd", "out_of_bounds", "thread 2 reaches past the end of 'x'", reads_x_at("1")},
    {"ReadsBeforeStart", "out_of_bounds", "thread 0 reaches before the start of 'x'", reads_x_at("-1")},
    {"WritesPastEnd", "out_of_bounds", "past the end of 'y'", writes_y_at("1")},
    {"WritesBeforeStart", "out_of_bounds", "before the start of 'y'", writes_y_at("-1")},
    {"WritesFarAway", "out_of_bounds", "past the end of 'y'", writes_y_at("2000000000")},
    {"WritesToNull", "crash", "invalid address", ir_kernel("store volatile float %xi, ptr null")},
    {"DividesByZero", "crash", "divides by zero",
     ir_kernel("%q = sdiv i64 %n, %i  %v = sitofp i64 %q to float  store float %v, ptr %y_i")},
    {"ReachesUnreachable", "crash", "trap", ir_kernel("unreachable  after:")},
    {"FailsAssertion", "crash", "assertion", ir_kernel("call void @_wp_assert()", "declare void @_wp_assert()")},
    {"Exits", "crash", "exits with status 7",
     ir_kernel(R"(call void asm sideeffect "movl $$231, %eax; movl $$7, %edi; syscall", ""())")},
    {"LoopsForEver", "timeout", "steps", kEndless},
    {"LoopsOutOfSight", "timeout", "CPU time", ir_kernel(R"(call void asm sideeffect "1: jmp 1b", ""())")},
    {"RecursesForEver", "memory", "stack", ir_kernel("call void @f()", "define void @f() { call void @f() ret void }")},
    {"AllocatesForEver", "memory", "allocates",
     ir_kernel("br label %loop  loop: %p = call ptr @malloc(i64 10000000)  br label %loop  after:",
               "declare ptr @malloc(i64)")},
    {"HasHugeGlobal", "memory", "global",
     ir_kernel("store i8 1, ptr @g", "@g = global [4000000000 x i8] zeroinitializer")},
    {"ReadsUnsetVariable", "uninitialized", "y[0]",
     ir_kernel(
         "%p = alloca float  %u = load volatile float, ptr %p  %v = fadd float %u, %xi store float %v, ptr %y_i")},
    {"GivesNan", "not_finite", "y[0] is NaN",
     ir_kernel("%m = fneg float %xi  %v = call float @llvm.sqrt.f32(float %m)  store float %v, ptr %y_i")},
    {"GivesInfinity", "not_finite", "y[0] is infinite", ir_kernel("%v = fdiv float %xi, 0.0 store float %v, ptr %y_i")},
    {"DoesNothing", "changes_no_array", "same", ir_kernel("store float %xi, ptr %x_i")},
    {"StoresConstant", "independent_of_inputs", "whatever", ir_kernel("store float 1.0, ptr %y_i")},
    {"StoresOneConstantAmongInputs", "independent_of_inputs", "whatever", ir_kernel("store float -1.0, ptr %x")},
    {"StoresThreadIndex", "independent_of_inputs", "whatever",
     ir_kernel("%v = sitofp i64 %i to float  store float %v, ptr %y_i")},
    {"Races", "order_dependent", "reverse order y[0]", ir_kernel("store float %xi, ptr %y")},
    {"AmplifiesLastBit", "unstable", "last bit",
     ir_kernel("%big = fmul float %xi, 1.0e6  %v = call float @sinf(float %big)  store float %v, ptr %y_i",
               "declare float @sinf(float)")},
    {"CallsUnknownFunction", "undefined_symbol", "fopen", ir_kernel("call void @fopen()", "declare void @fopen()")},
    {"IsNotIr", "bad_ir", "line 1", "not IR"},
    {"LacksForwardFunction", "bad_ir", "k_cpu_kernel_forward", "define void @other() { ret void }"},
};

class Misbehaving : public testing::TestWithParam<std::size_t> {};

TEST_P(Misbehaving, IsRejectedAndCostsNoOtherKernel) {
  const Misbehaviour& kernel = kMisbehaviours[GetParam()];
  const RunOutcome outcome = run_two_arrays(runner(), kernel.llvm_ir);
  ASSERT_TRUE(outcome.rejection);
  EXPECT_EQ(outcome.rejection->reason, kernel.reason) << outcome.rejection->detail;
  EXPECT_THAT(outcome.rejection->detail, HasSubstr(kernel.detail));
  EXPECT_TRUE(outcome.examples.empty());

  const RunOutcome next = run_two_arrays(runner(), kDoubles);
  ASSERT_EQ(next.examples.size(), 2U);
  for (const Example& example : next.examples) {
    const std::vector<double>& x = example.launch.inputs[0].values;
    EXPECT_EQ(example.outputs, (std::vector<Argument>{{"y", {3}, {2 * x[0], 2 * x[1], 2 * x[2]}}}));
  }
}

INSTANTIATE_TEST_SUITE_P(Kernel, Misbehaving, testing::Range(std::size_t{0}, kMisbehaviours.size()),
                         [](const auto& info) { return kMisbehaviours[info.param].name; });

TEST(CheckExamples, NamesTheFirstDifference) {
  Example example{{{2}, {{"y", {2}, {0, 0}}, {"x", {2}, {1, 2}}}}, {{"y", {2}, {2, 4.0001}}}};
  EXPECT_FALSE(runner().check_examples(kDoubles, kTwoArrays, {example}));

  Example wrong = example;
  wrong.outputs[0].values[1] = 4.001;
  const auto rejection = runner().check_examples(kDoubles, kTwoArrays, {example, wrong});
  ASSERT_TRUE(rejection);
  EXPECT_EQ(rejection->reason, "wrong_output");
  EXPECT_EQ(rejection->detail, "example 2: y[1] is 4, not 4.001");

  example.outputs.clear();
  EXPECT_EQ(runner().check_examples(kDoubles, kTwoArrays, {example}).value().detail, "example 1: y[0] is 2, not 0");
}

TEST(CheckExamples, RefusesExamplesThatDoNotFitTheKernel) {
  const Argument y{"y", {1}, {0}};
  const std::vector<std::pair<Example, std::string>> cases = {
      {{{{1}, {y}}}, "'x' is missing"},
      {{{{1}, {{"x", {1}, {1}}, y, y}}}, "'y' is repeated"},
      {{{{1}, {{"x", {2}, {1}}, y}}}, "'x' has 1 values"},
      {{{{1}, {{"x", {}, {1}}, y}}}, "'x' has 0 dimensions"},
      {{{{1}, {{"x", {1}, {1e300}}, y}}}, "does not fit float32"},
      {{{{-1}, {{"x", {1}, {1}}, y}}}, "negative"},
      {{{{1 << 20, 1 << 20}, {{"x", {1}, {1}}, y}}}, "threads"},
      {{{{1}, {{"x", {1}, {1}}, y}}, {{"z", {1}, {2}}}}, "the output 'z'"},
  };
  for (const auto& [example, detail] : cases) {
    const Rejection rejection = runner().check_examples(kDoubles, kTwoArrays, {example}).value();
    EXPECT_EQ(rejection.reason, "bad_launch");
    EXPECT_THAT(rejection.detail, HasSubstr(detail));
  }
}

TEST(CheckExamples, ResetsGlobalsBetweenLaunches) {
  const std::string counts =
      ir_kernel("%v = load float, ptr @g  store float 9.0, ptr @g  store float %v, ptr %y_i", "@g = global float 5.0");
  const Example example{{{1}, {{"x", {1}, {1}}, {"y", {1}, {0}}}}, {{"y", {1}, {5}}}};
  EXPECT_FALSE(runner().check_examples(counts, kTwoArrays, {example, example}));
}

}  // namespace
}  // namespace kgen::test
