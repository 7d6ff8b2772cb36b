#include "dataset_tools/eval/make_tests.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "dataset_tools/eval/spread.h"
#include "extractor/run/examples.h"
#include "extractor/run/rejected.h"
#include "support/random.h"

namespace kgen::eval {
namespace {

// A fresh launch must leave a slower but correct completion ten times as many steps.
constexpr std::uint64_t kFreshSteps = run::kMaxSteps / 10;
// The search makes thousands of runs, and a flipped comparison may never end a loop.
constexpr std::uint64_t kSearchSteps = 10'000;

// In numbers moved and operations done. Large launches get fewer tests, the same ones on any machine.
constexpr std::int64_t kWorkPerFreshInput = 400'000;
constexpr int kRunsPerTest = 20;  // To see whether it is sound, and how far rounding moves it.
constexpr int kFewestOffers = 6;

constexpr int kRunsPerFreshInput = 40;
constexpr int kAttemptsPerGoal = 100;
constexpr int kFlipsPerGoal = 24;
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
};

double gap_of(const Comparison& comparison) { return comparison.left - comparison.right; }

std::int64_t work_of(const Launch& launch, const ProbedRun& run) {
  std::uint64_t work = 2 * run.trace.operations;
  for (const Argument& input : launch.inputs) work += input.values.size();
  return static_cast<std::int64_t>(work);
}

class TestMaker {
 public:
  TestMaker(run::Executor& executor, const TestOrder& order)
      : executor_(executor),
        layout_(executor.layout()),
        most_fresh_(order.most_fresh),
        random_(order.seed, 0, "boundaries") {}

  void add_stored(const Launch& launch) {
    executor_.limit_steps(run::kMaxSteps);
    executor_.run(launch, {});  // Says what the fault is, if there is one.
    const ProbedRun run = run_probed(executor_, launch).value();
    largest_work_ = std::max(largest_work_, work_of(launch, run));
    const Test& test = stored_.emplace_back(measure_spread(executor_, launch, run).test);
    meet(test, unmet_goals_shown(launch, run));
    remember(visit_of(launch, run));
  }

  // They run from mild to bold, so those that there is time for are taken evenly.
  void offer_some(std::span<const Launch> launches) {
    const std::int64_t affordable = kWorkPerFreshInput * most_fresh_ / (kRunsPerTest * largest_work_);
    const std::int64_t count = std::min(std::max<std::int64_t>(affordable, kFewestOffers), std::ssize(launches));
    for (std::int64_t number = 0; number < count; ++number) offer(launches[number * std::ssize(launches) / count]);
  }

  void offer(const Launch& launch) {
    executor_.limit_steps(kFreshSteps);
    const std::optional<ProbedRun> run = run_probed(executor_, launch);
    if (!run) return;
    remember(visit_of(launch, *run));
    std::optional<Test> test = fair_test(launch, *run);
    if (!test) return;
    const bool is_telling = meet(*test, unmet_goals_shown(launch, *run));
    (is_telling ? telling_ : plain_).push_back(std::move(*test));
  }

  void search() {
    runs_left_ = kRunsPerFreshInput * most_fresh_;
    work_left_ = kWorkPerFreshInput * most_fresh_;
    for (int round = 0; round < kAttemptsPerGoal; ++round) {
      // An attempt may add goals, which a map's iterators survive.
      for (const auto& [goal, progress] : goals_) {
        if (runs_left_ <= 0 || work_left_ <= 0 || std::ssize(telling_) >= most_fresh_) return;
        if (!progress.met && progress.flips < kFlipsPerGoal) attempt(goal);
      }
    }
  }

  std::vector<Test> finish() {
    // The first plain ones are closest to the examples, so they tell least.
    const std::ptrdiff_t surplus = std::ssize(plain_) + std::ssize(telling_) - most_fresh_;
    std::move(plain_.begin() + std::clamp<std::ptrdiff_t>(surplus, 0, std::ssize(plain_)), plain_.end(),
              std::back_inserter(stored_));
    std::ranges::move(telling_, std::back_inserter(stored_));
    return std::move(stored_);
  }

 private:
  using Shown = std::vector<std::pair<Goal, std::optional<std::vector<Argument>>>>;

  std::optional<Test> fair_test(const Launch& launch, const ProbedRun& run) {
    work_left_ -= kRunsPerTest * work_of(launch, run);
    if (!run::is_sound(executor_, launch)) return std::nullopt;
    MeasuredTest measured = measure_spread(executor_, launch, run);
    return measured.fair ? std::optional(std::move(measured.test)) : std::nullopt;
  }

  // Each with the outputs that the other answer to its comparison gives, or none where being reached is enough.
  Shown unmet_goals_shown(const Launch& launch, const ProbedRun& run) {
    std::map<Goal, bool> reached;
    for (const Comparison& comparison : run.trace.comparisons) {
      reached[{comparison.site, order_of(comparison.left, comparison.right)}] = comparison.in_builtin;
    }
    executor_.limit_steps(kSearchSteps);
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
        work_left_ -= work_of(launch, run);
        flipped = run_probed(executor_, launch, {.flipped_site = goal.first, .flipped_order = goal.second});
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
    launch.inputs[place.field].values[place.at] = is_float(scalar) ? value : std::round(value);
    try {
      launch = run::normalized(layout_, std::move(launch));
    } catch (const run::Rejected&) {
      return std::nullopt;  // The number does not fit its type.
    }
    --runs_left_;
    executor_.limit_steps(kSearchSteps);
    const std::optional<ProbedRun> run = run_probed(executor_, launch);
    work_left_ -= run ? work_of(launch, *run) : largest_work_;
    if (!run) return std::nullopt;
    Visit visit = visit_of(launch, *run);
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
          places.push_back({field, at});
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

  run::Executor& executor_;
  const run::ArgumentLayout& layout_;
  int most_fresh_;
  RandomStream random_;
  int runs_left_ = 0;
  std::int64_t work_left_ = 0;     // For the search.
  std::int64_t largest_work_ = 1;  // Of a stored example.
  std::map<Goal, Progress> goals_;
  std::deque<Visit> visits_;
  std::map<Site, std::vector<const Visit*>> visits_by_site_;
  std::vector<Test> stored_;
  std::vector<Test> plain_;
  std::vector<Test> telling_;  // Each meets a goal that no test before it does.
};

}  // namespace

std::vector<Test> make_tests(run::Executor& executor, std::span<const Launch> launches, int stored_count,
                             const TestOrder& order) {
  TestMaker maker(executor, order);
  for (const Launch& launch : launches.first(stored_count)) maker.add_stored(launch);
  maker.offer_some(launches.subspan(stored_count));
  if (order.may_search) maker.search();
  return maker.finish();
}

}  // namespace kgen::eval
