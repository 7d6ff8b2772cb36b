// The memory of the device. Each allocation has a wide window of addresses that no process can map, so the host faults
// on a device pointer, and even a wild index says which allocation it belongs to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/machine/common_memory.h"
#include "extractor/run/zero_pages.h"

namespace kgen::cuda {

// Mapped memory is that which the host can use too. It has its true address, in common_memory.h.
enum class Space : std::uint8_t { Global, Shared, Mapped, Constant, Literal };

inline constexpr std::byte kUnsetByte{0x7f};  // Huge as an integer and as a float.

struct Region {
  Address start = 0;
  std::size_t size = 0;
  std::byte* data = nullptr;
  Space space = Space::Global;
  std::uint32_t id = 0;  // Counts up from 0.
  bool starts_unset = false;
  bool can_be_freed = false;
  std::uint32_t freed_at = 0;  // A line, once it is.
  std::string name;            // Such as "'tile'" or "the allocation of line 9".
  std::unique_ptr<std::byte[]> small_data;
  run::ZeroPages large_data;

  bool is_read_only() const { return space >= Space::Constant; }
};

class Memory {
 public:
  static constexpr Address kFirstWindow = 0xffff'8000'0000'0000;
  static constexpr int kWindowBits = 35;
  static constexpr std::size_t kWindows = 4000;
  static constexpr int kSharedBits = 22;  // Shared memory has the first window, since its addresses fit 32 bits.
  static constexpr std::size_t kSharedVariables = 1000;
  static constexpr std::size_t kReservedShared = 1;  // The number of what cooperative groups use.

  static constexpr std::size_t kMargin = 256;  // On each side of mapped memory.

  explicit Memory(Address mapped_end) : mapped_end_(mapped_end) {}

  // The number of a shared variable is 0 for dynamic shared memory. That of a window starts from 1.
  static constexpr Address shared_address(std::size_t number) {
    return kFirstWindow + ((2 * number + 1) << (kSharedBits - 1));
  }
  static constexpr Address window_address(std::size_t number) {
    return kFirstWindow + ((4 * number + 1) << (kWindowBits - 2));
  }

  // The region whose window or surroundings hold the address.
  Region* find(Address address) {
    if (address < kFirstWindow) return find_mapped(address);
    const Address offset = address - kFirstWindow;
    const std::vector<Region*>& regions = offset >> kWindowBits == 0 ? shared_ : windows_;
    const std::size_t number = offset >> (offset >> kWindowBits == 0 ? kSharedBits : kWindowBits);
    return number < regions.size() ? regions[number] : nullptr;
  }

  Region& add(Region region);
  Region& add_argument(std::size_t bytes, std::size_t position);  // For the caller to fill.
  // Throws std::length_error without a window. Mapped memory for the host has pages of its own.
  Region& allocate(std::size_t bytes, Space space, std::string name, bool for_host);
  void release(Region& region, std::uint32_t line);

  const std::vector<Region*>& shared() const { return shared_; }

 private:
  Region* find_mapped(Address address);
  Address place_mapped(std::size_t bytes, std::size_t alignment);
  Region& allocate_window(Region region);

  std::deque<Region> regions_;
  std::vector<Region*> windows_{nullptr};
  std::vector<Region*> shared_;
  std::map<Address, Region*> mapped_;
  std::deque<Address> freed_windows_;
  Address next_mapped_ = common::kMapped;
  Address mapped_end_;
};

}  // namespace kgen::cuda
