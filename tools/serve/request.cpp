#include "tools/serve/request.h"

#include <tbb/task_arena.h>

#include <algorithm>

namespace kgen::serve {

void Scheduler::add(const std::shared_ptr<Request>& request, Step step) {
  {
    const std::scoped_lock lock(mutex_);
    // From the back, since a request that adds steps has just had its turn.
    const auto found = std::ranges::find(queues_.rbegin(), queues_.rend(), request, &Queue::request);
    (found == queues_.rend() ? queues_.emplace_back(Queue{request}) : *found).steps.push_back(std::move(step));
  }
  tbb::this_task_arena::enqueue([this] { take_step(); });
}

void Scheduler::take_step() {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_.front();
  const std::shared_ptr<Request> request = queue.request;
  const Step step = std::move(queue.steps.back());
  queue.steps.pop_back();
  if (queue.steps.empty()) {
    queues_.pop_front();
  } else {
    queues_.splice(queues_.end(), queues_, queues_.begin());
  }
  lock.unlock();
  request->take(step);
}

Request::~Request() {
  reply_([this] {
    if (error_) std::rethrow_exception(error_);
    return result_();
  });
}

void Request::fail(std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  if (!error_) error_ = std::move(error);
}

void Request::take(const Step& step) {
  if (const std::scoped_lock lock(mutex_); error_) return;
  try {
    step();
  } catch (...) {
    fail(std::current_exception());
  }
}

}  // namespace kgen::serve
