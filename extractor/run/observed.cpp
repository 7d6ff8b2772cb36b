#include "extractor/run/observed.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "extractor/run/compare.h"
#include "extractor/run/examples.h"
#include "extractor/run/rejected.h"

namespace kgen::run {
namespace {

constexpr std::size_t kFewestExamples = 2;  // Even if the second takes no new branch.
constexpr std::size_t kMostExamples = 4;

struct Reproduced {
  const Launch* launch;
  Execution execution;
};

// A program may pass one array for two parameters, and both then change. In an example they are apart.
std::vector<Argument> without_aliases(std::vector<Argument> observed, const std::vector<Argument>& written) {
  const auto is_written = [&](const Argument& output) {
    return std::ranges::count(written, output.name, &Argument::name) != 0;
  };
  std::vector<std::vector<double>> results;
  for (const Argument& output : observed) {
    if (is_written(output)) results.push_back(output.values);
  }
  std::erase_if(observed, [&](const Argument& output) {
    return !is_written(output) && std::ranges::count(results, output.values) != 0;
  });
  return observed;
}

// Where Warp's result was not seen, this run's stands.
std::vector<Argument> with_gaps_filled(const Example& example, const std::vector<Argument>& written) {
  std::vector<Argument> observed = example.outputs;
  for (Argument& output : observed) {
    const Argument& input = *std::ranges::find(example.launch.inputs, output.name, &Argument::name);
    const std::vector<double>& ours = final_values(input, written);
    for (std::size_t at = 0; at < std::min(output.values.size(), ours.size()); ++at) {
      if (std::isnan(output.values[at])) output.values[at] = ours[at];
    }
  }
  return observed;
}

// Throws Rejected.
Reproduced reproduce(Executor& executor, const Example& example) {
  Execution execution = executor.run(example.launch, {.coverage = true});
  const std::vector<Argument> expected =
      without_aliases(with_gaps_filled(example, execution.outputs), execution.outputs);
  if (const auto difference =
          first_difference(executor.layout(), example.launch, expected, execution.outputs, Tolerance::ByType)) {
    throw Rejected(reason::kWrongOutput, *difference);
  }
  if (execution.outputs.empty()) throw Rejected(reason::kChangesNoArray, "every array is the same after the launch");
  return {&example.launch, std::move(execution)};
}

int new_outcomes(const Coverage& coverage, const Coverage& reached) {
  int count = 0;
  for (std::size_t index = 0; index < coverage.size(); ++index)
    count += std::popcount(static_cast<unsigned>(coverage[index] & ~reached[index] & kOutcomeBits));
  return count;
}

}  // namespace

RunOutcome pick_observed(Executor& executor, std::span<const Example> observed) {
  RunOutcome outcome;
  std::vector<Reproduced> candidates;
  for (const Example& example : observed) {
    try {
      candidates.push_back(reproduce(executor, example));
    } catch (const Rejected& rejected) {
      if (!outcome.rejection) outcome.rejection = rejected.rejection();
    }
  }
  if (candidates.empty()) return outcome;

  outcome.rejection = Rejection{reason::kUnsound, "its result depends on the order of threads or on stray memory"};
  Coverage reached(candidates.front().execution.coverage.size());
  const auto gain = [&](const Reproduced& candidate) { return new_outcomes(candidate.execution.coverage, reached); };
  while (!candidates.empty() && outcome.examples.size() < kMostExamples) {
    const auto best = std::ranges::max_element(candidates, {}, gain);
    if (gain(*best) == 0 && outcome.examples.size() >= kFewestExamples) break;
    if (is_sound(executor, *best->launch)) {
      for (std::size_t index = 0; index < reached.size(); ++index) reached[index] |= best->execution.coverage[index];
      outcome.examples.push_back({*best->launch, std::move(best->execution.outputs)});
      outcome.rejection.reset();
    }
    candidates.erase(best);
  }
  return outcome;
}

}  // namespace kgen::run
