#include "judge/test_suite.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <utility>

#include "extractor/adjoint_kernel.h"
#include "extractor/compile/compiler.h"
#include "extractor/compile/target.h"
#include "extractor/lower/ir.h"
#include "extractor/run/compare.h"
#include "extractor/run/gradients.h"
#include "extractor/run/rejected.h"
#include "judge/backward_answer.h"
#include "judge/counterexample.h"
#include "judge/draw/fresh_inputs.h"
#include "judge/novelty.h"
#include "language/diagnostics.h"
#include "language/tile_launch.h"
#include "stages/self_contained.h"
#include "support/hash.h"

namespace kgen::eval {
namespace {

using run::Rejected;

constexpr int kFewestGuessedTests = 4;     // That change an array, for a record without examples.
constexpr std::int64_t kMostBlocks = 160;  // In all fresh tests, where a block runs each index.
constexpr int kSpareSteps = 10;            // An answer may take this many times the reference's steps.
constexpr std::size_t kMostKnownMarks = 64;
constexpr const char* kReferenceFails = "reference_fails";
constexpr const char* kNoExamples = "no_examples";

// From a list such as "x86-64,sm_80".
std::string nvidia_arch_in(const std::string& list) {
  const std::size_t start = list.find("sm_");
  return start == std::string::npos ? CompileOptions().nvidia_arch : list.substr(start, list.find(',', start) - start);
}

// On one line.
std::string parameters_in(std::string_view cuda, const std::string& kernel_name) {
  const std::size_t start = cuda.find('(', cuda.find(compile::forward_name(kernel_name, Device::Cuda)));
  if (start == std::string_view::npos) return "";
  std::string list;
  for (const char letter : cuda.substr(start + 1, cuda.find(')', start) - start - 1)) {
    if (std::isspace(static_cast<unsigned char>(letter)) == 0) {
      list += letter;
    } else if (!list.empty() && list.back() != ' ') {
      list += ' ';
    }
  }
  return list;
}

std::string variants_prologue_in(std::string_view forward) {
  constexpr std::string_view kEnd = "_wp_args = &wp_contiguous_args;\n    }";
  const std::size_t start = forward.find("static constexpr bool wp_linear_tid");
  const std::size_t end = forward.find(kEnd, start);
  return std::string(end == std::string_view::npos ? "" : forward.substr(start, end + kEnd.size() - start));
}

[[noreturn]] void blame_reference(const std::string& detail) {
  throw Rejected(kReferenceFails, "the record's own code fails: " + detail);
}

}  // namespace

TestSuite::TestSuite(const Record& record, const std::string& reference, const JudgeOptions& options, Sandbox& sandbox)
    : options_(options),
      blank_{.target = std::string(options.target->name),
             .warp_version = record.metadata.warp_version,
             .nvidia_arch = nvidia_arch_in(record.metadata.target),
             .support = (options.target->on_gpu ? record.cuda_support : record.cpp_support).value_or(""),
             .layout = {record.metadata.kernel_name},
             .cpu_seconds = options.cpu_seconds,
             .memory_mb = options.memory_mb} {
  if (options.target->on_gpu) blank_.gpu.emplace();
  try {
    prepare(record, reference, sandbox);
  } catch (const Refusal& refusal) {
    obstacle_ = {kReferenceFails, fmt::format("this kgen cannot read the record's source: {}", refusal.what())};
  } catch (const Rejected& rejected) {
    const bool has_examples = differentiated_ ? has_gradients(record) : record.examples && !record.examples->empty();
    obstacle_ = {has_examples ? kReferenceFails : kNoExamples, rejected.what()};
    if (run::leaves_unjudged(rejected.rejection().reason)) obstacle_ = rejected.rejection();
  }
  if (options.self_contained && options.target->may_define_helpers())
    blank_.support = exporting::part_support(blank_.support).given;
  for (Case& each : cases_) each.needs_work = find_wrong_value(blank_.layout, each.test, {}).has_value();
  if (!obstacle_) return;
  if (differentiated_) {
    blank_.layout.kernel_name = adjoint_signature(differentiated_->signature).name;
    blank_.packed_arrays.clear();
  }
  cases_.clear();
  known_marks_.clear();
  stored_count_ = 0;
}

void TestSuite::prepare(const Record& record, const std::string& reference, Sandbox& sandbox) {
  const Language& target = *options_.target;
  if (const auto problem = sandbox.obstacle_to(target.toolchain)) {
    obstacle_ = {"no_gpu", *problem};
    return;
  }
  if (target.is_backward && reference.empty()) {
    obstacle_ = {"no_backward", "the kernel has no backward code"};
    return;
  }
  const Dialect& dialect = dialect_for(blank_.warp_version);
  const Translation translation = translate(record.python_source, Device::Cpu, dialect);
  if (target.is_backward) add_backward(differentiated_.emplace(translation), Device::Cpu);
  blank_.layout = run::lay_out(translation.signature);
  blank_.packed_arrays = packed_arrays(translation);
  blank_.variants_prologue = variants_prologue_in(translation.text.forward);
  if (target.on_gpu) blank_.parameters = parameters_in(reference, blank_.layout.kernel_name);
  if (translation.cooperative && (blank_.gpu || target.toolchain.suits_both_devices)) {
    prepare_blocks(record, translation, reference, sandbox);
  } else {
    prepare_cases(record, translation, reference, sandbox);
  }
}

void TestSuite::prepare_blocks(const Record& record, const Translation& translation, const std::string& reference,
                               Sandbox& sandbox) {
  const int shared_bytes =
      blank_.gpu ? translate(record.python_source, Device::Cuda, *translation.dialect).shared_bytes : 0;
  const auto prepare_as = [&](Blocks blocks) {
    blank_.blocks = blocks;
    if (blank_.gpu) blank_.gpu = {blocks == Blocks::PerIndex, shared_bytes};
    cases_.clear();
    prepare_cases(record, translation, reference, sandbox);
  };
  const int rank = translation.signature.launch_rank;
  const bool leaves_out_lane =
      record.examples && !record.examples->empty() && std::ssize(record.examples->front().launch.dim) < rank;
  if (has_values_per_thread(translation.module->tree) && !leaves_out_lane) return prepare_as(Blocks::AlongLastAxis);
  try {
    prepare_as(Blocks::PerIndex);
  } catch (const Rejected&) {
    if (rank == 1 || leaves_out_lane) throw;
    prepare_as(Blocks::AlongLastAxis);
  }
}

void TestSuite::prepare_cases(const Record& record, const Translation& translation, const std::string& reference,
                              Sandbox& sandbox) {
  const Language& target = *options_.target;
  make_cases(record, translation, sandbox);
  // Where the optimised code parts from the unoptimised, the input has met undefined behaviour and proves nothing.
  if (record.llvm_ir && !target.toolchain.is_optimised && blank_.blocks != Blocks::AlongLastAxis) {
    keep_cases_passed_by(reference_trial(language_named("llvm"), "", *record.llvm_ir), false, sandbox);
  }
  if (target.is_backward) {
    turn_backward(record, reference, sandbox);
  } else {
    keep_cases_passed_by(reference_trial(target, blank_.support, reference), true, sandbox);
  }
  const auto changes_an_array = [](const Case& it) { return !it.test.outputs.empty(); };
  if (stored_count_ == 0 && std::ranges::count_if(cases_, changes_an_array) < kFewestGuessedTests) {
    throw Rejected(kNoExamples, differentiated_
                                    ? "the record has no gradients, and no fresh input gives any"
                                    : "the record has no examples, and guessed inputs do not suit its kernel");
  }
}

// Expected values come from the C++ for the CPU, as the examples do, unless only a real block can give them.
void TestSuite::make_cases(const Record& record, const Translation& translation, Sandbox& sandbox) {
  const run::ArgumentLayout& layout = blank_.layout;
  const bool in_real_blocks = blank_.blocks == Blocks::AlongLastAxis;
  const KernelText text = record.cpp_forward && record.cpp_support
                              ? KernelText{*record.cpp_support, *record.cpp_forward}
                              : translation.text;
  Trial trial = reference_trial(language_named("cpp"), text.support, text.forward);
  if (in_real_blocks) {
    const Translation on_gpu = translate(record.python_source, Device::Cuda, *translation.dialect);
    trial = reference_trial(language_named("cuda"), on_gpu.text.support, on_gpu.text.forward);
    trial.gpu = {false, on_gpu.shared_bytes};
  }
  trial.packed_arrays.clear();  // Or each branch would count twice, once in a variant that no test runs.
  std::vector<Example> examples;
  for (const Example& example : record.examples.value_or(std::vector<Example>())) {
    trial.launches.push_back(examples.emplace_back(run::normalized(layout, example)).launch);
  }

  RandomStream random(options_.seed, hash64(record.id), "fresh inputs");
  TestOrder order{.most_fresh = options_.fresh_inputs,
                  .blocks = blank_.blocks,
                  .promises = promises_of(layout, record.python_source, trial.launches)};
  if (examples.empty()) trial.launches = guess_launches(layout, record.python_source, random);
  if (in_real_blocks) examples.clear();  // Their blocks had one thread, so they are no better than guesses.
  if (examples.empty()) order.guess_count = static_cast<int>(trial.launches.size());
  std::ranges::move(vary_launches(layout, trial.launches, options_.fresh_inputs, random),
                    std::back_inserter(trial.launches));
  for (Launch& launch : trial.launches) keep_promises(order.promises, launch);
  order.seed = random.next();
  trial.test_order = std::move(order);
  order_tests(std::move(trial), examples, sandbox);

  std::int64_t blocks = 0;
  const auto is_too_many = [&](const Case& each) {
    const std::int64_t own = product_of(each.test.launch.dim);
    if (blocks + own > kMostBlocks) return true;
    blocks += own;
    return false;
  };
  if (blank_.blocks == Blocks::PerIndex)
    cases_.erase(std::remove_if(cases_.begin() + stored_count_, cases_.end(), is_too_many), cases_.end());
}

// Replaces each forward test with the backward launch that follows it. A search would set inputs and outputs at odds.
void TestSuite::turn_backward(const Record& record, const std::string& reference, Sandbox& sandbox) {
  const run::ArgumentLayout forward =
      std::exchange(blank_.layout, run::lay_out(adjoint_signature(differentiated_->signature)));
  blank_.packed_arrays.clear();
  const KernelText text = wrap_backward(*differentiated_, reference);
  Trial trial = reference_trial(language_named("cpp"), text.support, text.forward);
  std::vector<Example> examples;
  for (const Example& example : record.examples.value_or(std::vector<Example>())) {
    if (!example.gradients) continue;
    trial.launches.push_back(run::adjoint_launch(blank_.layout, example, example.gradients->seeds));
    Example& stored = examples.emplace_back(Example{trial.launches.back(), example.gradients->expected});
    for (Argument& gradient : stored.outputs) gradient.name.insert(0, kGradientPrefix);
  }
  RandomStream random(options_.seed, hash64(record.id), "fresh seeds");
  for (const Case& each : std::exchange(cases_, {})) {
    // No gradient flows through NaN or infinity.
    if (run::all_finite(each.test.launch.inputs) && run::all_finite(each.test.outputs))
      trial.launches.push_back(fresh_backward_launch(forward, blank_.layout, each.test, random));
  }
  trial.test_order = {random.next(), options_.fresh_inputs, false};
  order_tests(std::move(trial), examples, sandbox);
  keep_cases_passed_by(reference_trial(language_named("cpp"), text.support, text.forward), true, sandbox);
}

// The trial's first launches are those of the examples, whose outputs the reference must give.
void TestSuite::order_tests(Trial trial, const std::vector<Example>& examples, Sandbox& sandbox) {
  const run::ArgumentLayout& layout = blank_.layout;
  const bool is_backward = differentiated_ && layout.kernel_name != differentiated_->signature.name;
  trial.stored_count = stored_count_ = static_cast<int>(examples.size());
  RunReport report = sandbox.run(std::move(trial)).report;
  if (report.rejection) blame_reference(report.rejection->detail);
  if (report.tests.size() < examples.size()) blame_reference("it gives no outputs");
  for (std::size_t index = 0; index < examples.size(); ++index) {
    std::vector<Argument> outputs = report.tests[index].outputs;
    // A backward launch may also write to the arrays themselves, which a record does not store.
    if (is_backward)
      std::erase_if(outputs, [](const Argument& output) { return !output.name.starts_with(kGradientPrefix); });
    const auto difference =
        run::first_difference(layout, examples[index].launch, examples[index].outputs, outputs, run::Tolerance::ByType);
    if (difference) blame_reference(fmt::format("example {}: {}", index + 1, *difference));
  }
  for (Test& test : report.tests) cases_.push_back({std::move(test)});
}

// The trial is of one form of the reference, which must pass the stored examples.
void TestSuite::keep_cases_passed_by(Trial trial, bool excuses_races, Sandbox& sandbox) {
  const bool on_real_gpu = language_named(trial.target).toolchain.needs_real_gpu();
  const TrialOutcome outcome = run_cases(std::move(trial), sandbox);
  const RunReport& report = outcome.report;
  if (on_real_gpu && report.rejection && run::leaves_unjudged(report.rejection->reason))
    throw Rejected(report.rejection->reason, report.rejection->detail);
  std::vector<Case> kept;
  for (int index = 0; index < size(); ++index) {
    if (const std::optional<Rejection> failure = failure_at(index, report, false)) {
      if (index < stored_count_ || report.results.empty())
        blame_reference(failure->detail.empty() ? smallest_counterexample(report) : failure->detail);
      continue;
    }
    Case& each = kept.emplace_back(index < stored_count_ ? cases_[index] : std::move(cases_[index]));
    for (const Race& race : report.results[index].races) {
      if (excuses_races) each.excused.insert(race.memory);
    }
  }
  // A test's order of threads follows from its place, so the run stands for an answer's only if none has moved.
  known_marks_.clear();
  if (excuses_races && kept.size() == cases_.size())
    known_marks_[outcome.fingerprint] = {.passed = size(), .earned = 1};
  cases_ = std::move(kept);
}

Trial TestSuite::reference_trial(const Language& language, std::string support, std::string text) const {
  Trial trial = blank_;
  if (!language.on_gpu) {
    trial.gpu.reset();
    trial.parameters.clear();
  }
  trial.target = language.name;
  trial.support = std::move(support);
  trial.text = std::move(text);
  trial.stored_count = stored_count_;
  // The user's limits are meant for completions, and tight ones must not thin out the tests.
  trial.cpu_seconds = std::max(options_.cpu_seconds, 60);
  trial.memory_mb = std::max(options_.memory_mb, JudgeOptions().memory_mb);
  return trial;
}

Trial TestSuite::trial_of(std::string code) const {
  Trial trial = blank_;
  if (differentiated_) {
    KernelText text = wrap_backward(*differentiated_, code);
    trial.support = std::move(text.support);
    code = std::move(text.forward);
  }
  trial.text = std::move(code);
  trial.stored_count = stored_count_;
  return trial;
}

Attempt TestSuite::attempt(std::string code, Sandbox& sandbox) const {
  std::optional<Marks> marks;
  const TrialOutcome outcome = run_cases(trial_of(std::move(code)), sandbox, [&](const std::string& fingerprint) {
    const std::scoped_lock lock(known_marks_mutex_);
    const auto known = known_marks_.find(fingerprint);
    if (known != known_marks_.end()) marks = known->second;
    return marks.has_value();
  });
  if (marks) return {true, marks};
  if (!outcome.ran) return {outcome.compiled, std::nullopt, outcome.report.rejection};
  marks = mark(outcome.report);
  const std::scoped_lock lock(known_marks_mutex_);
  if (known_marks_.size() < kMostKnownMarks) known_marks_.emplace(outcome.fingerprint, *marks);
  return {outcome.compiled, marks};
}

TrialOutcome TestSuite::run_cases(Trial trial, Sandbox& sandbox, const KnowsCode& knows) const {
  LentLaunches launches;
  for (const Case& each : cases_) {
    launches.push_back(&each.test.launch);
    trial.most_steps = std::max(trial.most_steps, kSpareSteps * each.test.steps);
  }
  return sandbox.run(std::move(trial), launches, knows);
}

std::string TestSuite::place_of(int index) const {
  return index < stored_count_ ? fmt::format("example {}: ", index + 1)
                               : fmt::format("fresh input {}: ", index - stored_count_ + 1);
}

// Of all the tests that the answer gets wrong, the one with the least to read. Views come last, as they may mislead.
std::string TestSuite::smallest_counterexample(const RunReport& report) const {
  std::vector<int> indices(std::min(cases_.size(), report.results.size()));
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::sort(indices, {}, [&](int index) {
    const Launch& launch = cases_[index].test.launch;
    return std::tuple(has_views(launch), count_values(launch) + product_of(launch.dim), index);
  });
  for (const int index : indices) {
    const Test& test = cases_[index].test;
    const LaunchResult& result = report.results[index];
    if (const auto wrong = result.fault ? std::nullopt : find_wrong_value(blank_.layout, test, result.outputs))
      return place_of(index) + describe_counterexample(blank_.layout, test, *wrong);
  }
  return "";
}

// A wrong output has no detail yet.
std::optional<Rejection> TestSuite::failure_at(int index, const RunReport& report, bool minds_races) const {
  const std::string place = place_of(index);
  const LaunchResult* result = index < std::ssize(report.results) ? &report.results[index] : nullptr;
  if (result == nullptr || result->fault) {
    Rejection failure = (result != nullptr ? result->fault : report.rejection)
                            .value_or(Rejection{run::reason::kCrash, "it gives no outputs"});
    if (index > 0) failure.detail.insert(0, place);
    return failure;
  }
  const Case& each = cases_[index];
  if (find_wrong_value(blank_.layout, each.test, result->outputs)) return Rejection{run::reason::kWrongOutput};
  for (const Race& race : result->races) {
    if (minds_races && !each.excused.contains(race.memory)) return Rejection{run::reason::kRace, place + race.detail};
  }
  return std::nullopt;
}

double TestSuite::branches_reached() const {
  std::vector<std::uint8_t> reached;
  for (const Case& each : cases_) {
    reached.resize(each.test.branches.size());
    std::ranges::transform(reached, each.test.branches, reached.begin(), std::bit_or());
  }
  return reached.empty() ? 1
                         : static_cast<double>(std::ranges::count(reached, 1)) / static_cast<double>(reached.size());
}

Marks TestSuite::mark(const RunReport& report) const {
  const auto needing_work = std::ranges::count(cases_, true, &Case::needs_work);
  Marks marks;
  Novelty novelty;
  for (int index = 0; index < size(); ++index) {
    std::optional<Rejection> failure = failure_at(index, report, true);
    if (index < stored_count_) novelty.discount(cases_[index].test);
    if (!failure) novelty.count(cases_[index].test);
    marks.passed += static_cast<int>(!failure);
    if (!failure && cases_[index].needs_work) marks.earned += 1.0 / static_cast<double>(needing_work);
    if (!marks.first_failure) marks.first_failure = std::move(failure);
  }
  if (!novelty.shows_work()) marks.earned = 0;
  if (marks.first_failure && marks.first_failure->reason == run::reason::kWrongOutput)
    marks.first_failure->detail = smallest_counterexample(report);
  return marks;
}

}  // namespace kgen::eval
