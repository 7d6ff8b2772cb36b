#pragma once

#include <ctime>

namespace kgen::compile {

// Adds the CPU time that this thread spends in a scope to a total, in seconds.
class CpuTimer {
 public:
  explicit CpuTimer(double& total) : total_(total), start_(now()) {}
  ~CpuTimer() { total_ += now() - start_; }
  CpuTimer(const CpuTimer&) = delete;
  CpuTimer& operator=(const CpuTimer&) = delete;

 private:
  static double now() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) * 1e-9);
  }

  double& total_;
  double start_;
};

}  // namespace kgen::compile
