// A category says which features a kernel must have and how its steps are chosen.
#pragma once

#include <span>
#include <string_view>

#include "generators/composer/composer.h"
#include "generators/policy.h"

namespace kgen::gen {

struct Category {
  std::string_view name;
  Traits needs = 0;
  Traits excludes = 0;
  void (*adjust)(Policy& policy, RandomStream& random) = nullptr;

  // Writes all that follows the guards. False if the kernel did not come out on the subject.
  bool (*compose)(Composer& composer) = nullptr;

  // A whole block runs each launch index. Such a kernel writes its own opening, and is made only if asked for.
  bool block_wide = false;
};

extern const Category kArithmeticCategory;
extern const Category kVectorCategory;
extern const Category kMatrixCategory;
extern const Category kControlFlowCategory;
extern const Category kMathCategory;
extern const Category kAtomicCategory;
extern const Category kNestedCategory;
extern const Category kMultiCondCategory;
extern const Category kCombinedCategory;
extern const Category kScalarParamCategory;
extern const Category kExpressionTreeCategory;
extern const Category kCooperativeCategory;

// Starts with a step on the subject, and keeps to it in `share` of the others.
inline bool compose_around(Composer& composer, Traits subject, double share) {
  if (!composer.add_step(subject)) return false;
  composer.fill(subject, share);
  composer.store_results();
  return composer.has_used(subject);
}

}  // namespace kgen::gen
