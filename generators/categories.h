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
  double focus = 0;    // The share of its idioms, after the first, that are on the subject.
  Traits needs = 0;
  Traits excludes = 0;
  void (*adjust)(Policy& policy, RandomStream& random) = nullptr;

  // In place of a chain of idioms on the subject. False if the kernel did not come out on the subject.
  bool (*compose)(Composer& composer) = nullptr;

  // A whole block runs each launch index. Such a kernel writes its own opening.
  bool block_wide = false;
  bool is_plain = false;        // It is never a job, writes its own opening, and is short unless asked to be long.
  double share = 1;             // In the default mix.
  double planned_share = 0.15;  // Of its short kernels, those that are jobs. Long ones all are, if any job fits.
};

std::span<const Category> categories();

}  // namespace kgen::gen
