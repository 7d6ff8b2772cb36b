#include "judge/draw/value_tests.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "extractor/run/rejected.h"
#include "judge/draw/fitter.h"
#include "judge/tolerance.h"
#include "language/spatial_objects.h"
#include "support/random.h"

namespace kgen::eval {
namespace {

// Past 8 and 16 bits, a float32's 24, and 32, up to what a double holds. Going by steps stops an index at the first.
constexpr int kWidths[] = {9, 18, 26, 30, 31, 32, 40, 53};

constexpr std::int64_t kBudget = 1'500'000;  // For each of the three kinds.
constexpr std::size_t kFewValues = 4;
constexpr int kLongestFitted = 256;  // The narrowest of those widths takes an index past this.
constexpr std::size_t kNarrowingAttempts = 32;
constexpr double kLargestHalf = 65504;
constexpr int kMostLargeFields = 4;
constexpr int kMostNonFinite = 9;

enum class Signs : std::uint8_t { Both, Positive, Negative };

// Where exp overflows.
double overflow_of(Scalar scalar) { return scalar == Scalar::Float64 ? 710 : scalar == Scalar::Float32 ? 89 : 12; }

class ValueTestMaker {
 public:
  ValueTestMaker(Reference& reference, const Launch& model, const ProbedRun& baseline, const TestOrder& order)
      : reference_(reference),
        layout_(reference.layout()),
        model_(model),
        baseline_(baseline),
        promises_(order.promises),
        random_(order.seed, 0, "values") {
    for (std::size_t field = 0; field < layout_.fields.size(); ++field) {
      const Argument& input = model.inputs[field];
      // An array of zeros is likely an output.
      if (!input.shape.empty() && std::ranges::count(input.values, 0) == std::ssize(input.values)) continue;
      if (is_float(layout_.fields[field].scalar)) floats_.push_back(field);
      if (is_integer(layout_.fields[field].scalar) && !holds_object_ids(input)) integers_.push_back(field);
    }
  }

  std::vector<Test> make(std::span<const Launch* const> others) && {
    budget_.emplace(reference_, kBudget);
    if (baseline_.trace.asks_if_finite) add_non_finite();
    budget_.emplace(reference_, kBudget);
    add_large_floats();
    budget_.emplace(reference_, kBudget);
    add_wide_integers(others);
    return std::move(tests_);
  }

 private:
  struct Attempt {
    Launch launch;
    ProbedRun run;
  };

  std::optional<Attempt> attempt(Launch launch) {
    if (budget_->is_spent()) return std::nullopt;
    try {
      launch = run::normalized(layout_, std::move(launch));
    } catch (const run::Rejected&) {
      return std::nullopt;
    }
    std::optional<ProbedRun> run = reference_.run(launch);
    // A count that is raised sets the last threads to work.
    const auto is_slight = [](const auto& need) { return std::ranges::max(need.second) < kLongestFitted; };
    if (run && !run->trace.needs.empty() && std::ranges::all_of(run->trace.needs, is_slight)) {
      const Fitter fitter(reference_, launch, Filling::Mixed, 0);
      if (std::optional<Fit> fit = fitter.fit(fitter.model_sizes()))
        std::tie(launch, run) = std::pair(std::move(fit->launch), std::move(fit->run));
    }
    if (!run || reference_.has_hazards(*run) || run->outputs.empty()) return std::nullopt;
    return Attempt{std::move(launch), std::move(*run)};
  }

  bool add(const std::optional<Attempt>& attempted) {
    std::optional<Test> test = attempted ? reference_.fair_test(attempted->launch, attempted->run) : std::nullopt;
    if (test) tests_.push_back(std::move(*test));
    return test.has_value();
  }

  double with_sign(double size, Signs signs) {
    return signs == Signs::Negative || (signs == Signs::Both && random_.chance(0.5)) ? -size : size;
  }

  // A third of the elements get one component replaced. An answer need not expect NaN where the kernel does not ask.
  bool add_non_finite(std::size_t field, std::initializer_list<double> specials) {
    Launch launch = model_;
    std::vector<double>& values = launch.inputs[field].values;
    const std::size_t components = layout_.fields[field].components;
    const std::size_t step = values.size() >= 9 * components ? 3 : 1;
    for (std::size_t element = 0; element < values.size() / components; element += step)
      values[element * components + random_.next() % components] = specials.begin()[element / step % specials.size()];
    const std::optional<Attempt> attempted = attempt(std::move(launch));
    return attempted && attempted->run.trace.found_non_finite && add(attempted);
  }

  void add_non_finite() {
    for (const std::size_t field : floats_) {
      if (promises_[field].sorted || tests_.size() >= kMostNonFinite) continue;
      const double negative = promises_[field].not_negative ? HUGE_VAL : -HUGE_VAL;
      const bool has_room = product_of(model_.inputs[field].shape) >= 9;
      if (has_room && add_non_finite(field, {NAN, HUGE_VAL, negative})) continue;
      for (const double special : {static_cast<double>(NAN), HUGE_VAL, negative}) add_non_finite(field, {special});
    }
  }

  // The reference itself may overflow on one side, or at the larger size.
  bool add_large_floats(std::span<const std::size_t> fields, double least_exponent) {
    for (const double reach : {20.0, 2.0}) {
      for (const Signs signs : {Signs::Both, Signs::Positive, Signs::Negative}) {
        Launch launch = model_;
        for (const std::size_t field : fields) {
          const double overflow = overflow_of(layout_.fields[field].scalar);
          std::vector<double>& values = launch.inputs[field].values;
          for (double& value : values) {
            const double size = overflow * random_.uniform(values.size() > kFewValues ? 0.3 : 1.2, reach);
            value = with_sign(size, signs);
          }
          keep_promise(promises_[field], values);
        }
        const std::optional<Attempt> attempted = attempt(std::move(launch));
        const bool is_too_tame = attempted && attempted->run.trace.largest_exponent < least_exponent;
        if (is_too_tame && (signs != Signs::Both || model_.inputs[fields.front()].values.size() > kFewValues))
          return false;
        if (!is_too_tame && add(attempted)) return true;
      }
    }
    return false;
  }

  // Rounding a float that is only compared changes next to nothing, until the narrower type cannot hold it.
  void add_floats_past_half() {
    Launch launch = model_;
    for (const std::size_t field : floats_) {
      if (layout_.fields[field].scalar == Scalar::Float16) continue;
      std::vector<double>& values = launch.inputs[field].values;
      for (double& value : values) value = with_sign(random_.uniform(0.5, 3) * kLargestHalf, Signs::Both);
      keep_promise(promises_[field], values);
    }
    add(attempt(std::move(launch)));
  }

  void add_large_floats() {
    if (floats_.empty()) return;
    add_large_floats(floats_, 0);
    add_floats_past_half();
    if (baseline_.trace.largest_exponent == 0 || floats_.size() == 1) return;
    // Large numbers in one field may cancel or hide those in another.
    int added = 0;
    for (const std::size_t& field : floats_) {
      if (added < kMostLargeFields && add_large_floats({&field, 1}, 2 * baseline_.trace.largest_exponent + 4)) ++added;
    }
  }

  // An odd number of so many bits, which rounding changes.
  double draw_wide(int width) {
    const double lowest = std::ldexp(1.0, width - 1);
    return 2 * std::floor(random_.uniform(lowest, 2 * lowest) / 2) + 1;
  }

  // Among many values, some stay as they are, and some differ from that only in a high bit, which narrowing drops.
  void widen(Launch& launch, std::size_t field, int width, Signs signs) {
    std::vector<double>& values = launch.inputs[field].values;
    const bool are_many = values.size() > kFewValues;
    for (double& value : values) {
      const double high_bit = std::ldexp(1.0, width - 1);
      switch (are_many ? random_.between(0, 6) : 1) {
        case 0: break;
        case 1: value = with_sign(high_bit + std::fmod(std::abs(value), high_bit), signs); break;
        case 2: value = std::abs(value) < high_bit / 2 ? value + with_sign(high_bit / 2, signs) : value; break;
        case 3: value = with_sign(high_bit, signs); break;
        case 4: value = with_sign(draw_wide(random_.between(2, width)) - 1, signs); break;
        default: value = with_sign(draw_wide(width), signs);
      }
    }
    keep_promise(promises_[field], values);
  }

  // Returns the width of the test that it adds, or 0.
  int add_widest(std::size_t field, Signs signs) {
    const Scalar scalar = layout_.fields[field].scalar;
    const int full = std::min(8 * size_in_bytes(scalar) - (is_unsigned(scalar) ? 0 : 1), 53);
    std::vector<std::pair<int, Attempt>> attempts;
    for (const int step : kWidths) {
      Launch launch = model_;
      const int width = std::min(step, full);
      widen(launch, field, width, signs);
      std::optional<Attempt> attempted = attempt(std::move(launch));
      if (!attempted) break;
      attempts.emplace_back(width, std::move(*attempted));
      if (width == full) break;
    }
    for (auto& [width, attempted] : std::views::reverse(attempts)) {
      if (add(std::move(attempted))) return width;
    }
    return 0;
  }

  // Whether the outputs would differ if the field lost the upper half of its bits.
  bool shows_narrowing(const Test& test, std::size_t field) {
    const double span = std::ldexp(1.0, 4 * size_in_bytes(layout_.fields[field].scalar));
    const double lowest = is_unsigned(layout_.fields[field].scalar) ? 0 : -span / 2;
    Launch narrowed = test.launch;
    for (double& value : narrowed.inputs[field].values) value -= span * std::floor((value - lowest) / span);
    const std::optional<ProbedRun> run = reference_.run(narrowed);
    return !run || tells_apart(layout_, test, run->outputs);
  }

  void seek_narrowing(std::size_t field, int width, std::span<const Launch* const> others) {
    for (std::size_t number = 0; number < kNarrowingAttempts && !others.empty(); ++number) {
      Launch launch = *others[number % others.size()];
      widen(launch, field, width, is_unsigned(layout_.fields[field].scalar) ? Signs::Positive : Signs::Both);
      const std::optional<Attempt> attempted = attempt(std::move(launch));
      if (attempted && shows_narrowing({attempted->launch, attempted->run.outputs}, field) && add(attempted)) return;
    }
  }

  void add_wide_integers(std::span<const Launch* const> others) {
    Launch all_wide = model_;
    int wide_fields = 0;
    for (const std::size_t field : integers_) {
      const bool may_be_negative = !is_unsigned(layout_.fields[field].scalar) && !promises_[field].not_negative;
      const bool is_single = model_.inputs[field].values.size() <= kFewValues;
      int width = may_be_negative ? add_widest(field, is_single ? Signs::Negative : Signs::Both) : 0;
      if (width == 0 || is_single) width = add_widest(field, Signs::Positive);
      if (width == 0) continue;
      const bool is_past_half = width > 4 * size_in_bytes(layout_.fields[field].scalar);
      if (is_past_half && !shows_narrowing(tests_.back(), field)) seek_narrowing(field, width, others);
      widen(all_wide, field, width, Signs::Positive);
      ++wide_fields;
    }
    // Two wide numbers overflow a sum that the reference takes care to avoid.
    if (wide_fields > 1) add(attempt(std::move(all_wide)));
  }

  Reference& reference_;
  const run::ArgumentLayout& layout_;
  const Launch& model_;
  const ProbedRun& baseline_;
  const std::vector<Promise>& promises_;
  RandomStream random_;
  std::optional<Budget> budget_;
  std::vector<std::size_t> floats_;
  std::vector<std::size_t> integers_;
  std::vector<Test> tests_;
};

}  // namespace

std::vector<Test> make_value_tests(Reference& reference, const Launch& model, std::span<const Launch* const> others,
                                   const TestOrder& order) {
  const std::optional<ProbedRun> baseline = reference.run(model);
  if (!baseline) return {};
  reference.limit_steps(4 * baseline->steps + 1000);  // A wide integer may bound a loop.
  return ValueTestMaker(reference, model, *baseline, order).make(others);
}

}  // namespace kgen::eval
