// Runs a GPU's block of threads on the CPU. Each thread is a fibre, which runs until it must wait for others.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "extractor/run/gpu_kernel.h"
#include "extractor/run/race_detector.h"
#include "extractor/run/thread_order.h"

namespace kgen::run::simt {

inline constexpr std::uint32_t kBlockSize = GpuKernel::kBlockSize;
inline constexpr std::uint32_t kWarpSize = RaceDetector::kWarpSize;

// What the lanes of a warp brought to a meeting.
struct Exchange {
  std::uint32_t present = 0;  // A bit for each lane.
  std::array<std::uint32_t, kWarpSize> values{};
};

struct BarrierCount {
  int threads = 0;
  int votes = 0;
};

struct BlockRun {
  std::uint32_t index = 0;
  std::uint32_t grid_size = 1;
  ThreadOrder order = ThreadOrder::Forward;
  std::size_t local_bytes = 0;  // The kernel's variables, which each stack must hold.
  std::byte fill{};             // What unset variables and absent lanes hold.
  RaceDetector* races = nullptr;
  std::function<void()> thread;
};

class Block {
 public:
  Block();
  ~Block();

  // Makes the stacks that run() needs, which throws std::bad_alloc past the process's memory limit.
  void reserve(std::size_t local_bytes);

  // Returns false if threads wait for each other for ever. A run may be left halfway, by a jump out of a fault.
  bool run(BlockRun settings);

  // Whether the address lies just below the running thread's stack.
  bool overflows_at(const void* address) const;

  // The rest is for the running thread to call. As on a GPU, no one waits for a thread that has ended.
  const BlockRun& settings() const;
  std::uint32_t thread() const;
  BarrierCount barrier(bool vote);
  const Exchange& meet(std::uint32_t lanes, std::uint32_t value);
  std::uint32_t active_lanes(const void* place);  // Those that come to the same place when all have had their turn.
  void pause();                                   // Lets a thread run for which this one may be spinning.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::run::simt
