// Python text to typed IR, making the same variables in the same order as Warp does.
#pragma once

#include <memory>
#include <string_view>

#include "extractor/lower/ir.h"
#include "language/source_profile.h"

namespace kgen {

// A source past either limit is refused.
inline constexpr std::size_t kMaxSourceBytes = 4 << 20;
inline constexpr int kMaxLoweredSteps = 200'000;  // Syntax nodes visited, with loops unrolled.

struct Lowered {
  std::shared_ptr<const ir::Module> module;
  SourceProfile profile;
};

// The block size is the length of some tiles. Throws Refusal.
Lowered lower_source(std::string_view python_source, int block_size, const Dialect& dialect);

}  // namespace kgen
