#include "tasks/repair/gradient_judge.h"

#include <algorithm>

#include "extractor/adjoint_kernel.h"
#include "extractor/project/script.h"
#include "extractor/run/gradients.h"
#include "extractor/run/rejected.h"
#include "judge/counterexample.h"
#include "language/diagnostics.h"
#include "support/hash.h"

namespace kgen::repair {
namespace {

constexpr int kLaunchesPerExample = 4;
constexpr double kLargestNudge = 0.05;  // As a share of each float.

Launch nudged(const run::ArgumentLayout& layout, const Launch& example, RandomStream& random) {
  Launch launch = run::normalized(layout, example);
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    if (!is_float(layout.fields[index].scalar)) continue;
    for (double& value : launch.inputs[index].values) value *= 1 + random.uniform(-kLargestNudge, kLargestNudge);
  }
  return run::normalized(layout, std::move(launch));
}

// A backward launch may also write to the arrays themselves, in ways that depend on an answer's style.
std::vector<Argument> gradients_alone(std::vector<Argument> outputs) {
  std::erase_if(outputs, [](const Argument& output) { return !output.name.starts_with(kGradientPrefix); });
  return outputs;
}

// Throws Refusal or Rejected.
Translation backward_kernel(Translation translation) {
  add_backward(translation, Device::Cpu);
  if (translation.backward.function.empty())
    throw run::Rejected(std::string(kWrongGradient), "Warp makes no backward code for it");
  return adjoint_kernel(translation, Device::Cpu, translation.backward.function);
}

}  // namespace

GradientJudge::GradientJudge(const Record& record, const eval::JudgeOptions& options, eval::Sandbox& sandbox)
    : dialect_(dialect_of(record)),
      kernel_name_(record.metadata.kernel_name),
      sandbox_(sandbox),
      blank_{.target = "cpp",
             .warp_version = record.metadata.warp_version,
             .cpu_seconds = std::max(options.cpu_seconds, eval::JudgeOptions().cpu_seconds),
             .memory_mb = std::max(options.memory_mb, eval::JudgeOptions().memory_mb)} {
  try {
    if (has_gradients(record)) make_tests(record, options.seed);
  } catch (const Refusal&) {
    tests_.clear();
  } catch (const run::Rejected&) {
    tests_.clear();
  }
}

void GradientJudge::make_tests(const Record& record, std::uint64_t seed) {
  RandomStream random(seed, hash64(record.id), "gradient tests");
  const Translation reference = translate(record.python_source, Device::Cpu, dialect_);
  blank_.layout = run::lay_out(reference.signature);
  eval::Trial forward = trial_of(reference);
  for (const Example& example : *record.examples) {
    for (int count = 0; example.gradients && count < kLaunchesPerExample; ++count)
      forward.launches.push_back(nudged(forward.layout, example.launch, random));
  }
  const std::vector<eval::LaunchResult> results = sandbox_.run(forward).report.results;

  const Translation adjoint = backward_kernel(reference);
  blank_.layout = run::lay_out(adjoint.signature);
  eval::Trial backward = trial_of(adjoint);
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (results[index].fault) continue;
    const Example ran{forward.launches[index], results[index].outputs};
    backward.launches.push_back(
        run::adjoint_launch(backward.layout, ran, run::draw_seeds(forward.layout, ran.outputs, random)));
  }
  backward.test_order = {random.next(), static_cast<int>(backward.launches.size()), /*may_search=*/false};
  tests_ = sandbox_.run(backward).report.tests;
  for (eval::Test& test : tests_) {
    test.outputs = gradients_alone(std::move(test.outputs));
    blank_.launches.push_back(test.launch);
  }
}

// Names are free, so the parameters keep the reference's.
eval::Trial GradientJudge::trial_of(const Translation& translation) const {
  eval::Trial trial = blank_;
  trial.support = translation.text.support;
  trial.text = translation.text.forward;
  trial.layout.kernel_name = translation.signature.name;
  trial.layout.launch_rank = translation.signature.launch_rank;
  return trial;
}

// The code has been lowered in the sandbox already, within its limits.
std::vector<Rejection> GradientJudge::failures_of(const std::string& code) const try {
  const Translation adjoint = backward_kernel(project::translate_script(code, kernel_name_, Device::Cpu, dialect_));
  const eval::RunReport report = sandbox_.run(trial_of(adjoint)).report;
  std::vector<Rejection> failures;
  for (std::size_t index = 0; index < tests_.size(); ++index) {
    const eval::LaunchResult* result = index < report.results.size() ? &report.results[index] : nullptr;
    if (result == nullptr || result->fault) {
      const Rejection fault = (result ? result->fault : report.rejection).value_or(Rejection{run::reason::kCrash});
      failures.push_back({fault.reason, "in the backward pass: " + fault.detail});
    } else if (const auto wrong = find_wrong_value(blank_.layout, tests_[index], gradients_alone(result->outputs))) {
      failures.push_back({std::string(kWrongGradient), describe_counterexample(blank_.layout, tests_[index], *wrong)});
    }
  }
  return failures;
} catch (const Refusal& refusal) {
  return std::vector(tests_.size(), Rejection{run::reason::kUnsupported, refusal.what()});
} catch (const run::Rejected& rejected) {
  return std::vector(tests_.size(), rejected.rejection());
}

eval::Verdict GradientJudge::extend(eval::Verdict verdict) const {
  if (tests_.empty())
    return {.exact = verdict.exact, .reason = "no_backward", .detail = "the record has no gradients to compare with"};
  if (verdict.correct != true) return verdict;
  const std::vector<Rejection> failures = failures_of(verdict.code);
  verdict.fresh_inputs += static_cast<int>(tests_.size());
  verdict.tests_passed += static_cast<int>(tests_.size() - failures.size());
  if (failures.empty()) return verdict;
  verdict.correct = false;
  verdict.reward = 0;
  verdict.reason = failures.front().reason;
  verdict.detail = failures.front().detail;
  return verdict;
}

}  // namespace kgen::repair
