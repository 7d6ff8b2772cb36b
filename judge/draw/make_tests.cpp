#include "judge/draw/make_tests.h"

#include <algorithm>

#include "judge/draw/boundary_search.h"
#include "judge/draw/fitter.h"
#include "judge/draw/size_tests.h"
#include "judge/draw/value_tests.h"

namespace kgen::eval {
namespace {

constexpr int kFewestOffers = 6;
constexpr int kPlainOffers = 12;  // Those that become tests although they show no new side of a comparison.
constexpr std::size_t kMostModels = 2;

void append(std::vector<Test>& tests, std::vector<Test> more, std::size_t most) {
  for (Test& test : more) {
    if (tests.size() < most) tests.push_back(std::move(test));
  }
}

class TestMaker {
 public:
  TestMaker(run::Executor& executor, const TestOrder& order)
      : reference_(executor), order_(order), search_(reference_, order) {}

  std::vector<Test> make(std::span<const Launch> launches, int stored_count) && {
    for (const Launch& launch : launches.first(stored_count)) add_stored(launch);
    const std::span given = launches.subspan(stored_count);
    std::vector<Test> fresh = order_.may_search ? seek_tests(given) : fair_tests(given);
    append(stored_, std::move(fresh), stored_.size() + order_.most_fresh);
    return std::move(stored_);
  }

 private:
  void add_stored(const Launch& launch) {
    reference_.limit_steps(run::kMaxSteps);
    const ProbedRun run = reference_.vouch_for(launch);
    largest_work_ = std::max(largest_work_, run.work);
    search_.start_from(stored_.emplace_back(reference_.stored_test(launch, run)), run);
  }

  std::vector<Test> fair_tests(std::span<const Launch> launches) {
    std::vector<Test> tests;
    reference_.limit_steps(run::kMaxSteps);
    if (stored_.empty())
      reference_.excuse_what_is_common(launches.first(std::min<std::size_t>(launches.size(), kFewestOffers)));
    for (const Launch& launch : launches) {
      const std::optional<ProbedRun> run = reference_.run(launch);
      if (std::optional<Test> test = run ? reference_.fair_test(launch, *run) : std::nullopt)
        tests.push_back(std::move(*test));
    }
    return tests;
  }

  // A guess knows nothing of the sizes that the kernel needs.
  std::optional<Fit> fitted(const Launch& guess) {
    const Fitter fitter(reference_, guess, Filling::Mixed, order_.seed);
    Sizes sizes = fitter.model_sizes();
    if (order_.blocks != Blocks::AlongLastAxis) return fitter.fit(sizes);
    sizes.dim.back() = run::GpuKernel::kBlockSize;
    return fitter.fit(sizes, sizes.dim.back() / 2);
  }

  void weigh_guesses(std::span<const Launch> guesses) {
    std::vector<Launch> launches;
    for (const Launch& guess : guesses) {
      const std::optional<Fit> fit = fitted(guess);
      if (fit) largest_work_ = std::max(largest_work_, fit->run.work);
      launches.push_back(fit ? fit->launch : guess);
    }
    reference_.excuse_what_is_common(launches);
  }

  // They run from mild to bold, so those that there is time for are taken evenly.
  void offer_some(std::span<const Launch> launches) {
    const std::int64_t affordable = kWorkPerFreshInput * order_.most_fresh / (kRunsPerTest * largest_work_);
    const std::int64_t count = std::min(std::max<std::int64_t>(affordable, kFewestOffers), std::ssize(launches));
    for (std::int64_t number = 0; number < count; ++number) {
      reference_.limit_steps(kFreshSteps);
      Launch launch = launches[number * std::ssize(launches) / count];
      std::optional<ProbedRun> run;
      if (order_.guess_count == 0) {
        run = reference_.run(launch);
      } else if (std::optional<Fit> fit = fitted(launch)) {
        launch = std::move(fit->launch);
        run = std::move(fit->run);
      }
      if (!run || search_.offer(launch, *run)) continue;
      if (run->outputs.empty() || std::ssize(plain_) * count > number * kPlainOffers) continue;
      if (std::optional<Test> test = reference_.fair_test(launch, *run)) plain_.push_back(std::move(*test));
    }
  }

  // The stored examples have the values that the kernel was meant for. Failing those, the tests that reach furthest.
  std::vector<Launch> choose_models() {
    std::vector<const Test*> candidates;
    for (const std::vector<Test>* tests : {&stored_, &plain_, &search_.tests()}) {
      if (!candidates.empty() && !stored_.empty()) break;
      for (const Test& test : *tests) {
        if (!test.outputs.empty()) candidates.push_back(&test);
      }
    }
    std::vector<Launch> models;
    while (!candidates.empty() && models.size() < kMostModels) {
      const auto best = std::ranges::max_element(candidates, {}, [](const Test* test) {
        return std::pair(test->outputs.size(), std::ranges::count(test->branches, 1));
      });
      models.push_back((*best)->launch);
      candidates.erase(best);
    }
    return models;
  }

  std::vector<Test> stress_tests() {
    const std::vector<Launch> models = choose_models();
    if (models.empty() || order_.most_fresh == 0) return {};
    reference_.limit_steps(run::kMaxSteps);
    SizeTests sized = make_size_tests(reference_, models, order_);
    std::vector<const Launch*> others;
    for (const std::vector<Test>* tests : {&stored_, &search_.tests(), &plain_}) {
      for (const Test& test : *tests) others.push_back(&test.launch);
    }
    std::vector<Test> valued = make_value_tests(reference_, sized.roomy.value_or(models.front()), others, order_);
    append(sized.tests, std::move(valued), order_.most_fresh);
    return std::move(sized.tests);
  }

  std::vector<Test> seek_tests(std::span<const Launch> launches) {
    reference_.limit_steps(kFreshSteps);
    weigh_guesses(launches.first(order_.guess_count));
    offer_some(launches);
    search_.search(order_.most_fresh);
    std::vector<Test> stress = stress_tests();
    // Where the limit binds, each kind gets at least half of it.
    const std::size_t most = order_.most_fresh;
    std::vector<Test> tests;
    append(tests, std::move(search_.tests()), most - std::min(stress.size(), most / 2));
    append(tests, std::move(stress), most);
    append(tests, search_.near_misses(), most);
    append(tests, std::move(plain_), most);
    reference_.limit_steps(run::kMaxSteps);
    make_views(reference_, tests, order_.seed);
    return tests;
  }

  Reference reference_;
  const TestOrder& order_;
  BoundarySearch search_;
  std::int64_t largest_work_ = 1;  // Of a stored example or a guess.
  std::vector<Test> stored_;
  std::vector<Test> plain_;
};

}  // namespace

std::vector<Test> make_tests(run::Executor& executor, std::span<const Launch> launches, int stored_count,
                             const TestOrder& order) {
  return TestMaker(executor, order).make(launches, stored_count);
}

}  // namespace kgen::eval
