#pragma once

#include <cstddef>
#include <span>

namespace kgen::run {

// Whole pages of memory, with address space on both sides that faults when it is touched.
class GuardedBuffer {
 public:
  explicit GuardedBuffer(std::size_t capacity);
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
