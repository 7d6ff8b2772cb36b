#include "generators/categories.h"

#include <algorithm>

#include "generators/grammar/transfers.h"
#include "generators/tiles/tile_steps.h"

namespace kgen::gen {
namespace {

using namespace trait;

bool compose_atomic(Composer& composer) {
  if (!composer.add_step()) return false;
  composer.fill(0, 0);
  composer.store_results(kAtomic);
  return composer.has_used(kAtomic);
}

// A branch and a math function in one kernel, with vectors and loops too if the policy has them on.
bool compose_combined(Composer& composer) {
  for (const Traits subject : {kVector, kFor, kMath, kIf}) {
    if (composer.policy.allows(subject == kVector ? kVecOrMat : subject) && !composer.has_used(subject)) {
      composer.add_step(subject);
    }
  }
  composer.fill(0, 0);
  composer.store_results();
  return composer.has_used(kMath | kIf);
}

void adjust_for_matrices(Policy& policy, RandomStream& random) {
  if (!policy.allows(kQuatOrTransform)) policy.width = random.pick({2, 3, 3, 4});
}

void adjust_for_trees(Policy& policy, RandomStream&) {
  policy.tree_depth = policy.budget < 24 ? 2 : 3;
  policy.inline_load_rate = std::min(policy.inline_load_rate, 0.4);
}

void adjust_for_tiles(Policy& policy, RandomStream& random) {
  policy.block_wide = true;
  policy.budget = std::min(policy.budget, 90);
  policy.allowed &= ~(kIf | kAndOr | kEarlyReturn | kBreakOrContinue);
  policy.tree_depth = 2;        // Or its formulas would soon repeat.
  policy.style.fold_rate /= 4;  // Its calls are long enough already.
  // Tile code leans on these far more than other code does.
  for (const Traits feature : {kHelperCall, kConstant, kConstant, kAtomic}) {
    if (random.chance(feature == kAtomic ? 0.25 : 0.6)) policy.allowed |= feature & ~policy.ruled_out;
  }
}

// docs/generators.md says what each holds.
constexpr Category kCategories[] = {
    {.name = "arithmetic",
     .subject = kTree,
     .focus = 0.3,
     .excludes = kBuiltinCall | kMath | kFor | kWhile | kElse | kElif | kAtomic | kBitOps | kRandom | kQuatOrTransform |
                 kMatrix,
     .adjust = [](Policy& policy, RandomStream&) { policy.budget = std::min(policy.budget, 20 + policy.budget / 2); }},
    {.name = "vector", .subject = kVector, .focus = 0.8, .needs = kVecOrMat},
    {.name = "matrix", .subject = kMatrix, .focus = 0.6, .needs = kVecOrMat, .adjust = adjust_for_matrices},
    {.name = "control_flow", .subject = kElse, .focus = 0.3, .needs = kIf, .excludes = kElif},
    {.name = "math", .subject = kMath, .focus = 0.7},
    {.name = "atomic",
     .subject = kAtomic,
     .needs = kAtomic,
     .adjust = [](Policy& policy, RandomStream&) { policy.budget -= policy.budget / 5; },  // Leaves room for the end.
     .compose = compose_atomic},
    {.name = "nested",
     .subject = kNestedLoop,
     .focus = 0.1,
     .needs = kFor,
     .adjust = [](Policy& policy, RandomStream&) { policy.budget += policy.budget / 12 * 4; }},
    {.name = "multi_cond", .subject = kElif, .focus = 0.15, .needs = kIf},
    {.name = "combined",
     .subject = kMath | kIf,
     .needs = kIf,
     .adjust = [](Policy& policy, RandomStream&) { policy.budget += policy.budget / 2; },
     .compose = compose_combined},
    {.name = "scalar_param",
     .subject = kScalarParameter,
     .focus = 0.7,
     .excludes = kConstant,
     .adjust = [](Policy& policy, RandomStream&) { policy.literal_rate = 0; }},
    {.name = "expression_tree", .subject = kTree, .focus = 0.7, .adjust = adjust_for_trees},
    {.name = "cooperative",
     .excludes = kStruct | kQuatOrTransform | kStatic,
     .adjust = adjust_for_tiles,
     .compose = compose_tiles,
     .block_wide = true,
     .share = 1.1,
     .planned_share = 0.5},
    {.name = "application", .share = 4.4, .planned_share = 1},
    {.name = "transfer", .compose = compose_transfer, .is_plain = true, .share = 6},
};

}  // namespace

std::span<const Category> categories() { return kCategories; }

}  // namespace kgen::gen
