#include "extractor/run/race_detector.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace kgen::run {

RaceDetector::RaceDetector(std::uint32_t block_size)
    : block_size_(block_size), warp_times_((block_size + kWarpSize - 1) / kWarpSize) {}

void RaceDetector::watch_array(std::string name, std::span<const std::byte> memory) {
  regions_.push_back({std::move(name), memory, false, {memory.begin(), memory.end()}});
}

void RaceDetector::watch_shared(std::span<const std::byte> memory) {
  watch_array("shared memory", memory);
  regions_.back().shared = true;
}

void RaceDetector::begin_block() {
  pass_barrier();
  for (Region& region : regions_) {
    if (region.shared) std::ranges::copy(region.memory, region.contents.begin());
  }
}

void RaceDetector::pass_barrier() { barrier_time_ = ++now_; }
void RaceDetector::pass_warp_barrier(std::uint32_t thread) { warp_times_[thread % block_size_ / kWarpSize] = ++now_; }

RaceDetector::History& RaceDetector::history_of(Region& region, std::size_t grain) {
  constexpr std::size_t kGrains = std::tuple_size_v<Page>;
  if (grain / kGrains >= region.pages.size()) region.pages.resize(grain / kGrains + 1);
  std::unique_ptr<Page>& page = region.pages[grain / kGrains];
  if (!page) page = std::make_unique<Page>();
  return (*page)[grain % kGrains];
}

void RaceDetector::split_words(Region& region) {
  const std::size_t word = std::exchange(region.grain, 1);
  std::size_t start = 0;
  for (const std::unique_ptr<Page>& page : std::exchange(region.pages, {})) {
    const std::size_t bytes = word * std::tuple_size_v<Page>;
    for (std::size_t at = 0; page && at < bytes; ++at) history_of(region, start + at) = (*page)[at / word];
    start += bytes;
  }
}

bool RaceDetector::comes_before(const Region& region, Touch earlier, std::uint32_t thread) const {
  if (earlier.time == 0 || earlier.thread == thread) return true;
  if (earlier.thread / block_size_ != thread / block_size_) return region.shared;
  if (earlier.time < barrier_time_) return true;
  return earlier.thread / kWarpSize == thread / kWarpSize &&
         earlier.time < warp_times_[thread % block_size_ / kWarpSize];
}

void RaceDetector::note_grain(Region& region, std::size_t offset, std::uint32_t thread, Access access, bool changes) {
  History& history = history_of(region, offset / region.grain);
  const auto conflicts_with = [&](const Touches& touches, const char* earlier_verb) {
    for (const Touch touch : touches) {
      if (comes_before(region, touch, thread) || std::ranges::count(races_, region.name, &Race::memory) > 0) continue;
      const char* verb = access == Access::Read ? "reads" : access == Access::Write ? "writes" : "atomically updates";
      const std::string place = region.shared ? region.name : fmt::format("byte {} of '{}'", offset, region.name);
      races_.push_back({region.name, fmt::format("thread {} {} {}, which thread {} {} at the same time", thread, verb,
                                                 place, touch.thread, earlier_verb)});
    }
  };
  const auto add_to = [&](Touches& touches) {
    touches[comes_before(region, touches[0], thread) ? 0 : 1] = {thread, now_};
  };

  // Many threads may store one value, as they do to raise a flag.
  if (access != Access::Write) conflicts_with(history.changes, "writes");
  if (changes && access != Access::Attempt) conflicts_with(history.reads, "reads");
  if (changes) conflicts_with(history.writes, "writes");
  if (access == Access::Read || access == Access::Write) conflicts_with(history.atomics, "updates atomically");
  if (access == Access::Write) conflicts_with(history.attempts, "updates atomically");

  if (access == Access::Read) add_to(history.reads);
  if (access == Access::Write) add_to(history.writes);
  if (changes)
    add_to(access == Access::Write ? history.changes : access == Access::Atomic ? history.atomics : history.attempts);
}

void RaceDetector::note(std::uint32_t thread, Access access, const std::byte* address, std::size_t bytes) {
  for (Region& region : regions_) {
    const std::size_t start =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(region.memory.data());
    if (start >= region.memory.size()) continue;
    bytes = std::min(bytes, region.memory.size() - start);
    if ((start | bytes) % region.grain != 0) split_words(region);
    const bool changes = access != Access::Read && std::memcmp(&region.contents[start], address, bytes) != 0;
    for (std::size_t offset = start; offset < start + bytes; offset += region.grain)
      note_grain(region, offset, thread, access, changes);
    if (changes) std::memcpy(&region.contents[start], address, bytes);
    return;
  }
}

}  // namespace kgen::run
