// A dataset that a job can be killed in the middle of writing.
//
// Files only grow. A checkpoint lists how much of each counts, and is renamed into place once that much is on disk.
// Resuming cuts every file back to it.
#pragma once

#include <chrono>
#include <cstdint>
#include <future>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "batch/dataset_writer.h"
#include "batch/directory.h"
#include "batch/job.h"

namespace kgen {

class CheckpointedDataset {
 public:
  // Locks the directories, and resumes or starts. `structures` gets those of the kernels so far.
  CheckpointedDataset(const BatchJob& job, std::unordered_set<std::uint64_t>& structures);

  DatasetWriter& writer() { return *writer_; }
  void add_structure(std::uint64_t structure);

  // Starts a checkpoint on another thread if one is due, so that the pipeline never waits for the disk.
  void save_if_due();
  void save();

  // After a failed write: cuts the files back to the last checkpoint, as far as that is possible.
  void roll_back() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  struct Snapshot {
    Manifest manifest;
    std::vector<DataFile> changed;
    std::string structures;  // Since the last one.
  };

  void describe_job();
  Snapshot snapshot();
  void write(const Snapshot& snapshot);

  const BatchJob& job_;
  DirectoryLock checkpoint_lock_;
  std::optional<DirectoryLock> dataset_lock_;
  std::optional<DatasetWriter> writer_;
  std::string new_structures_;
  Clock::time_point last_save_;
  int quick_saves_left_ = 3;

  // Only write() touches these once the job runs.
  Checkpoint saved_;
  Checksum structures_checksum_;

  std::future<void> saving_;  // Last, so that it is waited for before anything else is destroyed.
};

}  // namespace kgen
