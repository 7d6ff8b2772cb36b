// The only memory that the host's process and the device's share. It has the same addresses in both.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "cuda/run.h"

namespace kgen::cuda {

using Address = std::uint64_t;

// What host code writes without a call. It gains nothing by changing them.
struct HostRegisters {
  std::int64_t steps_left;
  std::uint32_t line;
};

namespace common {

inline constexpr std::size_t kPageBytes = 4096;
inline constexpr std::size_t kMostBytes = std::size_t{2} << 30;
inline constexpr Address kWork = 0x2000'0000'0000;  // A page for the count of the host's work.
inline constexpr Address kRegisters = kWork + kPageBytes;
inline constexpr Address kMapped = kRegisters + 2 * kPageBytes;  // Managed and pinned memory, and the device's heap.

inline bool holds(Address address) { return address - kWork < kMostBytes; }
inline HostRegisters* registers() { return std::bit_cast<HostRegisters*>(kRegisters); }
std::size_t bytes(const Limits& limits);

// A file of zeros, or -1. Each of the two processes maps it, which closes it.
int create(const Limits& limits);
void map(int file, const Limits& limits);

// For the host. The count moves to a random address, which is then in no memory, but only in the base of the GS
// segment. Host code has no way to name that.
void hide_work();
void add_work(std::uint64_t work);

// For the device.
inline std::uint64_t work() { return *std::bit_cast<const std::uint64_t*>(kWork); }

}  // namespace common
}  // namespace kgen::cuda
