#include "judge/draw/size_tests.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "judge/draw/fitter.h"
#include "judge/tolerance.h"
#include "support/random.h"

namespace kgen::eval {
namespace {

// Primes, a little past a warp, a block and the largest block.
constexpr int kPastWarp = 37;
constexpr int kPastBlock = 293;
constexpr int kPastLargestBlock = 1061;
constexpr int kPastInt16 = 1 << 15;
constexpr int kBlockSize = run::GpuKernel::kBlockSize;

// In ProbedRun's work. A size is tried only if it is expected to stay below its bound.
constexpr double kCheapWork = 150'000;
constexpr double kAffordableWork = 500'000;
constexpr double kMostWork = 2'500'000;

// For all the runs that go into one kind of test.
constexpr std::int64_t kThreadsBudget = 6'000'000;
constexpr std::int64_t kOtherBudget = 1'000'000;

constexpr std::uint64_t kMostRoomySteps = 50'000;
constexpr std::size_t kOneDenseIn = 5;
constexpr int kMostLargeAttempts = 3;
constexpr int kMostLongLoops = 3;
constexpr std::int64_t kMostFarValues = 900'000;
constexpr std::int64_t kUsualFarValues = 200'000;  // Past this, no more fields join the first.
constexpr std::int64_t kMostValuesInViews = 40'000;

class SizeTestMaker {
 public:
  SizeTestMaker(Reference& reference, std::span<const Launch> models, const TestOrder& order)
      : reference_(reference), layout_(reference.layout()), blocks_(order.blocks) {
    for (const Launch& model : models) {
      for (const Filling filling : {Filling::Mixed, Filling::Distinct})
        fitters_.emplace_back(reference, model, filling, order.seed + fitters_.size());
    }
    fitters_.emplace_back(reference, models.front(), Filling::Repeated, order.seed);
  }

  SizeTests make() && {
    const Budget budget(reference_, kThreadsBudget);
    for (std::size_t axis = 0; axis < fitters_.front().model().dim.size(); ++axis) add_many_threads(axis, budget);
    for (const bool rising : {true, false}) add_with_any([&](const Fitter& it) { return unequal(it, rising); });
    add_with_any([&](const Fitter& it) { return smallest(it); });
    add_with_any([&](const Fitter& it) { return thinnest(it); });
    if (const std::optional<Fit> narrow = with_few_threads(fitters_.front())) add_long_loops(fitters_.front(), *narrow);
    add_far_indices(fitters_.front());
    return std::move(result_);
  }

 private:
  bool is_along_lanes(const std::vector<int>& dim, std::size_t axis) const {
    return blocks_ == Blocks::AlongLastAxis && axis + 1 == dim.size();
  }

  void set_threads(std::vector<int>& dim, std::size_t axis, int threads) const {
    const int whole_blocks = axis == 0 ? (threads + kBlockSize - 1) / kBlockSize * kBlockSize : kBlockSize;
    dim[axis] = is_along_lanes(dim, axis) ? whole_blocks : threads;
  }

  std::optional<Test> test_of(const std::optional<Fit>& fit) {
    return fit && !fit->run.outputs.empty() ? reference_.fair_test(fit->launch, fit->run) : std::nullopt;
  }

  bool add(std::optional<Test> test) {
    if (test && std::ranges::count(result_.tests, test->launch, &Test::launch) == 0)
      result_.tests.push_back(std::move(*test));
    return test.has_value();
  }

  void add_with_any(const auto& make) {
    const Budget budget(reference_, kOtherBudget);
    for (const Fitter& fitter : fitters_) {
      if (add(test_of(make(fitter))) || budget.is_spent()) return;
    }
  }

  // `with_counts` also raises each number that equals the model's threads, as the step of a grid-stride loop does.
  std::optional<Fit> with_threads(const Fitter& fitter, std::size_t axis, int threads, bool with_counts) {
    const Sizes model = fitter.model_sizes();
    Sizes sizes = model;
    set_threads(sizes.dim, axis, threads);
    const int before = std::max(model.dim[axis], 1);
    for (const Knob& knob : fitter.knobs()) {
      if (with_counts && knob.array < 0 && fitter.model().inputs[knob.field].values == std::vector<double>(1, before))
        knob.in(sizes) = sizes.dim[axis] - before;
    }
    std::optional<Fit> fit = fitter.fit(sizes, threads / 2);
    const auto run = fit ? reference_.run(fit->launch, {.notes_touches = true}) : std::nullopt;
    if (!run) return std::nullopt;
    // Tiles are cut off at an array's end, so they ask for no more. An array that no thread indexes grows too.
    sizes = fit->sizes;
    for (int array = 0; array < std::ssize(sizes.shapes); ++array) {
      std::vector<int>& shape = sizes.shapes[array];
      const bool is_indexed =
          shape != model.shapes[array] || std::ranges::count(run->trace.touches, array, &Touch::array) > 0;
      if (!is_indexed && axis < shape.size() && shape[axis] >= before)
        shape[axis] = static_cast<int>((std::int64_t{shape[axis]} * sizes.dim[axis] + before - 1) / before);
    }
    return sizes.shapes == fit->sizes.shapes ? fit : fitter.fit(sizes);
  }

  // Whether the test fails without them. They may be idle, or only repeat what the others do.
  bool needs_threads_after(const Test& test, std::size_t axis, int threads) {
    Launch cut = test.launch;
    set_threads(cut.dim, axis, threads);
    const std::optional<ProbedRun> run = reference_.run(cut);
    return run && tells_apart(layout_, test, run->outputs);
  }

  // What follows the threads from one fit to the other follows them further.
  static Sizes extrapolated(const Fitter& fitter, Sizes from, Sizes to, std::size_t axis, int threads) {
    const double factor = static_cast<double>(threads - to.dim[axis]) / (to.dim[axis] - from.dim[axis]);
    for (const Knob& knob : fitter.knobs()) {
      const int growth = knob.in(to)-knob.in(from);
      if (growth > kPastWarp / 8) knob.in(to) += static_cast<int>(std::ceil(growth * factor));
    }
    return to;
  }

  std::optional<Test> longer_launch(const Fitter& fitter, const Fit& fit, std::size_t axis, bool with_counts) {
    const std::optional<Fit> half = with_threads(fitter, axis, kPastWarp / 2, with_counts);
    if (!half) return std::nullopt;
    // Where each thread visits all the others' elements, twice the threads take four times the steps.
    const bool is_quadratic = fit.run.steps > 3 * half->run.steps && fit.run.steps > kPastWarp * kPastWarp / 4;
    const auto others = static_cast<int>(product_of(fit.sizes.dim) / fit.sizes.dim[axis]);
    const int past_in_all = std::max(kPastBlock, (kPastLargestBlock + others - 1) / others);
    int failed = 0;
    for (const auto& [threads, bound] :
         {std::pair(kPastLargestBlock, kCheapWork), {past_in_all, kAffordableWork}, {kPastBlock, kMostWork}}) {
      const double factor = static_cast<double>(threads) / fit.sizes.dim[axis];
      if (threads == failed || static_cast<double>(fit.run.work) * factor * (is_quadratic ? factor : 1) > bound)
        continue;
      Sizes sizes = extrapolated(fitter, half->sizes, fit.sizes, axis, threads);
      set_threads(sizes.dim, axis, threads);
      const std::optional<Fit> longer = fitter.fit(sizes, threads / 2);
      if (longer && static_cast<double>(longer->run.work) > 2 * bound) continue;
      if (std::optional<Test> test = test_of(longer)) return test;
      failed = threads;
    }
    return std::nullopt;
  }

  // Tries each way of growing until the last threads matter, and otherwise keeps the first that is fair.
  void add_many_threads(std::size_t axis, const Budget& budget) {
    std::optional<Test> medium;
    std::optional<Test> large;
    int large_attempts = 0;
    const auto succeeds = [&](const Fitter& fitter, bool with_counts) {
      const Sizes model = fitter.model_sizes();
      const int threads = is_along_lanes(model.dim, axis) ? kPastLargestBlock : std::max(kPastWarp, model.dim[axis]);
      const std::optional<Fit> fit = with_threads(fitter, axis, threads, with_counts);
      std::optional<Test> test = test_of(fit);
      if (!test) return false;
      const bool is_busy = needs_threads_after(*test, axis, test->launch.dim[axis] / 2);
      if (is_busy || !medium) medium = std::move(test);
      // Each index of a kernel with tiles is a whole block already.
      if (!is_busy || blocks_ != Blocks::None || threads >= kPastLargestBlock || budget.is_spent()) return is_busy;
      test = longer_launch(fitter, *fit, axis, with_counts);
      const bool is_done =
          test && needs_threads_after(*test, axis,
                                      static_cast<int>(std::bit_floor(static_cast<unsigned>(test->launch.dim[axis]))));
      if (is_done || !large) large = std::move(test);
      return is_done || ++large_attempts == kMostLargeAttempts;
    };
    if (is_along_lanes(fitters_.front().model().dim, axis) && axis > 0) return;
    for (const bool with_counts : {false, true}) {
      if (std::ranges::any_of(fitters_,
                              [&](const Fitter& fitter) { return succeeds(fitter, with_counts) || budget.is_spent(); }))
        break;
    }
    if (medium && !result_.roomy && blocks_ == Blocks::None && medium->steps < kMostRoomySteps)
      result_.roomy = medium->launch;
    add(std::move(large));
    add(std::move(medium));
  }

  // Makes each axis longer than it need be, by an amount of its own. Where one must reach as far as another, only one
  // of the two orders parts them.
  std::optional<Fit> unequal(const Fitter& fitter, bool rising) const {
    Sizes sizes = fitter.model_sizes();
    const int rank = static_cast<int>(sizes.dim.size());
    for (int axis = 0; axis < rank; ++axis) {
      if (sizes.dim[axis] > 1) set_threads(sizes.dim, axis, 3 + (rising ? axis : rank - 1 - axis));
    }
    std::optional<Fit> fit = fitter.fit(sizes);
    std::vector<Knob> extents;
    std::ranges::copy_if(fitter.knobs(), std::back_inserter(extents), [](Knob it) { return it.array >= 0; });
    if (!rising) std::ranges::reverse(extents);
    const Budget budget(reference_, kOtherBudget);
    for (const Knob& knob : extents) {
      if (!fit || budget.is_spent()) break;
      sizes = fit->sizes;
      const auto is_taken = [&] {
        std::ptrdiff_t uses = std::ranges::count(sizes.dim, knob.in(sizes));
        for (const Knob& other : extents) uses += static_cast<int>(other.in(sizes) == knob.in(sizes));
        return uses > 1;
      };
      const int longest = knob.in(sizes) + (layout_.arrays[knob.array].rank > 2 ? 3 : 12);
      for (++knob.in(sizes); is_taken() && knob.in(sizes) < longest;) ++knob.in(sizes);
      if (std::optional<Fit> longer = fitter.fit(sizes)) fit = std::move(longer);
    }
    return fit;
  }

  // One thread, and arrays that are just long enough. It also makes the shortest counterexample.
  std::optional<Fit> smallest(const Fitter& fitter) const {
    Sizes sizes = fitter.model_sizes();
    for (std::size_t axis = 0; axis < sizes.dim.size(); ++axis) set_threads(sizes.dim, axis, 1);
    for (const Knob& knob : fitter.knobs()) {
      if (knob.array >= 0) knob.in(sizes) = 1;
    }
    return fitter.fit(sizes);
  }

  // The model's threads along the first axis, and a length of 1 for every other axis and every count that allows it.
  std::optional<Fit> thinnest(const Fitter& fitter) const {
    Sizes sizes = fitter.model_sizes();
    for (std::size_t axis = 1; axis < sizes.dim.size(); ++axis) set_threads(sizes.dim, axis, 1);
    for (const Knob& knob : fitter.knobs()) {
      const Argument& input = fitter.model().inputs[knob.field];
      if (knob.array >= 0) {
        knob.in(sizes) = 1;
      } else if (input.shape.empty() && input.values.size() == 1 && input.values[0] > 1 &&
                 input.values[0] < kPastWarp) {
        knob.in(sizes) = 1 - static_cast<int>(input.values[0]);
      }
    }
    return fitter.fit(sizes);
  }

  std::optional<Fit> with_few_threads(const Fitter& fitter) const {
    for (const int most : {2, kPastWarp}) {
      Sizes sizes = fitter.model_sizes();
      for (std::size_t axis = 0; axis < sizes.dim.size(); ++axis)
        set_threads(sizes.dim, axis, std::min(sizes.dim[axis], most));
      std::optional<Fit> fit = fitter.fit(sizes);
      if (fit && !fit->run.outputs.empty()) return fit;
    }
    return std::nullopt;
  }

  // A knob bounds a loop if turning it takes more steps.
  void add_long_loops(const Fitter& fitter, const Fit& narrow) {
    int added = 0;
    const Budget budget(reference_, kOtherBudget);
    for (const Knob& knob : fitter.knobs()) {
      if (budget.is_spent()) return;
      const auto turned = [&](int turns) {
        Sizes sizes = narrow.sizes;
        knob.in(sizes) += turns;
        return fitter.fit(sizes);
      };
      constexpr int kProbe = 4;
      const std::optional<Fit> once = turned(kProbe);
      if (!once || once->run.steps < narrow.run.steps + kProbe) continue;
      const std::optional<Fit> twice = turned(2 * kProbe);
      if (!twice || twice->run.steps < once->run.steps + kProbe) continue;
      const auto work_of = [](const Fit& fit) { return static_cast<double>(fit.run.work - count_values(fit.launch)); };
      const double first = work_of(*once) - work_of(narrow);
      const double bend = std::max(0.0, work_of(*twice) - work_of(*once) - first);
      for (const int turns : {kPastLargestBlock, kPastBlock, kPastWarp}) {
        const double probes = static_cast<double>(turns) / kProbe;
        if (probes * (first + bend * probes / 2) > (turns == kPastWarp ? kAffordableWork : kCheapWork)) continue;
        if (!add(test_of(turned(turns)))) continue;
        if (++added == kMostLongLoops) return;
        break;
      }
    }
  }

  // An integer is an index if some array must grow with it. The arrays' other axes are as short as they can be.
  void add_far_indices(const Fitter& fitter) {
    Sizes thin = fitter.model_sizes();
    for (std::size_t axis = 0; axis < thin.dim.size(); ++axis)
      set_threads(thin.dim, axis, axis + 1 < thin.dim.size() ? 1 : thin.dim[axis]);
    for (const Knob& knob : fitter.knobs()) {
      if (knob.array >= 0 && layout_.arrays[knob.array].rank > 1) knob.in(thin) = 1;
    }
    std::optional<Fit> start = fitter.fit(thin);
    if (!start || start->run.outputs.empty()) start = fitter.fit(fitter.model_sizes());
    if (!start) return;
    // The number of values that the fields bring when they are far, if they are indices or offsets.
    const auto cost_of = [&](std::span<const std::size_t> fields) -> std::optional<std::int64_t> {
      const std::optional<Fit> near = fitter.fit(shifted(start->sizes, fields, kPastBlock), kPastBlock);
      if (!near || near->run.outputs.empty() || near->run.steps > start->run.steps + kPastBlock / 2)
        return std::nullopt;
      const std::int64_t growth = count_values(near->launch) - count_values(start->launch);
      if (growth < kPastBlock / 2 && !is_rising(fitter.model().inputs[fields.back()])) return std::nullopt;
      return growth * kPastInt16 / kPastBlock;
    };
    std::multimap<std::int64_t, std::size_t> by_cost;
    const Budget budget(reference_, kOtherBudget);
    for (std::size_t field = 0; field < layout_.fields.size() && !budget.is_spent(); ++field) {
      if (!is_integer(layout_.fields[field].scalar) || size_in_bytes(layout_.fields[field].scalar) < 4) continue;
      if (const auto cost = cost_of({&field, 1})) by_cost.emplace(*cost, field);
    }
    std::vector<std::size_t> chosen;
    for (const auto& [cost, field] : by_cost) {
      if (!chosen.empty() && budget.is_spent()) break;
      chosen.push_back(field);
      const std::int64_t most =
          chosen.size() == 1 ? kMostFarValues : std::max(kUsualFarValues, by_cost.begin()->first * 9 / 8);
      if (cost_of(chosen).value_or(most + 1) > most) chosen.pop_back();
    }
    // Together they may overflow a product, where the first alone does not.
    while (!chosen.empty() && !add(test_of(fitter.fit(shifted(start->sizes, chosen, kPastInt16), kPastInt16))))
      chosen.resize(chosen.size() > 1 ? 1 : 0);
  }

  static Sizes shifted(Sizes sizes, std::span<const std::size_t> fields, int distance) {
    for (const std::size_t field : fields) sizes.added[field] += distance;
    return sizes;
  }

  Reference& reference_;
  const run::ArgumentLayout& layout_;
  Blocks blocks_;
  std::vector<Fitter> fitters_;
  SizeTests result_;
};

// Every second or third element of a larger array, whose axes may be in reverse order.
std::vector<int> draw_strides(const std::vector<int>& shape, RandomStream& random) {
  const bool transposed = random.chance(0.5);
  std::vector<int> strides(shape.size());
  int stride = random.between(2, 3);
  for (std::size_t turn = 0; turn < shape.size(); ++turn) {
    const std::size_t axis = transposed ? turn : shape.size() - 1 - turn;
    strides[axis] = stride;
    stride *= shape[axis] + (shape.size() == 2 ? 1 : 0);
  }
  return strides;
}

}  // namespace

SizeTests make_size_tests(Reference& reference, std::span<const Launch> models, const TestOrder& order) {
  return SizeTestMaker(reference, models, order).make();
}

void make_views(Reference& reference, std::span<Test> tests, std::uint64_t seed) {
  RandomStream random(seed, 0, "views");
  const run::ArgumentLayout& layout = reference.layout();
  const auto size_of = [](const Test& test) { return count_values(test.launch) + product_of(test.launch.dim); };
  // The smallest is left as it is, to be a simple counterexample.
  const auto smallest = std::ranges::min_element(tests, {}, size_of);
  for (std::size_t number = 0; number < tests.size(); ++number) {
    if (number % kOneDenseIn == 0 || &tests[number] == &*smallest || size_of(tests[number]) > kMostValuesInViews)
      continue;
    Launch launch = tests[number].launch;
    for (std::size_t index = 0; index < layout.fields.size(); ++index) {
      const int array = layout.fields[index].array;
      if (array < 0 || layout.arrays[array].indexed || launch.inputs[index].values.empty()) continue;
      const std::vector<int>& first = launch.inputs[layout.arrays[array].first_field].strides;
      launch.inputs[index].strides = first.empty() ? draw_strides(launch.inputs[index].shape, random) : first;
    }
    if (reference.gives(launch, tests[number].outputs)) tests[number].launch = std::move(launch);
  }
}

}  // namespace kgen::eval
