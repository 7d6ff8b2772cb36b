#include "cuda/checks/races.h"

#include <fmt/core.h>

namespace kgen::cuda {

void Races::add_history(const Region& region) {
  if (region.id >= histories_.size()) histories_.resize(region.id + 1);
  histories_[region.id] = std::make_unique<run::AccessHistory>(region.space == Space::Shared, /*reads_last=*/true);
}

void Races::report(const Region& region, Access access, run::Conflict conflict) {
  const Site& later = device_.executable().sites[registers.site];
  const Site& earlier = device_.executable().sites[conflict.earlier.site];
  const bool is_doubtful = access == Access::Read ? later.only_decides : earlier.only_decides;
  if (is_doubtful && !doubtful_.empty()) return;
  std::string detail = device_.describe(
      fmt::format("{} offset {} of {}, which {} {} at line {}, with no barrier between", run::verb_of(access),
                  conflict.offset, region.name, device_.name_of(conflict.earlier.thread), run::verb_of(conflict.access),
                  earlier.line != 0 ? earlier.line : common::registers()->line));
  const std::uint32_t other = conflict.earlier.thread - (device_.thread_in_launch() - device_.thread());
  if (other < device_.launch().block.count() && other / run::kWarpSize == device_.thread() / run::kWarpSize &&
      (later.is_volatile || earlier.is_volatile)) {
    detail +=
        ". Since Volta a warp does not run in step, even with `volatile`: read into a variable, call __syncwarp(), "
        "write, and call it again";
  }
  if (!is_doubtful) device_.end(reason::kRace, std::move(detail));
  doubtful_ = std::move(detail);
}

void Races::release(const Region& region) {
  if (region.id < histories_.size()) histories_[region.id].reset();
}

}  // namespace kgen::cuda
