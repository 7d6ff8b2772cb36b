#include "extractor/run/finite_differences.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "extractor/run/compare.h"
#include "extractor/run/gradients.h"
#include "extractor/run/rejected.h"
#include "support/random.h"

namespace kgen::run {
namespace {

// With more values than this, several move at once, each in a direction of its own.
constexpr std::size_t kMaxProbes = 1024;

// As shares of a value's size. A finer step gets past a kink or a bend, and a coarser one past rounding.
constexpr std::array kSteps = {0x1p-6, 0x1p-9, 0x1p-12, 0x1p-3};
constexpr double kSmallestSize = 0.25;
constexpr double kRelativeTolerance = 5e-3;
constexpr double kRelativeToleranceOfHalves = 2e-2;
constexpr double kAbsoluteTolerance = 1e-3;  // As a share of the typical gradient, like the next.
constexpr double kMostRounding = 0.05;
constexpr double kRoundingErrors = 4;  // In an output, in units of its last place.

double precision_of(Scalar scalar) {
  return scalar == Scalar::Float16 ? 0x1p-11 : scalar == Scalar::Float32 ? 0x1p-24 : 0x1p-53;
}

struct Value {
  std::size_t field;
  std::size_t at;
  double gradient;
  double direction;
};

// What moving some values does to the sum, for each unit that they move.
struct Slope {
  double measured = 0;
  double claimed = 0;
  double size = 0;      // Of the terms in `measured`.
  double rounding = 0;  // As much of it as the outputs' last bits could be.

  double error() const { return std::abs(measured - claimed); }
};

Slope mean(const Slope& up, const Slope& down) {
  return {(up.measured + down.measured) / 2, (up.claimed + down.claimed) / 2, (up.size + down.size) / 2,
          (up.rounding + down.rounding) / 4};
}

class Checker {
 public:
  Checker(Executor& executor, const Launch& launch, const Gradients& gradients)
      : executor_(executor),
        layout_(executor.layout()),
        launch_(launch),
        moved_(launch),
        outputs_(executor.run(launch, {}).outputs) {
    RandomStream directions(0, 0, "finite differences");
    double squares = 0;
    int count = 0;
    for (std::size_t field = 0; field < layout_.fields.size(); ++field) {
      const Scalar scalar = layout_.fields[field].scalar;
      if (scalar == Scalar::Float16) relative_tolerance_ = kRelativeToleranceOfHalves;
      if (!is_float(scalar) || layout_.fields[field].array < 0) continue;
      const Argument& input = launch.inputs[field];
      const Argument* seed = find_argument(gradients.seeds, input.name);
      if (seed != nullptr) seeds_.emplace_back(field, &seed->values);
      const std::vector<double> gradient = final_gradient(input, gradients);
      for (std::size_t at = 0; at < gradient.size(); ++at) {
        values_.push_back({field, at, gradient[at], directions.chance(0.5) ? 1.0 : -1.0});
        squares += gradient[at] * gradient[at];
        count += static_cast<int>(gradient[at] != 0);
      }
    }
    typical_ = std::min(1.0, std::sqrt(squares / std::max(count, 1)));
  }

  std::optional<Rejection> check() {
    const std::size_t probes = std::min(values_.size(), kMaxProbes);
    std::optional<Rejection> unmeasured;
    for (std::size_t probe = 0; probe < probes; ++probe) {
      std::vector<Value> group;
      for (std::size_t index = probe; index < values_.size(); index += probes) group.push_back(values_[index]);
      std::optional<Rejection> fault = check(group);
      if (fault && fault->reason == reason::kWrongGradient) return fault;
      if (!unmeasured) unmeasured = std::move(fault);
    }
    return unmeasured;
  }

 private:
  // Nothing if the kernel faults there. The slope is NaN if it gives no number.
  std::optional<Slope> measure(const std::vector<Value>& group, double step) {
    Slope slope;
    double distance = 0;
    for (const Value& value : group) {
      const double from = launch_.inputs[value.field].values[value.at];
      const double by = step * value.direction * std::max(std::abs(from), kSmallestSize);
      const double to = rounded(layout_.fields[value.field].scalar, from + by);
      moved_.inputs[value.field].values[value.at] = to;
      slope.claimed += value.gradient * (to - from);
      distance += (to - from) * value.direction / static_cast<double>(group.size());
    }
    const bool ran = distance != 0 && add_change_of_sum(slope);
    for (const Value& value : group)
      moved_.inputs[value.field].values[value.at] = launch_.inputs[value.field].values[value.at];
    if (!ran) return std::nullopt;
    return Slope{slope.measured / distance, slope.claimed / distance, slope.size / std::abs(distance),
                 slope.rounding / std::abs(distance)};
  }

  // Outputs are subtracted one by one, so that those that did not move add no rounding.
  bool add_change_of_sum(Slope& change) {
    std::vector<Argument> outputs;
    try {
      outputs = executor_.run(moved_, {}).outputs;
    } catch (const Rejected&) {
      return false;
    }
    for (const auto& [field, seeds] : seeds_) {
      const std::vector<double>& before = final_values(launch_.inputs[field], outputs_);
      const std::vector<double>& after = final_values(moved_.inputs[field], outputs);
      const double precision = kRoundingErrors * precision_of(layout_.fields[field].scalar);
      for (std::size_t at = 0; at < before.size(); ++at) {
        if (after[at] == before[at]) continue;
        const double term = (*seeds)[at] * (after[at] - before[at]);
        change.measured += term;
        change.size += std::abs(term);
        change.rounding += precision * std::abs((*seeds)[at] * before[at]);
      }
    }
    return std::isfinite(change.measured);
  }

  double tolerance(const Slope& slope) const {
    return relative_tolerance_ * std::min(slope.size, std::abs(slope.claimed) + typical_) +
           kAbsoluteTolerance * typical_ + slope.rounding;
  }

  // The central slope decides. Beside a kink or a jump, that of the smooth side does.
  std::optional<Rejection> check(const std::vector<Value>& group) {
    std::array<double, 3> least_error;
    least_error.fill(std::numeric_limits<double>::infinity());
    std::optional<Slope> previous;
    std::optional<Slope> confirmed;
    for (const double step : kSteps) {
      const std::optional<Slope> up = measure(group, step);
      const std::optional<Slope> down = measure(group, -step);
      const std::array sides = {up && down ? std::optional(mean(*up, *down)) : std::nullopt, up, down};
      for (std::size_t side = 0; side < sides.size(); ++side) {
        if (!sides[side]) continue;
        const Slope& slope = *sides[side];
        if (slope.rounding > kMostRounding * std::max(std::abs(slope.claimed), typical_)) continue;
        // Rounding must not excuse an error that an earlier step could see.
        if (slope.error() <= tolerance(slope) && 2 * slope.rounding < least_error[side]) return std::nullopt;
        least_error[side] = std::min(least_error[side], slope.error());
      }
      const std::optional<Slope>& central = sides[0];
      if (central && previous && 4 * std::abs(central->measured - previous->measured) < central->error() &&
          central->error() > 4 * tolerance(*central) && 4 * std::abs(up->measured - down->measured) < central->error())
        confirmed = central;
      previous = central;
    }
    const Value& first = group.front();
    const std::string place = fmt::format("{}[{}]{}", layout_.fields[first.field].name, first.at,
                                          group.size() > 1 ? " with the values that moved beside it" : "");
    if (!confirmed) return Rejection{reason::kNotSmooth, "no slope can be measured at " + place};
    return Rejection{reason::kWrongGradient,
                     fmt::format("the gradient of {} is {:.5g}, but finite differences give {:.5g}", place,
                                 confirmed->claimed * first.direction, confirmed->measured * first.direction)};
  }

  Executor& executor_;
  const ArgumentLayout& layout_;
  const Launch& launch_;
  Launch moved_;
  std::vector<Argument> outputs_;
  std::vector<std::pair<std::size_t, const std::vector<double>*>> seeds_;  // By field.
  std::vector<Value> values_;
  double typical_ = 1;  // The size of a gradient that is not zero, but at most 1.
  double relative_tolerance_ = kRelativeTolerance;
};

}  // namespace

std::optional<Rejection> compare_with_finite_differences(Executor& executor, const Launch& launch,
                                                         const Gradients& gradients) {
  return Checker(executor, launch, gradients).check();
}

}  // namespace kgen::run
