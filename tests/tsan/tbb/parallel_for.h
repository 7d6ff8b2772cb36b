// ThreadSanitizer cannot see the locks inside a packaged oneTBB, and reports every hand-over between its threads.
// With KGEN_SANITIZE=thread, this folder replaces TBB's algorithms by ones that make the same promises with
// std::thread.
#pragma once

#include <tbb/task_arena.h>

#include <atomic>
#include <cstddef>
#include <future>
#include <vector>

namespace tbb {

template <typename Work>
void on_every_thread(const Work& work) {
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < this_task_arena::max_concurrency(); ++thread) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
}

template <typename Work>
void parallel_for(std::size_t first, std::size_t end, const Work& work) {
  std::atomic<std::size_t> next = first;
  on_every_thread([&] {
    // Relaxed, since an ordering between the calls would hide their races.
    for (std::size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < end;) work(index);
  });
}

}  // namespace tbb
