// Requests are worked on side by side, a step at a time, so a long one does not hold up a short one.
#pragma once

#include <exception>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace kgen::serve {

class Request;
using Step = std::function<void()>;

// Gives each request in turn a step on one of the TBB arena's threads.
class Scheduler {
 public:
  // A request's latest step is its next, so it finishes one part before it starts another.
  void add(const std::shared_ptr<Request>& request, Step step);

 private:
  struct Queue {
    std::shared_ptr<Request> request;
    std::vector<Step> steps;
  };

  void take_step();

  std::mutex mutex_;
  std::list<Queue> queues_;
};

// It is answered when nothing holds it any more. Safe to use from many threads at once.
class Request : public std::enable_shared_from_this<Request> {
 public:
  using Result = std::function<std::string()>;
  using Reply = std::function<void(const Result&)>;  // The result throws what a step threw.

  Request(Scheduler& scheduler, Reply reply) : scheduler_(scheduler), reply_(std::move(reply)) {}
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;
  ~Request();

  void add_step(Step step) { scheduler_.add(shared_from_this(), std::move(step)); }
  void set_result(Result result) { result_ = std::move(result); }  // It is called after the last step.
  void fail(std::exception_ptr error);                             // Steps that have not begun are dropped.
  void take(const Step& step);

 private:
  Scheduler& scheduler_;
  Reply reply_;
  Result result_;
  std::mutex mutex_;
  std::exception_ptr error_;
};

}  // namespace kgen::serve
