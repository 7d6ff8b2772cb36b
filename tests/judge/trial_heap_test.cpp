#include "judge/sandbox/trial_heap.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/random.h"

namespace kgen::eval {
namespace {

struct alignas(256) Aligned {
  char byte = 0;
};

// Replaces blocks of all sizes at random, which start as the parent's and end by outgrowing the fresh memory.
bool blocks_keep_their_contents(std::vector<std::vector<char>>& blocks) {
  RandomStream random(1, 0, "test");
  const auto is_whole = [&](const std::vector<char>& block) {
    return std::ranges::count(block, static_cast<char>(&block - blocks.data())) == std::ssize(block);
  };
  for (int step = 0; step < 6000; ++step) {
    const int index = random.between(0, static_cast<int>(blocks.size()) - 1);
    const std::vector<Aligned> aligned(random.between(1, 9));
    if (!is_whole(blocks[index]) || reinterpret_cast<std::uintptr_t>(aligned.data()) % alignof(Aligned) != 0)
      return false;
    const int most_bytes = 1 << random.between(0, step < 5500 ? 14 : 23);
    blocks[index] = std::vector(random.between(1, most_bytes), static_cast<char>(index));
  }
  return std::ranges::all_of(blocks, is_whole);
}

TEST(TrialHeapDeathTest, NoTwoBlocksOverlap) {
  std::vector<std::vector<char>> blocks(200);
  for (std::size_t index = 0; index < blocks.size(); ++index) blocks[index].assign(index, static_cast<char>(index));
  const auto in_a_fork = [&] {
    start_trial_heap();
    _exit(blocks_keep_their_contents(blocks) ? 0 : 1);
  };
  EXPECT_EXIT(in_a_fork(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kgen::eval
