#include "cuda/machine/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <stdexcept>

namespace kgen::cuda {
namespace {

constexpr std::size_t kMargin = 4096;  // Around mapped memory.

std::byte* map_with_margins(std::size_t bytes) {
  void* start = mmap(nullptr, bytes + 2 * kMargin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(start) + kMargin;
}

}  // namespace

Region* Memory::find_mapped(Address address) {
  const auto next = mapped_.upper_bound(address);
  Region* before = next != mapped_.begin() ? std::prev(next)->second : nullptr;
  if (before != nullptr && address - before->start < before->size + kMargin) return before;
  return next != mapped_.end() && next->first - address <= kMargin ? next->second : nullptr;
}

Region& Memory::add(Region region) {
  region.id = regions_.size();
  Region& added = regions_.emplace_back(std::move(region));
  if (added.start < kFirstWindow) {
    mapped_[added.start] = &added;
    return added;
  }
  const bool is_shared = added.space == Space::Shared;
  std::vector<Region*>& regions = is_shared ? shared_ : windows_;
  const std::size_t number = (added.start - kFirstWindow) >> (is_shared ? kSharedBits : kWindowBits);
  regions.resize(std::max(regions.size(), number + 1));
  regions[number] = &added;
  return added;
}

Region& Memory::add_argument(std::string_view bytes, std::size_t position) {
  Region& region = allocate(bytes.size(), Space::Global, "argument " + std::to_string(position));
  std::memcpy(region.data, bytes.data(), bytes.size());
  region.starts_unset = region.can_be_freed = false;
  return region;
}

Region& Memory::allocate(std::size_t bytes, Space space, std::string name) {
  if (bytes >= std::size_t{1} << (kWindowBits - 1)) throw std::bad_alloc();
  Region region{.size = bytes, .space = space, .can_be_freed = true, .name = std::move(name)};
  if (space == Space::Mapped) {
    region.data = map_with_margins(bytes);
    region.start = reinterpret_cast<Address>(region.data);
    return add(std::move(region));
  }
  // A freed window stays empty for as long as it can, to catch a stale pointer.
  if (windows_.size() < kWindows) {
    region.start = window_address(windows_.size());
  } else {
    if (freed_windows_.empty()) throw std::length_error("no window");
    region.start = freed_windows_.front();
    freed_windows_.pop_front();
  }
  region.data = new std::byte[bytes];
  std::fill_n(region.data, bytes, kUnsetByte);
  region.starts_unset = true;
  return add(std::move(region));
}

void Memory::release(Region& region, std::uint32_t line) {
  region.freed_at = std::max(line, 1U);
  if (region.space == Space::Mapped) {
    mprotect(region.data - kMargin, region.size + 2 * kMargin, PROT_NONE);
    madvise(region.data - kMargin, region.size + 2 * kMargin, MADV_DONTNEED);
  } else {
    delete[] region.data;
    freed_windows_.push_back(region.start);
  }
  region.data = nullptr;
}

}  // namespace kgen::cuda
