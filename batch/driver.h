// `kgen batch`: makes kernels in parallel and writes them in order.
#pragma once

#include <cstdint>

#include "batch/job.h"
#include "pipeline/kernel.h"

namespace kgen {

struct BatchResult {
  Manifest manifest;  // Not complete if a signal stopped the job.
  std::uint64_t new_records = 0;
  double seconds = 0;
  double serial_seconds = 0;  // CPU time in the stages that only one thread can be in.
};

// Starts, resumes or extends. The files depend on the settings and the goal alone: not on threads, kills or resumes.
// A kernel is a duplicate if one at an earlier index has its structure, whether or not that one became a record.
BatchResult run_batch(const BatchJob& job, const RecordSource& source);

}  // namespace kgen
