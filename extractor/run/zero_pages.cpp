#include "extractor/run/zero_pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace kgen::run {

ZeroPages::ZeroPages(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  const bool is_large = bytes >= kHugePage / 2;
  // Linux aligns a mapping for huge pages if it is a whole number of them.
  bytes = is_large ? (bytes + kHugePage - 1) / kHugePage * kHugePage : std::max<std::size_t>(bytes, 1);
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  if (is_large) madvise(start, bytes, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

ZeroPages::~ZeroPages() {
  if (!bytes_.empty()) munmap(bytes_.data(), bytes_.size());
}

}  // namespace kgen::run
