#include "judge/draw/boundary_search.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "extractor/run/rejected.h"
#include "judge/tolerance.h"
#include "support/random.h"

namespace kgen::eval {
namespace {

// The search makes thousands of runs, and a flipped comparison may never end a loop.
constexpr std::uint64_t kSearchSteps = 10'000;

constexpr int kRunsPerFreshInput = 40;
constexpr int kAttemptsPerGoal = 100;
constexpr int kFlipsPerGoal = 24;
constexpr double kNearMiss = 1e-4;
constexpr std::size_t kMostNearMisses = 4;
constexpr int kSecantSteps = 4;
constexpr std::size_t kMostVisits = 400;

// A test in which the comparison's left side is below (-1), at (0) or above (1) its right, and the outputs show it.
using Goal = std::pair<Site, int>;

struct Progress {
  bool met = false;
  int flips = 0;
};

// A launch that the reference gets through.
struct Visit {
  Launch launch;
  std::map<Site, std::vector<Comparison>> comparisons;
};

// One number of a launch.
struct Place {
  std::size_t field = 0;
  std::size_t at = 0;
  bool is_asked_its_sign = false;  // Then the kernel expects it to be negative at times, whatever its name.
};

double gap_of(const Comparison& comparison) { return comparison.left - comparison.right; }

}  // namespace

struct BoundarySearch::State {
  using Shown = std::vector<std::pair<Goal, std::optional<std::vector<Argument>>>>;

  State(Reference& reference, const TestOrder& order)
      : reference_(reference), layout_(reference.layout()), order_(order), random_(order.seed, 0, "boundaries") {}

  std::optional<Test> fair_test(const Launch& launch, const ProbedRun& run) {
    work_left_ -= kRunsPerTest * run.work;
    return reference_.fair_test(launch, run);
  }

  // Each with the outputs that the other answer to its comparison gives, or none where being reached is enough.
  Shown unmet_goals_shown(const Launch& launch, const ProbedRun& run) {
    std::map<Goal, bool> reached;
    for (const Comparison& comparison : run.trace.comparisons) {
      reached[{comparison.site, order_of(comparison.left, comparison.right)}] = comparison.in_builtin;
    }
    reference_.limit_steps(kSearchSteps);
    const Test exact{launch, run.outputs};
    Shown shown;
    for (const auto& [goal, in_builtin] : reached) {
      // A builtin is not the answer's to get wrong, but each of its branches may hide what the answer gives it.
      for (const int order : {-1, 0, 1}) goals_.try_emplace({goal.first, order}, Progress{in_builtin && order == 0});
      Progress& progress = goals_[goal];
      if (progress.met || progress.flips >= kFlipsPerGoal) continue;
      std::optional<ProbedRun> flipped;
      if (!in_builtin) {
        --runs_left_;
        work_left_ -= run.work;
        flipped = reference_.run(launch, {.flipped_site = goal.first, .flipped_order = goal.second});
      }
      if (!flipped) {
        shown.emplace_back(goal, std::nullopt);
      } else if (tells_apart(layout_, exact, flipped->outputs)) {
        shown.emplace_back(goal, std::move(flipped->outputs));
      }
      progress.flips += static_cast<int>(searching());
    }
    return shown;
  }

  bool searching() const { return runs_left_ > 0; }

  // Returns whether the test meets any of the goals.
  bool meet(const Test& test, const Shown& shown) {
    bool any = false;
    for (const auto& [goal, flipped] : shown) {
      if (flipped && !tells_apart(layout_, test, *flipped)) continue;
      goals_[goal].met = any = true;
    }
    return any;
  }

  static Visit visit_of(const Launch& launch, const ProbedRun& run) {
    Visit visit{launch};
    for (const Comparison& comparison : run.trace.comparisons) visit.comparisons[comparison.site].push_back(comparison);
    return visit;
  }

  void remember(Visit visit) {
    if (visits_.size() >= kMostVisits) return;
    const Visit& kept = visits_.emplace_back(std::move(visit));
    for (const auto& [site, comparisons] : kept.comparisons) visits_by_site_[site].push_back(&kept);
  }

  // Runs the launch with one number changed, and keeps it as a test if it meets a goal.
  std::optional<Visit> try_value(Launch launch, Place place, double value) {
    const Scalar scalar = layout_.fields[place.field].scalar;
    std::vector<double>& values = launch.inputs[place.field].values;
    values[place.at] = is_float(scalar) ? value : std::round(value);
    const Promise promise = order_.promises[place.field];
    if (!std::isfinite(value) || (promise.not_negative && value < 0 && !place.is_asked_its_sign) ||
        (promise.sorted && !std::ranges::is_sorted(values))) {
      return std::nullopt;
    }
    try {
      launch = run::normalized(layout_, std::move(launch));
    } catch (const run::Rejected&) {
      return std::nullopt;  // The number does not fit its type.
    }
    --runs_left_;
    reference_.limit_steps(kSearchSteps);
    const std::optional<ProbedRun> run = reference_.run(launch);
    work_left_ -= run ? run->work : count_values(launch);
    if (!run) return std::nullopt;
    Visit visit = visit_of(launch, *run);
    if (reference_.has_hazards(*run)) return visit;
    const bool goes_further = std::ranges::any_of(
        visit.comparisons, [&](const auto& entry) { return !visits_by_site_.contains(entry.first); });
    const Shown shown = unmet_goals_shown(launch, *run);
    std::optional<Test> test = shown.empty() ? std::nullopt : fair_test(launch, *run);
    const bool is_telling = test && meet(*test, shown);
    if (is_telling) telling_.push_back(std::move(*test));
    if (is_telling || goes_further) remember(visit);
    return visit;
  }

  std::vector<Place> places_holding(const Launch& launch, const Comparison& comparison) const {
    std::vector<Place> places;
    for (std::size_t field = 0; field < launch.inputs.size(); ++field) {
      const std::vector<double>& values = launch.inputs[field].values;
      for (std::size_t at = 0; at < values.size(); ++at) {
        if (values[at] != 0 && (values[at] == comparison.left || values[at] == comparison.right)) {
          places.push_back({field, at, !comparison.in_builtin && std::min(comparison.left, comparison.right) <= 0});
        }
      }
    }
    return places;
  }

  std::optional<Place> choose_place(const Visit& visit, Site site) {
    const std::vector<Place> holders = places_holding(visit.launch, random_.pick(visit.comparisons.at(site)));
    if (!holders.empty() && random_.chance(0.5)) return random_.pick(holders);
    if (visit.launch.inputs.empty()) return std::nullopt;
    const std::size_t field = random_.next() % visit.launch.inputs.size();
    const std::size_t count = visit.launch.inputs[field].values.size();
    return count == 0 ? std::nullopt : std::optional(Place{field, random_.next() % count});
  }

  // Changes one number, and if that moves the comparison, follows the secant to where the goal lies.
  void attempt(const Goal& goal) {
    const auto [site, order] = goal;
    const auto starts = visits_by_site_.find(site);
    if (starts == visits_by_site_.end()) return;
    const Visit& start = *random_.pick(starts->second);
    const std::optional<Place> place = choose_place(start, site);
    if (!place) return;
    const auto value_in = [&](const Visit& visit) { return visit.launch.inputs[place->field].values[place->at]; };
    const bool is_real = is_float(layout_.fields[place->field].scalar);

    double last_value = value_in(start);
    const double step = is_real ? random_.pick({-1.0, -0.25, 0.25, 1.0}) : random_.pick({-1.0, 1.0});
    std::optional<Visit> visit = try_value(start.launch, *place, last_value + step);
    if (!visit || !visit->comparisons.contains(site)) return;
    const std::vector<Comparison>& before = start.comparisons.at(site);
    const auto moved = std::ranges::mismatch(before, visit->comparisons[site], {}, gap_of, gap_of);
    if (moved.in1 == before.end() || moved.in2 == visit->comparisons[site].end()) return;
    const std::size_t occurrence = moved.in1 - before.begin();
    double last_gap = gap_of(*moved.in1);
    const double size = std::min(std::abs(moved.in1->left), std::abs(moved.in1->right));
    const double wanted = order * (is_real ? random_.pick({0.05, 0.5}) * (size > 0 ? size : 1) : 1);

    for (int steps = 0; steps < kSecantSteps && !goals_[goal].met; ++steps) {
      if (!visit || visit->comparisons[site].size() <= occurrence) return;
      const double value = value_in(*visit);
      const double gap = gap_of(visit->comparisons[site][occurrence]);
      if (gap == last_gap || order_of(gap, 0) == order) return;
      const double next = value + (wanted - gap) * (value - last_value) / (gap - last_gap);
      last_value = value;
      last_gap = gap;
      visit = try_value(start.launch, *place, next);
    }
  }

  // A tie, with one of its sides moved just far enough to give the other answer. Rounding that side would undo it.
  void add_near_miss(Site site) {
    for (const Visit* visit : visits_by_site_[site]) {
      const std::vector<Comparison>& comparisons = visit->comparisons.at(site);
      const auto tie = std::ranges::find(comparisons, 0.0, gap_of);
      if (tie == comparisons.end() || tie->in_builtin) continue;
      for (const Place place : places_holding(visit->launch, *tie)) {
        if (!is_float(layout_.fields[place.field].scalar)) continue;
        const std::optional<ProbedRun> tied = reference_.run(visit->launch);
        for (const double share : {-kNearMiss, kNearMiss}) {
          Launch launch = visit->launch;
          double& value = launch.inputs[place.field].values[place.at];
          value = run::rounded(layout_.fields[place.field].scalar, value * (1 + share));
          const std::optional<ProbedRun> run = reference_.run(launch);
          if (!tied || !run || run->trace.outcomes == tied->trace.outcomes) continue;
          if (std::optional<Test> test = fair_test(launch, *run)) return near_misses_.push_back(std::move(*test));
        }
        return;
      }
    }
  }

  Reference& reference_;
  const run::ArgumentLayout& layout_;
  const TestOrder& order_;
  RandomStream random_;
  int runs_left_ = 0;
  std::int64_t work_left_ = 0;
  std::map<Goal, Progress> goals_;
  std::deque<Visit> visits_;
  std::map<Site, std::vector<const Visit*>> visits_by_site_;
  std::vector<Test> telling_;
  std::vector<Test> near_misses_;
};

BoundarySearch::BoundarySearch(Reference& reference, const TestOrder& order)
    : state_(std::make_unique<State>(reference, order)) {}
BoundarySearch::~BoundarySearch() = default;

void BoundarySearch::start_from(const Test& stored, const ProbedRun& run) {
  state_->meet(stored, state_->unmet_goals_shown(stored.launch, run));
  state_->remember(State::visit_of(stored.launch, run));
}

bool BoundarySearch::offer(const Launch& launch, const ProbedRun& run) {
  State& state = *state_;
  if (state.reference_.has_hazards(run)) return false;
  state.remember(State::visit_of(launch, run));
  const State::Shown shown = state.unmet_goals_shown(launch, run);
  state.reference_.limit_steps(kFreshSteps);
  std::optional<Test> test = shown.empty() ? std::nullopt : state.fair_test(launch, run);
  if (!test || !state.meet(*test, shown)) return false;
  state.telling_.push_back(std::move(*test));
  return true;
}

void BoundarySearch::search(int most_tests) {
  State& state = *state_;
  state.runs_left_ = kRunsPerFreshInput * state.order_.most_fresh;
  state.work_left_ = kWorkPerFreshInput * state.order_.most_fresh;
  for (int round = 0; round < kAttemptsPerGoal; ++round) {
    // An attempt may add goals, which a map's iterators survive.
    for (const auto& [goal, progress] : state.goals_) {
      if (state.runs_left_ <= 0 || state.work_left_ <= 0 || std::ssize(state.telling_) >= most_tests) return;
      if (!progress.met && progress.flips < kFlipsPerGoal) state.attempt(goal);
    }
  }
}

std::vector<Test> BoundarySearch::near_misses() {
  State& state = *state_;
  state.reference_.limit_steps(kSearchSteps);
  for (const auto& [goal, progress] : state.goals_) {
    if (goal.second == 0 && progress.met && state.near_misses_.size() < kMostNearMisses)
      state.add_near_miss(goal.first);
  }
  return std::move(state.near_misses_);
}

std::vector<Test>& BoundarySearch::tests() { return state_->telling_; }

}  // namespace kgen::eval
