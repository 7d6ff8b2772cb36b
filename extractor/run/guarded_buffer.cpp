#include "extractor/run/guarded_buffer.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace kgen::run {
namespace {

constexpr std::size_t kPageBytes = 4096;

void* reserve(std::size_t bytes) {
  return mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

}  // namespace

GuardedBuffer::GuardedBuffer(std::size_t capacity, Guards guards)
    : capacity_(capacity), guard_(static_cast<std::size_t>(guards)) {
  void* reserved = reserve(capacity_ + 2 * guard_);
  if (reserved == MAP_FAILED) {
    guard_ = static_cast<std::size_t>(Guards::Narrow);
    reserved = reserve(capacity_ + 2 * guard_);
  }
  if (reserved == MAP_FAILED) throw std::bad_alloc();
  start_ = static_cast<std::byte*>(reserved) + guard_;
}

GuardedBuffer::~GuardedBuffer() { munmap(start_ - guard_, capacity_ + 2 * guard_); }

std::span<std::byte> GuardedBuffer::resize(std::size_t bytes) {
  const std::size_t size = (bytes + kPageBytes - 1) / kPageBytes * kPageBytes;
  if (size > capacity_ || (size > size_ && mprotect(start_ + size_, size - size_, PROT_READ | PROT_WRITE) != 0) ||
      (size < size_ && mprotect(start_ + size, size_ - size, PROT_NONE) != 0)) {
    throw std::bad_alloc();
  }
  size_ = size;
  return pages();
}

bool GuardedBuffer::surrounds(const void* address) const {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start_ - guard_) <
         capacity_ + 2 * guard_;
}

}  // namespace kgen::run
