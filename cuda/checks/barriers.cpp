#include "cuda/checks/barriers.h"

#include <fmt/core.h>

#include <algorithm>

namespace kgen::cuda {
namespace {

constexpr std::int64_t kStepsPerWait = 16;

}  // namespace

std::string Barriers::name_of(std::uint32_t thread) const {
  return device_.name_of(device_.thread_in_launch() - device_.thread() + thread);
}

void Barriers::fail_at(Place place, const char* reason, std::string_view deed) const {
  registers.site = place.site;
  device_.end(reason, fmt::format("line {}: {} {}", device_.line(), name_of(place.thread), deed));
}

void Barriers::begin_block() {
  block_.first_at_barrier.reset();
  block_.ended.clear();
  block_.waits.assign(device_.launch().block.count(), {});
}

void Barriers::take_turn(std::uint32_t thread) {
  registers.site = block_.waits[thread].site;
  block_.waits[thread].lanes = 0;
}

void Barriers::end_thread(std::uint32_t thread) {
  if (block_.ended.empty() || block_.ended.back().site != registers.site)
    block_.ended.push_back({thread, registers.site});
}

void Barriers::wait_at_barrier(std::uint32_t thread) {
  device_.take_steps(kStepsPerWait);
  const Place place = block_.waits[thread] = {thread, registers.site};
  if (!block_.first_at_barrier) block_.first_at_barrier = place;
  const Place first = *block_.first_at_barrier;
  if (first.site == place.site) return;
  const Executable& executable = device_.executable();
  if (!executable.barriers.contains(first.site) || !executable.barriers.contains(place.site)) return;
  fail_at(first, reason::kBarrierDivergence,
          fmt::format("waits at this barrier, but {} at the one of line {}", name_of(thread), device_.line()));
}

// A thread that has returned is not waited for. One that went round the barrier and on with its work did not return.
void Barriers::pass_barrier() {
  const Place first = *std::exchange(block_.first_at_barrier, std::nullopt);
  if (block_.ended.empty()) return;
  const auto& barriers = device_.executable().barriers;
  if (const auto barrier = barriers.find(first.site); barrier != barriers.end()) {
    for (const Place ended : block_.ended) {
      if (!std::ranges::binary_search(barrier->second, ended.site)) continue;
      fail_at(first, reason::kBarrierDivergence,
              fmt::format("waits at this barrier, which {} skips on its way to line {}", name_of(ended.thread),
                          device_.executable().sites[ended.site].line));
    }
  }
  block_.ended.clear();
}

void Barriers::wait_for_lanes(std::uint32_t thread, std::uint32_t lanes) {
  device_.take_steps(kStepsPerWait);
  block_.waits[thread] = {thread, registers.site, lanes};
  if ((lanes >> thread % run::kWarpSize & 1) != 0) return;
  device_.fail(reason::kBadShuffleMask, fmt::format("uses the mask {:#010x}, which leaves out its own lane", lanes));
}

void Barriers::deadlock() {
  for (const Place place : block_.waits) {
    if (place.lanes == 0) continue;
    fail_at(
        place, reason::kBadShuffleMask,
        fmt::format("waits for the lanes of the mask {:#010x}, but not all of them come with that mask", place.lanes));
  }
  device_.fail(reason::kBarrierDivergence, "waits for ever");
}

}  // namespace kgen::cuda
