#include "dataset_tools/eval/spread.h"

#include <algorithm>
#include <cmath>

#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"

namespace kgen::eval {
namespace {

constexpr std::pair<Noise, int> kPatterns[] = {{Noise::Inexact, 4}, {Noise::All, 8}};

// A value that moves by this share of itself, while a comparison comes out differently, has jumped.
constexpr double kJump = 0.02;

// Widens the test's spread to cover the run, and returns whether the run leaves the test fair.
bool cover(const run::ArgumentLayout& layout, Test& test, const std::vector<Argument>& outputs, bool same_path) {
  bool fair = true;
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Argument& input = test.launch.inputs[index];
    const std::vector<double>& wanted = run::final_values(input, test.outputs);
    const std::vector<double>& got = run::final_values(input, outputs);
    if (&wanted == &got || wanted == got) continue;
    fair = fair && is_float(layout.fields[index].scalar);
    auto spread = std::ranges::find(test.spread, input.name, &Argument::name);
    if (spread == test.spread.end())
      spread = test.spread.insert(spread, {input.name, {}, std::vector(got.size(), 0.0)});
    for (std::size_t at = 0; at < got.size(); ++at) {
      const double distance = std::isfinite(got[at]) ? std::abs(got[at] - wanted[at]) : HUGE_VAL;
      spread->values[at] = std::max(spread->values[at], distance);
      fair = fair && std::isfinite(distance) && (same_path || distance <= kJump * std::abs(wanted[at]));
    }
  }
  return fair;
}

// (a + b) / 0 is an infinity, which a clamp may make finite again, while a / 0 + b / 0 can be NaN.
bool rests_on_an_infinity(run::Executor& executor, const Launch& launch, const ProbedRun& baseline) {
  if (!baseline.trace.made_infinity) return false;
  const std::optional<ProbedRun> spoiled = run_probed(executor, launch, {.spoils_infinities = true});
  return !spoiled ||
         run::first_difference(executor.layout(), launch, baseline.outputs, spoiled->outputs, run::Tolerance::Exact);
}

}  // namespace

std::optional<ProbedRun> run_probed(run::Executor& executor, const Launch& launch, const Disturbance& disturbance,
                                    run::ThreadOrder order) {
  start_probe(disturbance);
  try {
    std::vector<Argument> outputs = executor.run(launch, {.order = order}).outputs;
    return ProbedRun{std::move(outputs), finish_probe()};
  } catch (const run::Rejected&) {
    finish_probe();
    return std::nullopt;
  }
}

MeasuredTest measure_spread(run::Executor& executor, const Launch& launch, const ProbedRun& baseline) {
  MeasuredTest measured{{launch, baseline.outputs, {}, baseline.trace.branches}};
  const auto add = [&](const std::optional<ProbedRun>& run, bool any_path) {
    const bool same_path = any_path || (run && run->trace.outcomes == baseline.trace.outcomes);
    measured.fair = run && cover(executor.layout(), measured.test, run->outputs, same_path) && measured.fair;
  };
  for (const auto& [noise, count] : kPatterns) {
    for (int pattern = 0; pattern < count; ++pattern) {
      add(run_probed(executor, launch, {noise, pattern, noise == Noise::All ? &baseline.trace : nullptr}), false);
    }
  }
  add(run_probed(executor, launch, {}, run::ThreadOrder::Reverse), true);
  measured.fair = measured.fair && !rests_on_an_infinity(executor, launch, baseline);
  return measured;
}

}  // namespace kgen::eval
