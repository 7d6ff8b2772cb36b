// Remembers who has used one piece of memory, and finds the uses that a new one races with.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "extractor/run/ordering.h"
#include "extractor/run/zero_pages.h"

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

  // `changes` says whether the access left another value than it found. The order is an Ordering, or like one.
  template <typename Order>
  [[gnu::always_inline]] std::optional<Conflict> note(const Order& order, Touch touch, Access access,
                                                      std::size_t offset, std::size_t bytes, bool changes);

 private:
  // Changes are the writes that stored another value than the one that was there.
  enum Kind : std::uint8_t { Reads, Writes, Changes, Atomics, Attempts, KindCount };

  static constexpr std::size_t kPageGrains = 256;
  using Row = std::array<Touch, kPageGrains>;
  // Two threads' touches are enough: whoever comes next is not both of them. A row is null until it is needed.
  using Page = std::array<std::array<Row*, 2>, KindCount>;

  template <typename Order>
  [[gnu::always_inline]] void add(const Order& order, Touch touch, Kind kind, std::size_t grain);
  template <typename Order>
  [[gnu::always_inline]] std::optional<Conflict> compare_and_add(const Order& order, Touch touch, Access access,
                                                                 std::size_t offset, std::size_t bytes, bool changes);
  template <typename Order>
  [[gnu::noinline]] std::optional<Conflict> note_read(const Order& order, Touch touch, std::size_t offset,
                                                      std::size_t bytes) {
    return compare_and_add(order, touch, Access::Read, offset, bytes, false);
  }
  Row* make_row();
  void add_pages(std::size_t count);
  void split_grains(unsigned shift);

  bool shared_;
  bool reads_last_;
  unsigned grain_shift_ = 2;                       // A grain is a word, until an access takes part of one.
  std::array<std::uint32_t, KindCount> latest_{};  // The time of the last touch.
  std::vector<Page> pages_;
  std::size_t page_count_ = 0;  // Their size() takes a division.
  std::vector<std::unique_ptr<Row>> first_rows_;
  std::vector<ZeroPages> later_rows_;
  std::span<Row> spare_rows_;
};

// These are here to be inlined, as most of them falls away where the kind of access is known.
template <typename Order>
inline std::optional<Conflict> AccessHistory::note(const Order& order, Touch touch, Access access, std::size_t offset,
                                                   std::size_t bytes, bool changes) {
  if (access != Access::Read) return compare_and_add(order, touch, access, offset, bytes, changes);
  // Most reads are of one grain, in memory that no one has changed of late.
  const std::size_t grain = offset >> grain_shift_;
  if (bytes != 1U << grain_shift_ || offset % bytes != 0 || grain / kPageGrains >= page_count_ ||
      std::max(latest_[Changes], latest_[Atomics]) >= order.settled_time(shared_)) [[unlikely]] {
    return note_read(order, touch, offset, bytes);
  }
  add(order, touch, Reads, grain);
  return std::nullopt;
}

template <typename Order>
inline void AccessHistory::add(const Order& order, Touch touch, Kind kind, std::size_t grain) {
  std::array<Row*, 2>& rows = pages_[grain / kPageGrains][kind];
  const std::size_t at = grain % kPageGrains;
  Row*& row = rows[rows[0] == nullptr || order.comes_before((*rows[0])[at], touch.thread, shared_, false) ? 0 : 1];
  if (row == nullptr) [[unlikely]]
    row = make_row();
  (*row)[at] = touch;
  latest_[kind] = touch.time;
}

template <typename Order>
inline std::optional<Conflict> AccessHistory::compare_and_add(const Order& order, Touch touch, Access access,
                                                              std::size_t offset, std::size_t bytes, bool changes) {
  if (((offset | bytes) & ((1U << grain_shift_) - 1)) != 0) [[unlikely]]
    split_grains(std::countr_zero(offset | bytes));
  const std::size_t end = (offset + bytes) >> grain_shift_;
  if (end > page_count_ * kPageGrains) [[unlikely]]
    add_pages((end + kPageGrains - 1) / kPageGrains);
  const std::uint32_t settled = order.settled_time(shared_);
  std::optional<Conflict> found;
  for (std::size_t grain = offset >> grain_shift_; grain < end; ++grain) {
    const Page& page = pages_[grain / kPageGrains];
    const std::size_t at = grain % kPageGrains;
    const auto conflicts_with = [&](Kind kind, Access earlier_access) __attribute__((always_inline)) {
      if (latest_[kind] < settled) return;
      for (const Row* row : page[kind]) {
        if (row == nullptr) break;
        if (order.comes_before((*row)[at], touch.thread, shared_, kind >= Atomics)) continue;
        if (!found || (reads_last_ && found->access == Access::Read))
          found = {(*row)[at], earlier_access, grain << grain_shift_};
      }
    };

    // Many threads may store one value, as they do to raise a flag.
    if (access != Access::Write) conflicts_with(Changes, Access::Write);
    if (changes && access != Access::Attempt) conflicts_with(Reads, Access::Read);
    if (changes) conflicts_with(Writes, Access::Write);
    if (access == Access::Read || access == Access::Write) conflicts_with(Atomics, Access::Atomic);
    if (access == Access::Write) conflicts_with(Attempts, Access::Attempt);

    if (access == Access::Read) add(order, touch, Reads, grain);
    if (access == Access::Write) add(order, touch, Writes, grain);
    if (changes)
      add(order, touch, access == Access::Write ? Changes : access == Access::Atomic ? Atomics : Attempts, grain);
  }
  return found;
}

}  // namespace kgen::run
