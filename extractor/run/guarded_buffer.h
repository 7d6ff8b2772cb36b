#pragma once

#include <cstddef>
#include <span>

namespace kgen::run {

// Wide guards catch even a wild 32-bit index. They cost only address space, and fall back to narrow ones without it.
enum class Guards : std::size_t { Narrow = std::size_t{1} << 21, Wide = std::size_t{1} << 35 };

// Whole pages of memory, with address space on both sides that faults when it is touched.
class GuardedBuffer {
 public:
  GuardedBuffer(std::size_t capacity, Guards guards);
  ~GuardedBuffer();
  GuardedBuffer(const GuardedBuffer&) = delete;
  GuardedBuffer& operator=(const GuardedBuffer&) = delete;

  // Opens as few pages as hold `bytes`. Throws std::bad_alloc past the process's memory limit.
  std::span<std::byte> resize(std::size_t bytes);

  std::span<std::byte> pages() const { return {start_, size_}; }
  bool surrounds(const void* address) const;  // Whether it lies in the pages or their guards.

 private:
  std::size_t capacity_;
  std::size_t guard_;
  std::byte* start_;
  std::size_t size_ = 0;
};

}  // namespace kgen::run
