// Finds memory that two threads use, at least one of them to change it, with nothing to say which goes first.
// Running them in turn hides that: `total[0] = total[0] + x[i]` gives the right sum in every order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kgen::run {

enum class Access : std::uint8_t {
  Read,
  Write,
  Atomic,
  // A compare-and-swap that is tried again, a minimum or a maximum. Code reads the address first to see whether, or
  // with what, to make the attempt, and a stale value does no harm.
  Attempt,
};

struct Race {
  std::string memory;  // The name under which it was watched.
  std::string detail;
};

class RaceDetector {
 public:
  static constexpr std::uint32_t kWarpSize = 32;

  // Only threads of one block can wait for each other. On the CPU, each thread is a block.
  explicit RaceDetector(std::uint32_t block_size);

  // For memory that holds its first contents already. Each block has a shared memory of its own.
  void watch_array(std::string name, std::span<const std::byte> memory);
  void watch_shared(std::span<const std::byte> memory);

  void begin_block();
  void pass_barrier();
  void pass_warp_barrier(std::uint32_t thread);

  // Call it just after the access. A thread is numbered within the launch.
  void note(std::uint32_t thread, Access access, const std::byte* address, std::size_t bytes);

  // The first in each memory.
  const std::vector<Race>& races() const { return races_; }

 private:
  struct Touch {
    std::uint32_t thread = 0;
    std::uint32_t time = 0;  // 0 for none.
  };
  // Two threads' touches are enough: whoever comes next is not both of them.
  using Touches = std::array<Touch, 2>;

  struct History {
    Touches reads;
    Touches writes;
    Touches changes;  // The writes that stored another value than the one that was there.
    Touches atomics;
    Touches attempts;
  };

  using Page = std::array<History, 64>;

  struct Region {
    std::string name;
    std::span<const std::byte> memory;
    bool shared = false;
    std::vector<std::byte> contents;           // As of the last access.
    std::vector<std::unique_ptr<Page>> pages;  // A history for each grain, from the first access near it on.
    std::size_t grain = 4;                     // In bytes. It becomes 1 when an access takes part of a word.
  };

  static History& history_of(Region& region, std::size_t grain);
  static void split_words(Region& region);
  bool comes_before(const Region& region, Touch earlier, std::uint32_t thread) const;
  void note_grain(Region& region, std::size_t offset, std::uint32_t thread, Access access, bool changes);

  std::uint32_t block_size_;
  std::uint32_t now_ = 1;
  std::uint32_t barrier_time_ = 1;
  std::vector<std::uint32_t> warp_times_;
  std::vector<Region> regions_;
  std::vector<Race> races_;
};

}  // namespace kgen::run
