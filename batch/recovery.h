// Finds out where a job stands, from whatever an earlier run left on disk.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "batch/job.h"

namespace kgen {

// In the checkpoint directory: the structure of each kernel so far, eight bytes each.
inline constexpr const char* kStructuresFile = "structures.bin";

struct Recovered {
  Checkpoint checkpoint;
  std::vector<std::uint64_t> structures;
  bool structures_on_disk = false;  // Otherwise they were read from the dataset.
};

// The version of the job that is already in these directories, if there is one. Changes nothing, and needs no lock.
std::optional<std::string> stored_warp_version(const BatchJob& job);

// Whether the job's dataset has reached its goal, by its manifest. Changes nothing, and needs no lock.
// Throws UsageError if the dataset has other settings.
bool is_finished(const BatchJob& job);

// Both directories must be locked. Afterwards the dataset holds exactly what the checkpoint lists.
// Throws UsageError for other settings or foreign files, and Error, saying how to recover, for damage.
Recovered recover(const BatchJob& job);

}  // namespace kgen
