// Says whether an earlier use of memory is sure to come before what a thread does now.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace kgen::run {

inline constexpr std::uint32_t kWarpSize = 32;
inline constexpr std::uint32_t kMaxBlockSize = 1024;

struct Touch {
  std::uint32_t thread = 0;  // Numbered within the launch.
  std::uint32_t time = 0;    // 0 for none.
  std::uint32_t site = 0;    // Where in the code, for those who report that.
};

class Ordering {
 public:
  // The times at which the threads of one block last did these things.
  struct BlockTimes {
    std::uint32_t barrier = 1;
    std::uint32_t fence = 0;
    std::uint32_t grid_fence = 0;
    std::uint32_t released = 0;  // The last fence that a signal has followed.
    std::uint32_t acquired_by_any = 0;
    std::uint32_t acquired_by_all = 0;
    std::array<std::uint32_t, kMaxBlockSize / kWarpSize> warp_barriers{};
    std::vector<std::uint32_t> acquired;  // For each thread, or empty.
  };

  // Only threads of one block can wait for each other. On the CPU, each thread is a block.
  void begin_launch(std::uint32_t block_size);
  void begin_block();
  BlockTimes& block() { return block_; }  // To put aside while another block runs.

  void pass_barrier();
  void pass_warp_barrier(std::uint32_t thread);

  // What a block did before a fence and a signal comes before what follows another thread's look at a signal. Signals
  // are atomic or volatile accesses. Which ones they are is not compared, so a race among them may be missed.
  void fence(bool for_grid);
  void release(std::uint32_t thread);
  void acquire(std::uint32_t thread);

  Touch touch(std::uint32_t thread, std::uint32_t site) {
    if (thread - first_thread_ >= block_size_) first_thread_ = thread - thread % block_size_;
    return {thread, now_, site};
  }

  // Whatever was done before this time comes before all that is done now.
  std::uint32_t settled_time(bool shared) const { return shared ? block_.barrier : launch_time_; }

  // `thread` is that of the last touch(). Each block has a shared memory of its own.
  bool comes_before(Touch earlier, std::uint32_t thread, bool shared, bool was_atomic) const {
    if (earlier.time < settled_time(shared) || earlier.thread == thread) return true;
    const std::uint32_t other = earlier.thread - first_thread_;
    const std::uint32_t warp = (thread - first_thread_) / kWarpSize;
    if (other >= block_size_) {
      if (shared) return true;
    } else if (earlier.time < block_.barrier ||
               (other / kWarpSize == warp && earlier.time < block_.warp_barriers[warp])) {
      return true;
    }
    return earlier.time < block_.acquired_by_any && was_signalled(earlier, thread, was_atomic);
  }

 private:
  bool was_signalled(Touch earlier, std::uint32_t thread, bool was_atomic) const;

  std::uint32_t block_size_ = 1;
  std::uint32_t first_thread_ = 0;
  std::uint32_t now_ = 1;
  std::uint32_t launch_time_ = 1;
  BlockTimes block_;
  std::vector<std::uint32_t> released_to_grid_;  // By block.
};

}  // namespace kgen::run
