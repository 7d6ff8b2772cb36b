// Finds memory that two threads use, at least one of them to change it, with nothing to say which goes first.
// Running them in turn hides that: `total[0] = total[0] + x[i]` gives the right sum in every order.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "extractor/run/access_history.h"
#include "extractor/run/simt/observer.h"

namespace kgen::run {

struct Race {
  std::string memory;  // The name under which it was watched.
  std::string detail;
};

class RaceDetector : public simt::Observer {
 public:
  explicit RaceDetector(std::uint32_t block_size) { ordering_.begin_launch(block_size); }

  // For memory that holds its first contents already. Each block has a shared memory of its own.
  void watch_array(std::string name, std::span<const std::byte> memory);
  void watch_shared(std::span<const std::byte> memory);

  void begin_block();
  void pass_barrier() override { ordering_.pass_barrier(); }
  void pass_warp_barrier(std::uint32_t thread) override { ordering_.pass_warp_barrier(thread); }
  void swapped(std::uint32_t thread, std::span<const std::byte> memory) override {
    note(thread, Access::Atomic, memory.data(), memory.size());
  }

  // A quick test, which is false for most other memory.
  bool may_watch(const std::byte* address) const { return zones_[zone_of(address) % zones_.size()]; }

  // Call it just after the access. A thread is numbered within the launch.
  void note(std::uint32_t thread, Access access, const std::byte* address, std::size_t bytes);

  // The first in each memory.
  const std::vector<Race>& races() const { return races_; }

 private:
  struct Region {
    std::string name;
    std::span<const std::byte> memory;
    bool shared = false;
    std::vector<std::byte> contents;  // As of the last access.
    AccessHistory history{shared};
  };

  static std::uintptr_t zone_of(const std::byte* address) { return reinterpret_cast<std::uintptr_t>(address) >> 16; }

  void watch(Region region);
  void report(const Region& region, std::uint32_t thread, Access access, const Conflict& conflict);

  Ordering ordering_;
  std::vector<Region> regions_;
  std::bitset<1 << 14> zones_;  // Those that a region touches.
  std::vector<Race> races_;
};

}  // namespace kgen::run
