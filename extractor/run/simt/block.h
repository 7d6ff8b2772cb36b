// Runs a GPU's block of threads on the CPU. Each runs until it must wait for others, and keeps a fibre if it does.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "extractor/run/ordering.h"
#include "extractor/run/simt/observer.h"
#include "extractor/run/thread_order.h"

namespace kgen::run::simt {

struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  std::uint64_t count() const { return std::uint64_t{x} * y * z; }
  // The coordinates of one of those, with x the quickest to change.
  Dim3 place_of(std::uint32_t index) const { return {index % x, index / x % y, index / x / y}; }
};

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
  Dim3 grid;
  Dim3 size;
  ThreadOrder order = ThreadOrder::Forward;
  std::size_t filled_bytes = 0;  // The kernel's variables, if each stack is to start with `fill` in their place.
  std::byte fill{};              // What unset variables and absent lanes hold.
  std::span<Observer* const> observers;
  std::function<void()> thread;
};

enum class BlockEnd : std::uint8_t { Finished, Deadlock, Suspended };

class Block {
 public:
  Block();
  ~Block();

  // Sizes the stacks for a kernel's variables, and makes some now. Making one throws std::bad_alloc past the process's
  // memory limit.
  void reserve(std::size_t local_bytes, std::uint32_t stacks);

  // A run may be left halfway, by a jump out of a fault.
  BlockEnd run(BlockRun settings);
  BlockEnd resume();

  // Whether the address lies in the running thread's stack, or just below it.
  bool stack_holds(const void* address) const;
  bool overflows_at(const void* address) const;

  // The rest is for the running thread to call. As on a GPU, no one waits for a thread that has ended.
  const BlockRun& settings() const;
  std::uint32_t thread() const { return running_; }
  BarrierCount barrier(bool vote);
  const Exchange& meet(std::uint32_t lanes, std::uint32_t value);
  std::uint32_t active_lanes(const void* place);  // Those that come to the same place when all have had their turn.
  void pause();                                   // Lets a thread run for which this one may be spinning.
  void suspend();                                 // The same for another block: run() returns.

 private:
  struct State;
  std::uint32_t running_ = 0;
  std::unique_ptr<State> state_;
};

}  // namespace kgen::run::simt
