#include "extractor/run/ordering.h"

#include <algorithm>
#include <span>

namespace kgen::run {

void Ordering::begin_launch(std::uint32_t block_size) {
  block_size_ = block_size;
  first_thread_ = 0;
  launch_time_ = ++now_;
  released_to_grid_.clear();
}

void Ordering::begin_block() { block_ = {.barrier = ++now_}; }

void Ordering::pass_barrier() {
  block_.barrier = ++now_;
  block_.acquired_by_all = block_.acquired_by_any;
}

void Ordering::pass_warp_barrier(std::uint32_t thread) {
  const std::uint32_t warp = thread % block_size_ / kWarpSize;
  block_.warp_barriers[warp] = ++now_;
  if (block_.acquired.empty()) return;
  const std::span lanes = std::span(block_.acquired).subspan(warp * kWarpSize, kWarpSize);
  std::ranges::fill(lanes, std::ranges::max(lanes));
}

void Ordering::fence(bool for_grid) {
  block_.fence = ++now_;
  if (for_grid) block_.grid_fence = now_;
}

void Ordering::release(std::uint32_t thread) {
  block_.released = block_.fence;
  if (block_.grid_fence == 0) return;
  const std::uint32_t block = thread / block_size_;
  if (block >= released_to_grid_.size()) released_to_grid_.resize(block + 1);
  released_to_grid_[block] = block_.grid_fence;
}

void Ordering::acquire(std::uint32_t thread) {
  block_.acquired.resize(kMaxBlockSize);
  block_.acquired_by_any = block_.acquired[thread % block_size_] = ++now_;
}

bool Ordering::was_signalled(Touch earlier, std::uint32_t thread, bool was_atomic) const {
  if (earlier.time >= std::max(block_.acquired_by_all, block_.acquired[thread - first_thread_])) return false;
  if (was_atomic) return true;
  const std::uint32_t block = earlier.thread / block_size_;
  if (block == thread / block_size_) return earlier.time < block_.released;
  return block < released_to_grid_.size() && earlier.time < released_to_grid_[block];
}

}  // namespace kgen::run
