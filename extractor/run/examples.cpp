#include "extractor/run/examples.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "extractor/run/compare.h"
#include "extractor/run/rejected.h"

namespace kgen::run {
namespace {

struct Candidate {
  const Launch* launch;
  Execution execution;
  std::optional<Rejection> flaw;  // Why this launch is no example. Another launch may do.
  bool known_stable = false;
};

std::optional<Rejection> find_unstorable(const ArgumentLayout& layout, const std::vector<Argument>& outputs) {
  for (const Argument& output : outputs) {
    const auto value = std::ranges::find_if_not(output.values, [](double number) { return std::isfinite(number); });
    if (value == output.values.end()) continue;
    const std::string place = fmt::format("{}[{}]", output.name, value - output.values.begin());
    if (is_float(std::ranges::find(layout.fields, output.name, &Field::name)->scalar)) {
      return Rejection{reason::kNotFinite, place + (std::isnan(*value) ? " is NaN" : " is infinite")};
    }
    return Rejection{reason::kNotExact, place + " is beyond 2^53, so a double cannot hold it"};
  }
  return std::nullopt;
}

// The runs that every launch goes through. Throws Rejected for a fault in the kernel itself.
Candidate try_launch(Executor& executor, const Launch& launch) {
  const ArgumentLayout& layout = executor.layout();
  Candidate candidate{&launch, executor.run(launch, {.coverage = true})};
  const std::vector<Argument>& outputs = candidate.execution.outputs;
  candidate.flaw = find_unstorable(layout, outputs);

  // One run tests the other guard, the other fill and the other order. Only a difference needs more to explain it.
  const Execution reversed = executor.run(launch, {.placement = Placement::AtStart, .order = ThreadOrder::Reverse});
  if (first_difference(layout, launch, outputs, reversed.outputs, Tolerance::Exact)) {
    executor.run_guarded(launch);
    if (candidate.flaw) return candidate;
    if (const auto race = first_difference(layout, launch, outputs, reversed.outputs, Tolerance::Coarse)) {
      throw Rejected(reason::kOrderDependent, "with the threads in reverse order " + *race);
    }
    if (const auto drift = first_difference(layout, launch, outputs, reversed.outputs, Tolerance::ByType)) {
      candidate.flaw = {reason::kOrderDependent, "with the threads in reverse order " + *drift};
    }
  }

  if (std::ranges::any_of(layout.arrays, [](const ArraySlot& slot) { return slot.rank > 1; })) {
    const Execution padded = executor.run(launch, {Placement::PaddedRows});
    if (const auto difference = first_difference(layout, launch, outputs, padded.outputs, Tolerance::Exact)) {
      throw Rejected(reason::kOutOfBounds, "it reads outside a row: with gaps between the rows " + *difference);
    }
  }
  return candidate;
}

// A branch on a value that is only rounding noise, such as a singular matrix's determinant, survives each nudge
// half the time.
constexpr int kNudges = 16;

// Moves the last bit of the float16 inputs, or of the wider floats. Each odd `pattern` mirrors the one before it.
// Zeros stay: they are exact on every device, and kernels use them as flags.
std::optional<Launch> nudged(const ArgumentLayout& layout, Launch launch, bool halves, int pattern) {
  RandomStream directions(0, pattern / 2, "nudge");
  const bool mirrored = pattern % 2 != 0;
  bool moved = false;
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const Scalar scalar = layout.fields[index].scalar;
    if (!is_float(scalar) || (scalar == Scalar::Float16) != halves) continue;
    for (double& value : launch.inputs[index].values) {
      if (value == 0) continue;
      const double next = neighbour(scalar, value, directions.chance(0.5) != mirrored);
      if (std::isfinite(next)) value = next;
      moved = true;
    }
  }
  return moved ? std::optional(std::move(launch)) : std::nullopt;
}

std::optional<Rejection> find_instability(Executor& executor, const Candidate& candidate) {
  const ArgumentLayout& layout = executor.layout();
  const std::string context = "with the last bit of the inputs changed ";
  for (const bool halves : {false, true}) {
    for (int pattern = 0; pattern < kNudges; ++pattern) {
      const std::optional<Launch> launch = nudged(layout, *candidate.launch, halves, pattern);
      if (!launch) break;
      try {
        const std::vector<Argument> outputs = executor.run(*launch, {}).outputs;
        const auto difference = first_difference(layout, *launch, candidate.execution.outputs, outputs,
                                                 halves ? Tolerance::Coarse : Tolerance::Fine);
        if (difference) return Rejection{reason::kUnstable, context + *difference};
      } catch (const Rejected& fault) {
        return Rejection{reason::kUnstable, context + fault.what()};
      }
    }
  }
  return std::nullopt;
}

// The launch with its shapes kept and its floats, or all of its values, taken from another.
Launch with_values_of(const ArgumentLayout& layout, Launch launch, const Launch& donor, bool floats_only) {
  if (!floats_only) launch.objects = donor.objects;
  for (std::size_t index = 0; index < layout.fields.size(); ++index) {
    const std::vector<double>& given = donor.inputs[index].values;
    if (given.empty() || (floats_only && !is_float(layout.fields[index].scalar))) continue;
    std::vector<double>& values = launch.inputs[index].values;
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = given[at % given.size()];
  }
  return launch;
}

// Whether the kernel stores anything else on `other`. What it leaves alone both times is no evidence.
bool responds_to(Executor& executor, const Candidate& candidate, const Launch& other) {
  std::vector<Argument> outputs;
  try {
    outputs = executor.run(other, {}).outputs;
  } catch (const Rejected&) {
    return true;  // Borrowed indices need not fit these shapes, and only a kernel that uses them can tell.
  }
  for (std::size_t index = 0; index < other.inputs.size(); ++index) {
    const Argument& first_input = candidate.launch->inputs[index];
    const Argument& second_input = other.inputs[index];
    const std::vector<double>& first = final_values(first_input, candidate.execution.outputs);
    const std::vector<double>& second = final_values(second_input, outputs);
    for (std::size_t at = 0; at < first.size(); ++at) {
      const bool written = first[at] != first_input.values[at] || second[at] != second_input.values[at];
      if (written && first[at] != second[at]) return true;
    }
  }
  return false;
}

bool depends_on_inputs(Executor& executor, const Candidate& candidate, std::span<const Launch> donors) {
  for (const bool floats_only : {true, false}) {
    for (const Launch& donor : donors) {
      const Launch other = with_values_of(executor.layout(), *candidate.launch, donor, floats_only);
      if (other != *candidate.launch && responds_to(executor, candidate, other)) return true;
    }
  }
  return false;
}

// Ranks a pair by the outcomes that it covers, then by whether its two launches go different ways, then by paths.
auto merit(const Coverage& first, const Coverage& second) {
  int outcomes = 0;
  int paths = 0;
  bool differ = false;
  for (std::size_t index = 0; index < first.size(); ++index) {
    const unsigned both = first[index] | second[index];
    outcomes += std::popcount(both & kOutcomeBits);
    paths += std::popcount(both);
    differ = differ || ((first[index] ^ second[index]) & kOutcomeBits) != 0;
  }
  return std::tuple(outcomes, differ, paths);
}

std::vector<Candidate*> best_pair(std::vector<Candidate>& candidates) {
  std::vector<Candidate*> best;
  auto best_merit = std::tuple(-1, false, 0);
  for (auto second = candidates.begin(); second != candidates.end(); ++second) {
    for (auto first = candidates.begin(); first != second; ++first) {
      if (first->flaw || second->flaw || *first->launch == *second->launch) continue;
      const auto pair_merit = merit(first->execution.coverage, second->execution.coverage);
      if (pair_merit <= best_merit) continue;
      best_merit = pair_merit;
      best = {&*first, &*second};
    }
  }
  return best;
}

// Stability takes several runs, so it is tested only on launches that would be picked.
std::vector<Candidate*> best_stable_pair(Executor& executor, std::vector<Candidate>& candidates) {
  for (;;) {
    std::vector<Candidate*> pair = best_pair(candidates);
    for (Candidate* candidate : pair) {
      if (!candidate->known_stable) candidate->flaw = find_instability(executor, *candidate);
      candidate->known_stable = !candidate->flaw;
    }
    if (std::ranges::all_of(pair, &Candidate::known_stable)) return pair;
  }
}

std::ptrdiff_t count_flaws(const std::vector<Candidate>& candidates, std::string_view name) {
  return std::ranges::count_if(candidates,
                               [&](const Candidate& each) { return each.flaw && each.flaw->reason == name; });
}

std::optional<Rejection> commonest_flaw(const std::vector<Candidate>& candidates) {
  return std::ranges::max(
             candidates, {},
             [&](const Candidate& each) { return each.flaw ? count_flaws(candidates, each.flaw->reason) : 0; })
      .flaw;
}

}  // namespace

Choice choose_examples(Executor& executor, std::span<const Launch> launches) {
  std::vector<Candidate> candidates;
  for (const Launch& launch : launches) {
    Candidate& candidate = candidates.emplace_back(try_launch(executor, launch));
    if (!candidate.flaw && candidate.execution.outputs.empty()) {
      candidate.flaw = {reason::kChangesNoArray, "every array is the same after the launch"};
    }
  }
  // Two lucky launches do not redeem a kernel that mostly gives NaN.
  if (2 * count_flaws(candidates, reason::kNotFinite) > std::ssize(candidates)) return {{commonest_flaw(candidates)}};

  const std::vector<Candidate*> pair = best_stable_pair(executor, candidates);
  const Rejection independent{reason::kIndependentOfInputs, "it stores the same values whatever its inputs are"};
  if (pair.empty()) return {{commonest_flaw(candidates).value_or(independent)}, true};
  if (std::ranges::none_of(pair, [&](const Candidate* each) { return depends_on_inputs(executor, *each, launches); })) {
    return {{independent}, true};
  }
  Choice choice;
  for (Candidate* each : pair) choice.outcome.examples.push_back({*each->launch, std::move(each->execution.outputs)});
  return choice;
}

bool is_sound(Executor& executor, const Launch& launch) {
  try {
    return !try_launch(executor, launch).flaw;
  } catch (const Rejected&) {
    return false;
  }
}

}  // namespace kgen::run
