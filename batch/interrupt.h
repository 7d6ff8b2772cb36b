#pragma once

#include <csignal>

namespace kgen {

inline constexpr int kInterruptedStatus = 130;

// While one exists, Ctrl-C and SIGTERM only ask the job to stop. A second Ctrl-C ends the process.
class InterruptWatch {
 public:
  InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  ~InterruptWatch();

  bool interrupted() const;

 private:
  struct sigaction earlier_interrupt_{};
  struct sigaction earlier_terminate_{};
};

}  // namespace kgen
