#include "tools/stats/overlap.h"

#include <algorithm>

#include "support/hash.h"

namespace kgen::stats {

void Overlap::add(std::string_view text, bool is_held_out) {
  if (!text.empty()) (is_held_out ? held_out_ : trained_).push_back(hash64(text));
}

std::uint64_t Overlap::shared() {
  std::ranges::sort(trained_);
  return std::ranges::count_if(held_out_,
                               [&](std::uint64_t hash) { return std::ranges::binary_search(trained_, hash); });
}

}  // namespace kgen::stats
