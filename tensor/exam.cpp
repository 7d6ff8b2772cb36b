#include "tensor/exam.h"

#include <algorithm>

#include "extractor/run/rejected.h"
#include "support/hash.h"
#include "support/words.h"
#include "tensor/check/rounding.h"
#include "tensor/check/sizes.h"
#include "tensor/check/trial.h"
#include "tensor/read/read.h"

namespace kgen::tensor {
namespace {

constexpr int kExamples = 2;
constexpr int kDrawsForExamples = 40;

// Other values take their place while rounding would hide most mistakes.
TestCase telling_test(const Program& program, const Sizes& sizes, Values wanted, RandomStream& random) {
  TestCase test = draw_test_case(program, sizes, wanted, random);
  for (const Values values : {Values::Mild, Values::Coarse}) {
    if (test.share_within(useful_precision(program)) >= 0.5) break;
    TestCase other = draw_test_case(program, sizes, values, random);
    if (other.share_within(useful_precision(program)) > test.share_within(useful_precision(program)))
      test = std::move(other);
  }
  return test;
}

// Whether an answer must read the inputs to pass it.
bool takes_work(const TestCase& test) {
  return std::ranges::all_of(test.outputs, [](const Array& output) {
    for (std::size_t at = 0; at < output.values.size(); ++at) {
      const double other = output.values.size() == 1 ? 0 : output.values[(at + 1) % output.values.size()];
      if (std::abs(output.values[at] - other) > 4 * output.errors[at]) return true;
    }
    return false;
  });
}

// Nothing is left to learn from the other tests, or they would take long.
bool ends_the_exam(const Rejection& failure) {
  return words::is_one_of(failure.reason,
                          {cuda::reason::kCompileError, kComputesOnHost, run::reason::kTimeout, run::reason::kMemory,
                           run::reason::kForbiddenCall, run::reason::kUnsupported});
}

Example example_of(const Program& program, const TestCase& test) {
  Example example;
  auto output = test.outputs.begin();
  for (const auto& [parameter, id] : program.parameters()) {
    const auto input = std::ranges::find(program.inputs, parameter.name, &Port::name) - program.inputs.begin();
    if (parameter.role == Parameter::Role::Output) {
      example.outputs.push_back({parameter.name, output->shape, output->values});
      for (double& value : example.outputs.back().values) value = rounded_to(program.graph[*id].type, value);
      ++output;
    } else if (parameter.role == Parameter::Role::Size) {
      example.launch.inputs.push_back({parameter.name, {}, {1.0 * test.sizes.at(parameter.name)}});
    } else {
      example.launch.inputs.push_back({parameter.name, test.inputs[input].shape, test.inputs[input].values});
    }
  }
  return example;
}

// Every value is so sure that a plain `allclose` can check it.
std::vector<TestCase> draw_examples(const Program& program, RandomStream& random) {
  std::vector<TestCase> examples;
  for (int draw = 0; draw < kDrawsForExamples && std::ssize(examples) < kExamples; ++draw) {
    const Values values = draw % 3 == 2 ? Values::Mild : Values::Ordinary;
    TestCase test = draw_test_case(program, small_sizes(program, random), values, random);
    if (test.share_within(useful_precision(program)) == 1 && takes_work(test)) examples.push_back(std::move(test));
  }
  if (examples.empty()) throw Refusal("loose_tolerance", "rounding could hide a mistake in each example");
  return examples;
}

}  // namespace

struct Exam::Tests {
  Program program;
  std::vector<TestCase> cases;  // The smallest come first, for the counterexample. The last gives the cost.
};

Exam::Exam(std::string_view torch_source, std::uint64_t seed) {
  auto tests = std::make_shared<Tests>(Tests{read_program(torch_source)});
  const Program& program = tests->program;
  std::vector<TestCase>& cases = tests->cases;
  refuse_if_too_large(program);
  RandomStream random(seed, hash64(torch_source), "tensor tests");
  cases.push_back(draw_test_case(program, program.graph.with_derived(program.least_sizes()), Values::Ordinary, random));
  for (const Values values : {Values::Ordinary, Values::Coarse, Values::Negative, Values::Positive, Values::Tiny,
                              Values::Large, Values::FarBelow}) {
    const Sizes sizes = small_sizes(program, random);
    cases.push_back(draw_test_case(program, sizes, values, random));
  }
  for (const std::string& size : program.sizes) {
    const Sizes sizes = with_one_long(program, size, random);
    cases.push_back(telling_test(program, sizes, cases.size() % 2 == 0 ? Values::Ordinary : Values::Coarse, random));
  }
  const Sizes ragged = ragged_sizes(program, random);
  cases.push_back(telling_test(program, ragged, Values::Ordinary, random));
  cases.push_back(draw_test_case(program, ragged, Values::Large, random));
  cases.push_back(telling_test(program, round_sizes(program), Values::Mild, random));
  tests_ = std::move(tests);
}

int Exam::size() const { return static_cast<int>(tests_->cases.size()); }

Marks Exam::mark(std::string_view program, cuda::Runner& runner, const cuda::Limits& limits) const {
  cuda::Program answer = runner.compile({.text = std::string(program), .limits = limits});
  if (!answer.compiled().ok()) return {.failure = Rejection{answer.compiled().reason, answer.compiled().detail}};
  Marks marks{.compiled = true};
  // At the least sizes an output is often the same whatever the inputs.
  const auto counts = [&](const TestCase& test) { return &test != &tests_->cases.front() && takes_work(test); };
  std::vector<const TestCase*> earning;
  for (const TestCase& test : tests_->cases) {
    const Trial trial = try_on(tests_->program, test, answer);
    if (trial.failure && ends_the_exam(*trial.failure))
      return {trial.failure->reason != cuda::reason::kCompileError, trial.failure, marks.passed};
    if (!marks.failure) marks.failure = trial.failure;
    marks.passed += trial.failure ? 0 : 1;
    if (!trial.failure && counts(test)) earning.push_back(&test);
    marks.cost = trial.cost;
  }
  // One result alone may have been copied from a counterexample.
  if (std::ranges::any_of(earning, [&](const TestCase* test) { return test->differs_from(*earning.front()); }))
    marks.earned =
        static_cast<double>(earning.size()) / static_cast<double>(std::ranges::count_if(tests_->cases, counts));
  return marks;
}

std::vector<Example> checked_examples(const Draft& draft, cuda::Runner& runner) {
  const Program program = read_program(draft.torch_source);
  RandomStream random(0, hash64(draft.torch_source), "tensor examples");
  std::vector<TestCase> tests = draw_examples(program, random);
  std::vector<Example> examples;
  examples.reserve(tests.size());
  for (const TestCase& test : tests) examples.push_back(example_of(program, test));
  for (const std::string* text : {&draft.cuda_unfused, &draft.cuda_source}) {
    // Examples are too small to fill a tile or a block, which only the fused program has.
    if (text == &draft.cuda_source)
      tests.push_back(telling_test(program, ragged_sizes(program, random), Values::Ordinary, random));
    cuda::Program compiled = runner.compile({.text = *text});
    for (const TestCase& test : tests) {
      if (const std::optional<Rejection> failure = try_on(program, test, compiled).failure)
        throw Refusal("wrong_answer", (text == &draft.cuda_source ? "cuda_source: " : "cuda_unfused: ") +
                                          failure->reason + ": " + failure->detail);
    }
  }
  return examples;
}

}  // namespace kgen::tensor
