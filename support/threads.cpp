#include "support/threads.h"

#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "support/container.h"

namespace kgen {
namespace {

// Each thread has a Clang of its own and a worker process.
constexpr std::uint64_t kMemoryPerThread = 300 << 20;

int threads_within(std::uint64_t bytes) {
  return static_cast<int>(std::clamp<std::uint64_t>(bytes / kMemoryPerThread, 1, 1 << 20));
}

int default_threads() {
  int threads = tbb::info::default_concurrency();
  const ContainerLimits limits = container_limits();
  if (limits.cores) threads = static_cast<int>(std::min<double>(threads, std::ceil(*limits.cores)));
  return limits.memory_bytes ? std::min(threads, threads_within(*limits.memory_bytes)) : threads;
}

// No more than the main thread has: TBB would take that thread's stack to be nearly full, and give it no work.
std::size_t stack_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return std::min<rlim_t>(limit.rlim_cur, 32 << 20);
}

}  // namespace

int thread_count(int jobs) {
  static const int fallback = default_threads();
  rlimit address_space{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &address_space);
  getrlimit(RLIMIT_DATA, &data);
  // Half, since stacks and allocators reserve more than they use.
  return std::min(jobs > 0 ? jobs : fallback, threads_within(std::min(address_space.rlim_cur, data.rlim_cur) / 2));
}

void with_threads(int jobs, const std::function<void()>& work) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, thread_count(jobs));
  const tbb::global_control stacks(tbb::global_control::thread_stack_size, stack_bytes());
  tbb::task_arena(thread_count(jobs)).execute(work);
}

void parallel_for(int jobs, std::size_t count, const std::function<void(std::size_t)>& work) {
  with_threads(jobs, [&] { tbb::parallel_for(std::size_t{0}, count, work); });
}

}  // namespace kgen
