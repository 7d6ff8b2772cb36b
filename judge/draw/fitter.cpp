#include "judge/draw/fitter.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "language/spatial_objects.h"

namespace kgen::eval {
namespace {

constexpr int kMostRounds = 12;
constexpr int kMostCountsInArray = 4;  // A longer array holds data.
constexpr int kThreadsLeftIdle = 2;    // So that the guard still matters.
constexpr double kLargestLimit = 1 << 20;

bool grow_to_needs(Sizes& sizes, const Trace& trace) {
  for (const auto& [array, extents] : trace.needs) {
    std::vector<int>& shape = sizes.shapes[array];
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = std::max(shape[axis], extents[axis]);
  }
  return !trace.needs.empty();
}

}  // namespace

Fitter::Fitter(Reference& reference, Launch model, Filling filling, std::uint64_t seed)
    : reference_(&reference), model_(std::move(model)), filling_(filling), seed_(seed) {
  const run::ArgumentLayout& layout = reference.layout();
  const auto add_counts = [&](bool in_arrays) {
    for (int field = 0; field < std::ssize(layout.fields); ++field) {
      const Argument& input = model_.inputs[field];
      const bool may_count = is_integer(layout.fields[field].scalar) && input.values.size() <= kMostCountsInArray;
      if (may_count && input.shape.empty() != in_arrays && !holds_object_ids(input)) knobs_.push_back({.field = field});
    }
  };
  // The likeliest limits come first.
  add_counts(false);
  for (int array = 0; array < std::ssize(layout.arrays); ++array) {
    if (model_.inputs[layout.arrays[array].first_field].values.empty()) continue;
    for (int axis = 0; axis < layout.arrays[array].rank; ++axis) knobs_.push_back({array, axis});
  }
  add_counts(true);
}

std::optional<Fit> Fitter::try_sizes(const Sizes& sizes, bool notes_largest) const {
  std::optional<Launch> launch = resized(reference_->layout(), model_, sizes, filling_, seed_);
  std::optional<ProbedRun> run = launch ? reference_->run(*launch, {.notes_largest = notes_largest}) : std::nullopt;
  return run ? std::optional(Fit{sizes, std::move(*launch), std::move(*run)}) : std::nullopt;
}

// Turns each knob by one until the small side of such a comparison moves, and then as far as it takes.
bool Fitter::raise_a_limit(Fit& fit, int reach, std::set<Site>& tried) const {
  std::map<Site, int> low_sides;
  for (const auto& [site, sides] : fit.run.trace.largest) {
    const auto [low, high] = std::minmax(sides[0], sides[1]);
    if (high >= reach && high < kLargestLimit && low > 0 && 4 * low < 3 * high && !fixed_limits_.contains(site) &&
        tried.insert(site).second)
      low_sides[site] = sides[0] < sides[1] ? 0 : 1;
  }
  bool raised = false;
  const Sizes before = fit.sizes;
  for (const Knob& knob : knobs_) {
    if (low_sides.empty()) break;
    Sizes turned = before;
    ++knob.in(turned);
    const std::optional<Fit> other = try_sizes(turned, true);
    if (!other) continue;
    const int start = knob.in(fit.sizes);
    std::erase_if(low_sides, [&](const auto& entry) {
      const auto [site, side] = entry;
      const std::array<double, 2>& sides = fit.run.trace.largest.at(site);
      const auto moved = other->run.trace.largest.find(site);
      if (moved == other->run.trace.largest.end()) return false;
      const double slope = moved->second[side] - sides[side];
      if (slope <= 0) return false;
      const double turns = std::ceil((sides[1 - side] + 1 - kThreadsLeftIdle - sides[side]) / slope);
      knob.in(fit.sizes) = std::max(knob.in(fit.sizes), start + static_cast<int>(turns));
      return raised = true;
    });
  }
  for (const auto& [site, side] : low_sides) fixed_limits_.insert(site);
  return raised;
}

std::optional<Fit> Fitter::fit(Sizes sizes, std::optional<int> reach) const {
  std::set<Site> tried;
  std::optional<Fit> best;  // A limit that is raised may take the kernel where no size helps.
  for (int round = 0; round < kMostRounds; ++round) {
    std::optional<Fit> fit = try_sizes(sizes, reach.has_value());
    if (!fit) break;
    if (grow_to_needs(sizes, fit->run.trace)) continue;
    if (reference_->has_hazards(fit->run)) break;
    const bool raised = reach && raise_a_limit(*fit, *reach, tried);
    std::swap(sizes, fit->sizes);
    best = std::move(fit);
    if (!raised) break;
  }
  return best;
}

}  // namespace kgen::eval
