#include "judge/draw/reference.h"

#include <algorithm>
#include <cmath>

#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"

namespace kgen::eval {
namespace {

using run::Placement;
using run::Tolerance;

struct Pattern {
  Noise noise;
  int number;
};
// A large launch gets only the first few.
constexpr Pattern kPatterns[] = {{Noise::Inexact, 0}, {Noise::Inexact, 1}, {Noise::All, 2}, {Noise::All, 4},
                                 {Noise::Inexact, 2}, {Noise::Inexact, 3}, {Noise::All, 0}, {Noise::All, 1},
                                 {Noise::All, 3},     {Noise::All, 5},     {Noise::All, 6}, {Noise::All, 7}};
constexpr std::size_t kPatternsIfLarge = 4;

// A value that moves by this share of itself has jumped.
constexpr double kJump = 0.02;
// Among thousands of values some always lie at a comparison's boundary. This share of a large launch's may jump.
constexpr double kMostJumps = 0.02;

bool is_finite(double value) { return std::isfinite(value); }

// Widens the test's spread to cover the run. Returns false if a number has become NaN or infinite, or the reverse.
bool cover(Test& test, const std::vector<Argument>& outputs) {
  bool stays_finite = true;
  for (const Argument& input : test.launch.inputs) {
    const std::vector<double>& wanted = run::final_values(input, test.outputs);
    const std::vector<double>& got = run::final_values(input, outputs);
    if (&wanted == &got || run::same_values(wanted, got)) continue;
    auto spread = std::ranges::find(test.spread, input.name, &Argument::name);
    if (spread == test.spread.end())
      spread = test.spread.insert(spread, {input.name, {}, std::vector(got.size(), 0.0)});
    for (std::size_t at = 0; at < got.size(); ++at) {
      if (run::same_values({&got[at], 1}, {&wanted[at], 1})) continue;
      const double distance = std::abs(got[at] - wanted[at]);
      spread->values[at] = std::max(spread->values[at], is_finite(distance) ? distance : HUGE_VAL);
      stays_finite = stays_finite && is_finite(got[at]) == is_finite(wanted[at]);
    }
  }
  return stays_finite;
}

// Whether the run changes no integer and, unless it took the same path, makes no float jump.
bool moves_smoothly(const run::ArgumentLayout& layout, const Test& test, const std::vector<Argument>& outputs,
                    bool same_path) {
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const std::vector<double>& wanted = run::final_values(test.launch.inputs[index], test.outputs);
    const std::vector<double>& got = run::final_values(test.launch.inputs[index], outputs);
    const bool is_real = is_float(layout.fields[index].scalar);
    if (&wanted == &got || (is_real && same_path)) continue;
    const auto is_near = [&](double a, double b) { return !(std::abs(a - b) > (is_real ? kJump * std::abs(a) : 0)); };
    if (!std::ranges::equal(wanted, got, is_near)) return false;
  }
  return true;
}

// A few runs may miss how far one value can move, so each gets at least its array's usual spread. One that jumps may
// land anywhere. Returns false if too many do.
bool loosen_spread(const run::ArgumentLayout& layout, Test& test) {
  for (Argument& spread : test.spread) {
    const auto input = std::ranges::find(test.launch.inputs, spread.name, &Argument::name);
    const bool is_real = is_float(layout.fields[input - test.launch.inputs.begin()].scalar);
    const std::vector<double>& wanted = run::final_values(*input, test.outputs);
    std::vector<double> moves;
    std::ranges::copy_if(spread.values, std::back_inserter(moves), [](double it) { return it > 0 && is_finite(it); });
    if (moves.empty()) continue;
    const auto middle = moves.begin() + (std::ssize(moves) - 1) / 2;
    std::ranges::nth_element(moves, middle);
    std::vector<double> sizes;
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      if (wanted[at] != input->values[at] && is_finite(wanted[at])) sizes.push_back(std::abs(wanted[at]));
    }
    const double mean = sizes.empty() ? 0 : std::reduce(sizes.begin(), sizes.end()) / static_cast<double>(sizes.size());
    const double usual = is_real && *middle <= kJump * mean ? *middle : 0;
    int jumps = 0;
    for (std::size_t at = 0; at < wanted.size(); ++at) {
      double& moved = spread.values[at];
      if (!is_finite(moved) || (moved == 0 && wanted[at] == input->values[at])) continue;
      const bool jumped = moved > (is_real ? kJump * std::max(std::abs(wanted[at]), kJump * mean) : 0);
      jumps += static_cast<int>(jumped);
      moved = jumped ? std::numeric_limits<float>::max() : 2 * std::max(moved, usual);
    }
    if (jumps > kMostJumps * static_cast<double>(sizes.size())) return false;
  }
  return true;
}

}  // namespace

std::optional<ProbedRun> Reference::run(const Launch& launch, const ProbeSettings& settings, run::RunStyle style) {
  start_probe(executor_, settings);
  try {
    ProbedRun run{executor_.run(launch, style), finish_probe()};
    run.work = static_cast<std::int64_t>(2 * run.trace.operations + run.steps) + count_values(launch);
    work_done_ += run.work;
    return run;
  } catch (const run::Rejected& fault) {
    work_done_ += 2 * static_cast<std::int64_t>(finish_probe().operations) + count_values(launch);
    last_fault_ = fault.rejection();
    return std::nullopt;
  }
}

// One run tests the other guard page, the other filling of unset memory and the other order, and finds races.
std::optional<ProbedRun> Reference::run_in_reverse(const Launch& launch) {
  return run(launch, {.notes_touches = !has_views(launch)}, {Placement::AtStart, run::ThreadOrder::Reverse});
}

ProbedRun Reference::vouch_for(const Launch& launch) {
  std::optional<ProbedRun> baseline = run(launch, {}, {});
  if (!baseline) throw run::Rejected(last_fault_.reason, last_fault_.detail);
  excused_hazards_ |= baseline->trace.hazards & ~kOutOfBounds;
  for (const run::Race& race : baseline->races) excused_races_.insert(race.memory);
  return std::move(*baseline);
}

void Reference::excuse_what_is_common(std::span<const Launch> guesses) {
  std::optional<std::uint32_t> common;
  for (const Launch& launch : guesses) {
    const std::optional<ProbedRun> guessed = run(launch, {}, {});
    if (!guessed) continue;
    common = common.value_or(~kOutOfBounds & ~kCrossedLimits) & guessed->trace.hazards;
    // One thread alone cannot race, so it is enough that any launch does.
    for (const run::Race& race : guessed->races) excused_races_.insert(race.memory);
  }
  excused_hazards_ |= common.value_or(0);
}

Test Reference::stored_test(const Launch& launch, const ProbedRun& baseline) {
  Test test{launch, baseline.outputs, {}, baseline.trace.branches, {}, baseline.steps};
  const std::optional<ProbedRun> reversed = run_in_reverse(launch);
  if (reversed) test.touches = reversed->trace.touches;
  measure_spread(test, baseline, reversed, false);
  return test;
}

bool Reference::is_sound(const Launch& launch, const ProbedRun& baseline, const ProbedRun& reversed) {
  const auto is_excused = [&](const run::Race& race) { return excused_races_.contains(race.memory); };
  if (has_hazards(reversed) || !std::ranges::all_of(reversed.races, is_excused)) return false;
  if (run::first_difference(layout(), launch, baseline.outputs, reversed.outputs, Tolerance::Coarse)) return false;
  // The probe does not see a tile's elements, so only gaps between the rows show one that is read past a row's end.
  const auto may_hide_a_read = [&](const run::ArraySlot& slot) {
    const auto array = static_cast<int>(&slot - layout().arrays.data());
    return slot.rank > 1 && std::ranges::count(reversed.trace.touches, array, &Touch::array) == 0;
  };
  const bool needs_another_run =
      std::ranges::any_of(layout().arrays, may_hide_a_read) ||
      run::first_difference(layout(), launch, baseline.outputs, reversed.outputs, Tolerance::Exact);
  return !needs_another_run || gives(launch, baseline.outputs);
}

// Returns whether rounding decides no branch that matters, and no integer. A broad measure takes fewer runs.
bool Reference::measure_spread(Test& test, const ProbedRun& baseline, const std::optional<ProbedRun>& reversed,
                               bool is_broad) {
  bool fair = true;
  const auto add = [&](const std::optional<ProbedRun>& other, bool any_path) {
    fair = other && cover(test, other->outputs) && fair;
    if (!fair || is_broad) return;
    fair = moves_smoothly(layout(), test, other->outputs, any_path || other->trace.outcomes == baseline.trace.outcomes);
  };
  add(reversed, true);
  for (const auto [noise, number] : std::span(kPatterns).first(is_broad ? kPatternsIfLarge : std::size(kPatterns))) {
    add(run(test.launch, {noise, number, noise == Noise::All ? &baseline.trace : nullptr}), false);
  }
  return fair && (!is_broad || loosen_spread(layout(), test));
}

std::optional<Test> Reference::fair_test(const Launch& launch, const ProbedRun& baseline) {
  if (has_hazards(baseline)) return std::nullopt;
  for (const Argument& output : baseline.outputs) {
    // An integer is infinite where a double cannot hold it. A float may be, if the kernel only passes that on.
    const bool is_real = is_float(std::ranges::find(layout().fields, output.name, &run::Field::name)->scalar);
    if ((!is_real || baseline.trace.made_non_finite) && !std::ranges::all_of(output.values, is_finite))
      return std::nullopt;
  }
  std::optional<ProbedRun> reversed = run_in_reverse(launch);
  if (!reversed || !is_sound(launch, baseline, *reversed)) return std::nullopt;
  Test test{launch, baseline.outputs, {}, baseline.trace.branches, std::move(reversed->trace.touches), baseline.steps};
  if (const bool is_given = !run::all_finite(launch.inputs); is_given || baseline.trace.made_non_finite) {
    const auto spoiled = run(launch, {.spoiling = is_given ? Spoiling::All : Spoiling::Made});
    if (!spoiled || !cover(test, spoiled->outputs) || !moves_smoothly(layout(), test, spoiled->outputs, false))
      return std::nullopt;
  }
  return measure_spread(test, baseline, reversed, is_large(launch)) ? std::optional(std::move(test)) : std::nullopt;
}

bool Reference::gives(const Launch& launch, const std::vector<Argument>& outputs) {
  const std::optional<ProbedRun> other = run(launch, {}, {.placement = Placement::PaddedRows, .finds_races = false});
  return other && !run::first_difference(layout(), launch, outputs, other->outputs, Tolerance::Exact);
}

}  // namespace kgen::eval
