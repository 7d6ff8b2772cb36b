// Finds memory that two threads use, at least one of them to change it, with nothing to say which goes first.
#pragma once

#include <map>
#include <memory>

#include "cuda/machine/device.h"

namespace kgen::cuda {

class Races final : public Observer {
 public:
  explicit Races(Device& device) : device_(device) {}

  // The first race whose read only decides a branch, as in `if (!seen[v]) seen[v] = 1`. Such a race does not end the
  // run, since either value may lead to the same result.
  const std::string& doubtful() const { return doubtful_; }

  [[gnu::always_inline]] void use(const Use& use) override;
  void release(const Region& region) override;
  void begin_launch(const Launch& launch) override { ordering_.begin_launch(launch.block.count()); }
  void begin_block() override { ordering_.begin_block(); }
  void put_block_aside() override { aside_[device_.block_index()] = ordering_.block(); }
  void take_block_up() override { ordering_.block() = std::move(aside_.extract(device_.block_index()).mapped()); }
  void pass_barrier() override { ordering_.pass_barrier(); }
  void pass_warp_barrier(std::uint32_t thread) override { ordering_.pass_warp_barrier(thread); }
  void fence(bool for_grid) override { ordering_.fence(for_grid); }

 private:
  void add_history(const Region& region);
  void report(const Region& region, Access access, run::Conflict conflict);

  Device& device_;
  run::Ordering ordering_;
  std::vector<std::unique_ptr<run::AccessHistory>> histories_;  // By region.
  std::map<std::uint32_t, run::Ordering::BlockTimes> aside_;
  std::string doubtful_;
};

inline void Races::use(const Use& use) {
  const Region& region = *use.region;
  const Site& site = use.site;
  if (region.is_read_only()) return;
  const std::uint32_t thread = device_.thread_in_launch();
  const bool changes =
      site.access != Access::Read && std::memcmp(region.data + use.offset(), use.stored, use.bytes) != 0;
  const Access access = site.signals ? Access::Atomic : site.access;
  // In shared memory, `volatile` mostly marks code that counts on a warp running in step, which it no longer does.
  const bool looks = site.acquires || (site.is_volatile && access == Access::Read && region.space != Space::Shared);
  if (changes || !looks) {
    if (region.id >= histories_.size() || !histories_[region.id]) [[unlikely]]
      add_history(region);
    const run::Touch touch = ordering_.touch(thread, site.id);
    if (const auto conflict = histories_[region.id]->note(ordering_, touch, access, use.offset(), use.bytes, changes))
      report(region, access, *conflict);
  }
  if (access >= Access::Atomic) ordering_.release(thread);
  if (looks) ordering_.acquire(thread);
}

}  // namespace kgen::cuda
