#include "extractor/run/race_detector.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace kgen::run {

void RaceDetector::watch(Region region) {
  const std::byte* start = region.memory.data();
  for (std::uintptr_t zone = zone_of(start); zone <= zone_of(start + region.memory.size()); ++zone)
    zones_.set(zone % zones_.size());
  regions_.push_back(std::move(region));
}

void RaceDetector::watch_array(std::string name, std::span<const std::byte> memory) {
  watch({std::move(name), memory, false, {memory.begin(), memory.end()}});
}

void RaceDetector::watch_shared(std::span<const std::byte> memory) {
  watch({"shared memory", memory, true, {memory.begin(), memory.end()}});
}

void RaceDetector::begin_block() {
  ordering_.begin_block();
  for (Region& region : regions_) {
    if (region.shared) std::ranges::copy(region.memory, region.contents.begin());
  }
}

void RaceDetector::report(const Region& region, std::uint32_t thread, Access access, const Conflict& conflict) {
  if (std::ranges::count(races_, region.name, &Race::memory) > 0) return;
  const std::string place = region.shared ? region.name : fmt::format("byte {} of '{}'", conflict.offset, region.name);
  const char* earlier_verb = conflict.access >= Access::Atomic ? "updates atomically" : verb_of(conflict.access);
  races_.push_back({region.name, fmt::format("thread {} {} {}, which thread {} {} at the same time", thread,
                                             verb_of(access), place, conflict.earlier.thread, earlier_verb)});
}

void RaceDetector::note(std::uint32_t thread, Access access, const std::byte* address, std::size_t bytes) {
  for (Region& region : regions_) {
    const std::size_t start =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(region.memory.data());
    if (start >= region.memory.size()) continue;
    bytes = std::min(bytes, region.memory.size() - start);
    const bool changes = access != Access::Read && std::memcmp(&region.contents[start], address, bytes) != 0;
    const Touch touch = ordering_.touch(thread, 0);
    if (const auto conflict = region.history.note(ordering_, touch, access, start, bytes, changes)) {
      report(region, thread, access, *conflict);
    }
    if (changes) std::memcpy(&region.contents[start], address, bytes);
    return;
  }
}

}  // namespace kgen::run
