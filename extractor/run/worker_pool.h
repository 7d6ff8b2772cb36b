// Workers are this same program, started again in a role. They end when it does, however it does.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "extractor/run/channel.h"
#include "support/error.h"

namespace kgen::run {

// How a worker exits when it cannot allocate memory.
inline constexpr int kOutOfMemoryStatus = 3;

// At anything that fails only because a worker was killed from outside.
inline constexpr int kMostAttempts = 5;

class Worker {
 public:
  Worker(pid_t process, Channel channel) : process_(process), channel_(std::move(channel)) {}
  ~Worker() { stop(); }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  const Channel& channel() const { return channel_; }

  // Ends the process if it still runs, and returns its status as wait() gives it.
  int stop();

 private:
  pid_t process_;
  Channel channel_;
  int status_ = 0;
};

// Safe to use from many threads at once.
class WorkerPool {
 public:
  explicit WorkerPool(std::string_view role);
  ~WorkerPool();

  std::unique_ptr<Worker> start();   // A new worker, ready for work. Throws Error if it cannot get that far.
  std::unique_ptr<Worker> borrow();  // An idle one, or else a new one.
  void give_back(std::unique_ptr<Worker> worker);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// For main(). If this process is a worker in the role, calls `serve` and exits. Otherwise returns at once.
// `serve` calls announce_ready() when it is set up. An exception before that reaches the user as an Error.
void serve_role(int argc, char** argv, std::string_view role, void (*serve)(const Channel&));
void announce_ready(const Channel& channel);

// Has the system kill this process when its parent ends, or exits if that has already happened.
void die_with(pid_t parent);

// What a process's wait() status says about the kernel that it was running.
Rejection explain_death(int status);

}  // namespace kgen::run
