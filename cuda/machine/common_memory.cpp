#include "cuda/machine/common_memory.h"

#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "extractor/run/worker_pool.h"

#ifdef __x86_64__
#include <asm/prctl.h>
#endif

namespace kgen::cuda::common {
namespace {

// Where the system has no GS to give, its base stays 0 and the page stays where it is.
[[gnu::noinline]] void move_work() {
#ifdef __x86_64__
  std::uint64_t distance = 0;
  if (getrandom(&distance, sizeof(distance), 0) != sizeof(distance)) return;
  distance = kMostBytes + distance % kWork / kPageBytes * kPageBytes;
  if (syscall(SYS_arch_prctl, ARCH_SET_GS, distance) != 0) return;
  if (mremap(std::bit_cast<void*>(kWork), kPageBytes, kPageBytes, MREMAP_MAYMOVE | MREMAP_FIXED, kWork + distance) ==
      MAP_FAILED) {
    syscall(SYS_arch_prctl, ARCH_SET_GS, 0UL);
  }
#endif
}

[[gnu::noinline]] void wipe_stack() {
  std::array<std::byte, 16 << 10> below;
  explicit_bzero(below.data(), below.size());
}

}  // namespace

std::size_t bytes(const Limits& limits) {
  return std::min(kMostBytes, static_cast<std::size_t>(limits.memory_mb) << 20);
}

int create(const Limits& limits) {
  const int file = memfd_create("common", 0);
  if (file < 0 || ftruncate(file, static_cast<off_t>(bytes(limits))) == 0) return file;
  close(file);
  return -1;
}

void map(int file, const Limits& limits) {
  void* start = std::bit_cast<void*>(kWork);
  if (mmap(start, bytes(limits), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) != start) _exit(run::kOutOfMemoryStatus);
  close(file);
}

void hide_work() {
  move_work();
  wipe_stack();
}

void add_work(std::uint64_t work) {
  work = std::min<std::uint64_t>(work, 1 << 28);  // So that no run is long enough for the count to wrap.
#ifdef __x86_64__
  asm volatile("addq %0, %%gs:(%1)" : : "r"(work), "r"(kWork) : "cc");
#endif
}

}  // namespace kgen::cuda::common
