// A category says what a kernel must show, and steers the policy towards it.
#pragma once

#include <span>
#include <string_view>

#include "generators/policy.h"

namespace kgen::gen {

struct Category {
  std::string_view name;
  Traits shows = 0;
  Traits needs = 0;
  Traits excludes = 0;
  void (*adjust)(Policy& policy, RandomStream& random) = nullptr;
  bool block_wide = false;  // A whole block runs each launch index.
  bool transfers = false;   // Its jobs move data, and are short unless asked to be long.
  double share = 1;         // In the default mix.
  double crowding = 3;      // How much rarer its likeliest kernels are when it is drawn alone.
};

std::span<const Category> categories();

}  // namespace kgen::gen
