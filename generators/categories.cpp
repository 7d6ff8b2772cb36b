#include "generators/categories.h"

#include <algorithm>

namespace kgen::gen {
namespace {

using namespace trait;

void adjust_for_arithmetic(Policy& policy, RandomStream&) {
  policy.weights.own_job = 0;
  policy.weights.least_rules = 2;
}

void adjust_for_few_laws(Policy& policy, RandomStream&) { policy.weights.likeliest = 8e-6; }

void adjust_for_parameters(Policy& policy, RandomStream&) {
  policy.weights.literal = policy.weights.setting_in_array = 0;
  policy.weights.shared_value = 2;
}

// Few kernels are such tests, so most are long, and lean towards the rarer spellings.
void adjust_for_tests(Policy& policy, RandomStream& random) {
  policy.jobs = JobKind::Test;
  if (policy.budget > 10) policy.budget = random.between(250, 350);
  for (const Traits feature : {kAugmentedAssign, kAugmentedAssign, kHelperCall, kConstant, kStruct, kQuatOrTransform}) {
    if (random.chance(0.6)) policy.favour(feature);
  }
  policy.style.named_components = random.chance(0.8);
  policy.style.suffixed_types = random.chance(0.4);
  policy.style.bare_builtins = random.chance(0.4) && !(policy.ruled_out & kHelperCall);
  Weights& weights = policy.weights;
  weights.own_job = weights.unfavoured = weights.unusual_feature = weights.wanted = 1;
  weights.guard = weights.further_guard = weights.indirection = weights.batch = weights.commute = weights.layout = 0;
  weights.further_helper = weights.keyword_argument = 0.6;
  weights.least_helper_cost = 0;
  weights.literal = 0.1;
}

void adjust_for_trees(Policy& policy, RandomStream& random) {
  Weights& weights = policy.weights;
  if (random.chance(0.8)) return adjust_for_tests(policy, random);
  weights.own_job = 0;
  weights.least_rules = random.between(2, 3);
  weights.fold = 1;
  weights.longest_fold = 40;
  weights.reuse_local = weights.name_load = 0;
}

void adjust_for_tiles(Policy& policy, RandomStream& random) {
  policy.budget = std::min(policy.budget, 90);
  policy.weights.fold = std::min(policy.weights.fold, 0.3);  // Its calls are long enough already.
  policy.weights.fold_load = policy.weights.fold_whole = 0.1;
  policy.weights.likeliest = 3e-5;
  policy.weights.guard = 0.08;
  policy.weights.setting_in_array = 0;
  policy.allowed &= ~kFloat16;
  // Tile code leans on constants far more than other code does.
  if (random.chance(0.8)) policy.favour(kConstant);
  policy.allowed |= kHelperCall & ~policy.ruled_out;
}

void adjust_for_applications(Policy& policy, RandomStream&) {
  policy.weights.own_job = 0.85;
  policy.weights.formula_job = 0;
  policy.weights.likeliest = 4e-5;
}

void adjust_for_transfers(Policy& policy, RandomStream& random) {
  Weights& weights = policy.weights;
  weights.own_job = 0.2;
  weights.least_rules = 0;
  weights.derive = random.pick({0.0, 0.0, 0.2});
  weights.guard = 0.15;
  weights.indirection = 0.15;
  weights.fold = std::max(weights.fold, 0.3);
  weights.fold_load = weights.fold_whole = random.pick({0.5, 1.0, 1.0});
  weights.further_topic = random.pick({0.1, 0.4, 0.6});
  weights.rewrite *= 0.5;
  weights.unfavoured = 0.6;
  weights.likeliest = 2e-5;
}

// docs/generators.md says what each holds.
constexpr Category kCategories[] = {
    {.name = "arithmetic",
     .shows = kArithmetic,
     .excludes = kBuiltinCall | kMath | kFor | kWhile | kElse | kElif | kAtomic | kBitOps | kRandom | kQuatOrTransform |
                 kMatrix,
     .adjust = adjust_for_arithmetic},
    {.name = "vector", .shows = kVector, .needs = kVecOrMat},
    {.name = "matrix", .shows = kMatrix, .needs = kVecOrMat, .adjust = adjust_for_few_laws},
    {.name = "control_flow", .shows = kElse, .needs = kIf, .excludes = kElif},
    {.name = "math", .shows = kMath},
    {.name = "atomic", .shows = kAtomic, .needs = kAtomic},
    {.name = "nested", .shows = kNestedLoop, .needs = kFor},
    {.name = "multi_cond", .shows = kElif, .needs = kIf},
    {.name = "combined", .shows = kMath | kIf, .needs = kIf},
    {.name = "scalar_param", .shows = kScalarParameter, .excludes = kConstant, .adjust = adjust_for_parameters},
    {.name = "expression_tree", .adjust = adjust_for_trees},
    {.name = "cooperative",
     .excludes = kStruct | kQuatOrTransform | kStatic,
     .adjust = adjust_for_tiles,
     .block_wide = true,
     .share = 1.1,
     .crowding = 32},
    {.name = "application", .adjust = adjust_for_applications, .share = 4.4, .crowding = 4},
    {.name = "transfer", .adjust = adjust_for_transfers, .transfers = true, .share = 6, .crowding = 40},
};

}  // namespace

std::span<const Category> categories() { return kCategories; }

}  // namespace kgen::gen
