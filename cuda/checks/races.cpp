#include "cuda/checks/races.h"

#include <fmt/core.h>

#include <cstring>

namespace kgen::cuda {

void Races::use(const Use& use) {
  const Region& region = *use.region;
  const Site& site = use.site;
  if (region.space == Space::Constant || region.space == Space::Literal) return;
  const std::uint32_t thread = device_.thread_in_launch();
  const bool is_shared = region.space == Space::Shared;
  const bool changes = use.stored != nullptr && std::memcmp(region.data + use.offset(), use.stored, use.bytes) != 0;
  const Access access = site.signals ? Access::Atomic : site.access;
  // In shared memory, `volatile` mostly marks code that counts on a warp running in step, which it no longer does.
  const bool looks = site.acquires || (site.is_volatile && access == Access::Read && !is_shared);
  if (changes || !looks) {
    if (region.id >= histories_.size()) histories_.resize(region.id + 1);
    std::unique_ptr<run::AccessHistory>& history = histories_[region.id];
    if (!history) history = std::make_unique<run::AccessHistory>(is_shared, /*reads_last=*/true);
    const run::Touch touch = ordering_.touch(thread, site.id);
    if (const auto conflict = history->note(ordering_, touch, access, use.offset(), use.bytes, changes)) {
      report(use, access, *conflict);
    }
  }
  if (access >= Access::Atomic) ordering_.release(thread);
  if (looks) ordering_.acquire(thread);
}

void Races::report(const Use& use, Access access, const run::Conflict& conflict) {
  const Site& earlier = device_.executable().sites[conflict.earlier.site];
  const bool is_doubtful = access == Access::Read ? use.site.only_decides : earlier.only_decides;
  if (is_doubtful && !doubtful_.empty()) return;
  std::string detail = device_.describe(
      fmt::format("{} offset {} of {}, which {} {} at line {}, with no barrier between", run::verb_of(access),
                  conflict.offset, use.region->name, device_.name_of(conflict.earlier.thread),
                  run::verb_of(conflict.access), earlier.line != 0 ? earlier.line : registers.host_line));
  if (!is_doubtful) device_.end(reason::kRace, std::move(detail));
  doubtful_ = std::move(detail);
}

void Races::release(const Region& region) {
  if (region.id < histories_.size()) histories_[region.id].reset();
}

}  // namespace kgen::cuda
