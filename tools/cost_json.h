#pragma once

#include "cuda/run.h"

namespace kgen {

// As Python's kgen.Cost takes it. `Json` is either kind of nlohmann's.
template <typename Json>
Json cost_json(const cuda::Cost& cost) {
  Json object;
  for (const auto& [name, count] : cost.counts()) object[name] = count;
  object["estimate"] = cost.estimate();
  return object;
}

}  // namespace kgen
