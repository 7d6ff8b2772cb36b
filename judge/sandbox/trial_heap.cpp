// No library does this: glibc's malloc cannot be given memory, and mimalloc, which only a tuned build has, cannot fall
// back from an arena.
#include "judge/sandbox/trial_heap.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "extractor/run/zero_pages.h"

#ifdef KGEN_SANITIZED  // A sanitizer has its own `new`.
void kgen::eval::start_trial_heap() {}
#else

namespace kgen::eval {
namespace {

class TrialHeap {
 public:
  static constexpr std::size_t kBytes = 32 << 20;
  static constexpr std::size_t kGrain = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

  void start(std::byte* memory) {
    start_ = next_ = memory;
    room_ = kBytes;
    others_are_inherited_ = true;
  }

  // Null if malloc must give it.
  void* take(std::size_t bytes, std::size_t alignment) {
    if (start_ == nullptr) return nullptr;
    if (bytes <= kBytes) {
      const auto [index, size] = class_of(bytes);
      if (FreeBlock* block = free_[index]; block != nullptr && alignment <= kGrain)
        return std::exchange(free_[index], block->next);
      const std::size_t gap = -reinterpret_cast<std::uintptr_t>(next_) & (alignment - 1);
      if (gap + size <= room_) {
        room_ -= gap + size;
        return std::exchange(next_, next_ + gap + size) + gap;
      }
    }
    others_are_inherited_ = false;
    return nullptr;
  }

  // False if free must have it. Blocks have no headers, so one whose size is given as 0 is not used again.
  bool give_back(void* block, std::size_t bytes) {
    if (start_ == nullptr) return false;
    if (block < start_ || block >= next_) return others_are_inherited_;
    if (bytes > 0) {
      FreeBlock*& first = free_[class_of(bytes).first];
      first = new (block) FreeBlock{first};
    }
    return true;
  }

 private:
  struct FreeBlock {
    FreeBlock* next;
  };

  // A number, and the size of its blocks. There are four to eight classes for each doubling.
  static std::pair<std::size_t, std::size_t> class_of(std::size_t bytes) {
    const std::size_t last_grain = (std::max<std::size_t>(bytes, 1) - 1) / kGrain;
    const std::size_t shift = std::bit_width(last_grain / 8);
    return {4 * shift + (last_grain >> shift), (((last_grain >> shift) + 1) << shift) * kGrain};
  }

  std::byte* start_ = nullptr;
  std::byte* next_ = nullptr;
  std::size_t room_ = 0;
  bool others_are_inherited_ = false;
  std::array<FreeBlock*, 4 * std::bit_width(kBytes)> free_{};
};

constinit TrialHeap trial_heap;

void* allocate_or_throw(std::size_t bytes, std::size_t alignment) {
  if (void* block = trial_heap.take(bytes, alignment)) return block;
  for (bytes = std::max<std::size_t>(bytes, 1);;) {
    void* block = alignment <= TrialHeap::kGrain ? std::malloc(bytes) : nullptr;
    if (block != nullptr || (alignment > TrialHeap::kGrain && posix_memalign(&block, alignment, bytes) == 0))
      return block;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc();
    handler();
  }
}

void deallocate(void* block, std::size_t bytes) {
  if (!trial_heap.give_back(block, bytes)) std::free(block);
}

}  // namespace

void start_trial_heap() {
  static const run::ZeroPages memory(TrialHeap::kBytes);
  trial_heap.start(memory.data());
}

}  // namespace kgen::eval

// The library's forms for arrays, and those that do not throw, call these.
void* operator new(std::size_t bytes) { return kgen::eval::allocate_or_throw(bytes, 1); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return kgen::eval::allocate_or_throw(bytes, static_cast<std::size_t>(alignment));
}
void operator delete(void* block) noexcept { kgen::eval::deallocate(block, 0); }
void operator delete(void* block, std::align_val_t) noexcept { kgen::eval::deallocate(block, 0); }
void operator delete(void* block, std::size_t bytes) noexcept { kgen::eval::deallocate(block, bytes); }
void operator delete(void* block, std::size_t bytes, std::align_val_t) noexcept {
  kgen::eval::deallocate(block, bytes);
}
#endif
