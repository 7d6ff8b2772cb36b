#pragma once

#include <cstddef>
#include <functional>

namespace kgen {

// What -j means: 0 is every core that this process may use, or fewer if its container is short of time or memory.
// Any number is lowered to what a limit on address space allows, since a thread that cannot start ends the process.
int thread_count(int jobs);

// Runs the work so that the TBB algorithms in it use that many threads, each with a stack as deep as main's.
void with_threads(int jobs, const std::function<void()>& work);

// Calls work(0) to work(count - 1), in any order.
void parallel_for(int jobs, std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace kgen
