// A category says which features a kernel must have and how its steps are chosen.
#pragma once

#include <span>
#include <string_view>

#include "generators/composer/composer.h"
#include "generators/policy.h"

namespace kgen::gen {

struct Category {
  std::string_view name;
  Traits subject = 0;  // What every kernel shows.
  Traits needs = 0;
  Traits excludes = 0;
  void (*adjust)(Policy& policy, RandomStream& random) = nullptr;

  // Chains idioms after the guards. False if the kernel did not come out on the subject.
  bool (*compose)(Composer& composer) = nullptr;

  // A whole block runs each launch index. Such a kernel writes its own opening.
  bool block_wide = false;
  bool is_plain = false;        // It is never a job, writes its own opening, and is short unless asked to be long.
  double share = 1;             // In the default mix.
  double planned_share = 0.15;  // Of its short kernels, those that are jobs. Long ones all are, if any job fits.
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
extern const Category kApplicationCategory;
extern const Category kTransferCategory;

// Starts with a step on the subject, and keeps to it in `share` of the others.
inline bool compose_around(Composer& composer, Traits subject, double share) {
  if (!composer.add_step(subject)) return false;
  composer.fill(subject, share);
  composer.store_results();
  return composer.has_used(subject);
}

}  // namespace kgen::gen
