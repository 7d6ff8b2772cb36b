#include "cuda/machine/memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <stdexcept>

namespace kgen::cuda {
namespace {

constexpr std::size_t kLargeBytes = 1 << 20;

Address rounded_up(Address address, std::size_t unit) { return (address + unit - 1) / unit * unit; }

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
    next_mapped_ = added.start + added.size + 2 * kMargin;
    return added;
  }
  const bool is_shared = added.space == Space::Shared;
  std::vector<Region*>& regions = is_shared ? shared_ : windows_;
  const std::size_t number = (added.start - kFirstWindow) >> (is_shared ? kSharedBits : kWindowBits);
  regions.resize(std::max(regions.size(), number + 1));
  regions[number] = &added;
  return added;
}

Region& Memory::add_argument(std::size_t bytes, std::size_t position) {
  return allocate_window({.size = bytes, .name = "argument " + std::to_string(position)});
}

// Freed addresses stay empty until the end is reached, to catch a stale pointer.
Address Memory::place_mapped(std::size_t bytes, std::size_t alignment) {
  const auto fits = [&] { return rounded_up(next_mapped_, alignment) + bytes + kMargin <= mapped_end_; };
  if (!fits() && !mapped_.empty() && mapped_.rbegin()->second->freed_at != 0) {
    auto last = std::prev(mapped_.end());
    while (last != mapped_.begin() && std::prev(last)->second->freed_at != 0) --last;
    next_mapped_ = last->first;
    mapped_.erase(last, mapped_.end());
  }
  if (!fits()) throw std::bad_alloc();
  return rounded_up(next_mapped_, alignment);
}

Region& Memory::allocate(std::size_t bytes, Space space, std::string name, bool for_host) {
  if (bytes >= std::size_t{1} << (kWindowBits - 1)) throw std::bad_alloc();
  Region region{.size = bytes, .space = space, .can_be_freed = true, .name = std::move(name)};
  if (space != Space::Mapped) {
    region.starts_unset = true;
    Region& added = allocate_window(std::move(region));
    std::fill_n(added.data, bytes, kUnsetByte);
    return added;
  }
  region.start = place_mapped(bytes, for_host ? common::kPageBytes : kMargin);
  region.data = std::bit_cast<std::byte*>(region.start);
  Region& added = add(std::move(region));
  if (for_host) next_mapped_ = rounded_up(next_mapped_, common::kPageBytes);
  return added;
}

Region& Memory::allocate_window(Region region) {
  // A freed window stays empty for as long as it can, to catch a stale pointer.
  if (windows_.size() < kWindows) {
    region.start = window_address(windows_.size());
  } else {
    if (freed_windows_.empty()) throw std::length_error("no window");
    region.start = freed_windows_.front();
    freed_windows_.pop_front();
  }
  if (region.size >= kLargeBytes) {
    region.large_data = run::ZeroPages(region.size);
    region.data = region.large_data.data();
  } else {
    region.small_data = std::make_unique<std::byte[]>(region.size);
    region.data = region.small_data.get();
  }
  return add(std::move(region));
}

void Memory::release(Region& region, std::uint32_t line) {
  region.freed_at = std::max(line, 1U);
  if (region.space != Space::Mapped) {
    freed_windows_.push_back(region.start);
  } else if (region.size >= common::kPageBytes) {
    madvise(region.data, region.size / common::kPageBytes * common::kPageBytes, MADV_REMOVE);
  }
  region.data = nullptr;
  region.small_data.reset();
  region.large_data = {};
}

}  // namespace kgen::cuda
