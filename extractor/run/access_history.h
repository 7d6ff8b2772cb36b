// Remembers who has used one piece of memory, and finds the uses that a new one races with.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "extractor/run/ordering.h"

namespace kgen::run {

enum class Access : std::uint8_t {
  Read,
  Write,
  Atomic,
  // A compare-and-swap that is tried again, a minimum or a maximum. Code reads the address first to see whether, or
  // with what, to make the attempt, and a stale value does no harm.
  Attempt,
};

struct Conflict {
  Touch earlier;
  Access access;  // The earlier one.
  std::size_t offset;
};

// "reads", "writes" or "atomically updates".
const char* verb_of(Access access);

class AccessHistory {
 public:
  // Of several conflicts it gives the first, unless `reads_last` puts those with a read behind the others.
  explicit AccessHistory(bool shared, bool reads_last = false) : shared_(shared), reads_last_(reads_last) {}

  // `changes` says whether the access left another value than it found.
  std::optional<Conflict> note(const Ordering& ordering, Touch touch, Access access, std::size_t offset,
                               std::size_t bytes, bool changes);

 private:
  // Changes are the writes that stored another value than the one that was there.
  enum Kind : std::uint8_t { Reads, Writes, Changes, Atomics, Attempts, KindCount };

  static constexpr std::size_t kPageGrains = 128;
  // Two threads' touches are enough: whoever comes next is not both of them.
  using Touches = std::array<Touch, 2>;
  using Page = std::array<Touches, kPageGrains>;
  using Pages = std::vector<std::unique_ptr<Page>>;  // From the first access near a grain on.

  static Touches& touches_of(Pages& pages, std::size_t grain);
  void split_grains(unsigned shift);

  bool shared_;
  bool reads_last_;
  unsigned grain_shift_ = 2;  // A grain is a word, until an access takes part of one.
  std::array<Pages, KindCount> pages_;
};

}  // namespace kgen::run
