#include "extractor/run/access_history.h"

#include <bit>
#include <utility>

namespace kgen::run {

const char* verb_of(Access access) {
  return access == Access::Read ? "reads" : access == Access::Write ? "writes" : "atomically updates";
}

inline AccessHistory::Touches& AccessHistory::touches_of(Pages& pages, std::size_t grain) {
  if (grain / kPageGrains >= pages.size()) pages.resize(grain / kPageGrains + 1);
  std::unique_ptr<Page>& page = pages[grain / kPageGrains];
  if (!page) page = std::make_unique<Page>();
  return (*page)[grain % kPageGrains];
}

void AccessHistory::split_grains(unsigned shift) {
  const std::size_t parts = std::size_t{1} << (std::exchange(grain_shift_, shift) - shift);
  for (Pages& pages : pages_) {
    std::size_t start = 0;
    for (const std::unique_ptr<Page>& page : std::exchange(pages, {})) {
      for (std::size_t at = 0; page && at < parts * kPageGrains; ++at)
        touches_of(pages, start + at) = (*page)[at / parts];
      start += parts * kPageGrains;
    }
  }
}

std::optional<Conflict> AccessHistory::note(const Ordering& ordering, Touch touch, Access access, std::size_t offset,
                                            std::size_t bytes, bool changes) {
  if (const unsigned shift = std::countr_zero(offset | bytes); shift < grain_shift_) split_grains(shift);
  std::optional<Conflict> found;
  for (std::size_t grain = offset >> grain_shift_; grain < (offset + bytes) >> grain_shift_; ++grain) {
    const auto conflicts_with = [&](Kind kind, Access earlier_access) __attribute__((always_inline)) {
      const Pages& pages = pages_[kind];
      if (grain / kPageGrains >= pages.size() || !pages[grain / kPageGrains]) return;
      for (const Touch earlier : (*pages[grain / kPageGrains])[grain % kPageGrains]) {
        if (ordering.comes_before(earlier, touch.thread, shared_, kind >= Atomics)) continue;
        if (!found || (reads_last_ && found->access == Access::Read)) {
          found = {earlier, earlier_access, grain << grain_shift_};
        }
      }
    };
    const auto add_to = [&](Kind kind) __attribute__((always_inline)) {
      Touches& touches = touches_of(pages_[kind], grain);
      touches[ordering.comes_before(touches[0], touch.thread, shared_, false) ? 0 : 1] = touch;
    };

    // Many threads may store one value, as they do to raise a flag.
    if (access != Access::Write) conflicts_with(Changes, Access::Write);
    if (changes && access != Access::Attempt) conflicts_with(Reads, Access::Read);
    if (changes) conflicts_with(Writes, Access::Write);
    if (access == Access::Read || access == Access::Write) conflicts_with(Atomics, Access::Atomic);
    if (access == Access::Write) conflicts_with(Attempts, Access::Attempt);

    if (access == Access::Read) add_to(Reads);
    if (access == Access::Write) add_to(Writes);
    if (changes) add_to(access == Access::Write ? Changes : access == Access::Atomic ? Atomics : Attempts);
  }
  return found;
}

}  // namespace kgen::run
