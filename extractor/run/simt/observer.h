// A block only executes. Checks and counts learn from it through these calls.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kgen::run::simt {

// Threads are numbered within their block, unless a call says otherwise.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void take_turn(std::uint32_t /*thread*/) {}
  virtual void end_thread(std::uint32_t /*thread*/) {}
  virtual void wait_at_barrier(std::uint32_t /*thread*/) {}
  virtual void pass_barrier() {}
  virtual void wait_for_lanes(std::uint32_t /*thread*/, std::uint32_t /*lanes*/) {}
  virtual void pass_warp_barrier(std::uint32_t /*thread*/) {}

  // A shuffle reads a lane that takes no part. `value` is what it will get.
  virtual void read_absent_lane(std::uint32_t /*lane*/, std::uint32_t& /*value*/) {}

  // A compare-and-swap in inline PTX, by a thread numbered within the launch.
  virtual void swapped(std::uint32_t /*thread*/, std::span<const std::byte> /*memory*/) {}
};

}  // namespace kgen::run::simt
