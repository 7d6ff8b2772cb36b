// Progress on stderr: a bar on a terminal, and a plain line now and then elsewhere.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "schemas/manifest.h"

namespace kgen {

struct Amount {
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
};

// Such as "25%  50.0/200.0 MB  2500 records  1.00 MB/s  2:30 left", for a run that began at `start`.
std::string progress_line(Goal goal, Amount start, Amount now, double seconds);

class Progress {
 public:
  Progress(Goal goal, Amount start, bool quiet);
  Progress(const Progress&) = delete;
  ~Progress();  // Clears the bar.

  void update(Amount now);

 private:
  Goal goal_;
  Amount start_;
  bool quiet_;
  bool terminal_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  double next_report_ = 0;  // In seconds.
};

}  // namespace kgen
