#include "support/threads.h"

#include <sys/resource.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace kgen {
namespace {

// No more than the main thread has: TBB would take that thread's stack to be nearly full, and give it no work.
std::size_t stack_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  return std::min<rlim_t>(limit.rlim_cur, 32 << 20);
}

}  // namespace

int thread_count(int jobs) { return jobs > 0 ? jobs : tbb::info::default_concurrency(); }

void with_threads(int jobs, const std::function<void()>& work) {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, thread_count(jobs));
  const tbb::global_control stacks(tbb::global_control::thread_stack_size, stack_bytes());
  tbb::task_arena(thread_count(jobs)).execute(work);
}

void parallel_for(int jobs, std::size_t count, const std::function<void(std::size_t)>& work) {
  with_threads(jobs, [&] { tbb::parallel_for(std::size_t{0}, count, work); });
}

}  // namespace kgen
