#include "cuda/run.h"

namespace kgen::cuda {

double Cost::estimate() const {
  const std::uint64_t whole = 2000 * launches + 4 * (sectors_read + sectors_written) +
                              2 * (shared_accesses + bank_conflicts) + 8 * atomics + 4 * barriers +
                              2 * divergent_branches + 4 * host_work;
  return static_cast<double>(whole) + static_cast<double>(instructions) / 4;
}

std::vector<std::pair<const char*, std::uint64_t>> Cost::counts() const {
  return {{"launches", launches},
          {"sectors_read", sectors_read},
          {"sectors_written", sectors_written},
          {"shared_accesses", shared_accesses},
          {"bank_conflicts", bank_conflicts},
          {"atomics", atomics},
          {"arithmetic", arithmetic},
          {"instructions", instructions},
          {"barriers", barriers},
          {"divergent_branches", divergent_branches},
          {"host_work", host_work}};
}

}  // namespace kgen::cuda
