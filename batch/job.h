#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "schemas/manifest.h"

namespace kgen {

struct BatchJob {
  Settings settings;
  Goal goal;  // Of the whole job; a shard makes its share.
  Shard shard;
  std::string checkpoint;
  std::string output;  // Empty: the checkpoint directory.
  int jobs = 0;
  bool repair = false;  // Check every file, and remake what is damaged.
  bool quiet = false;
  double checkpoint_seconds = 2;  // Zero saves after every chunk, and waits for it.

  const std::string& dataset() const { return output.empty() ? checkpoint : output; }
};

// Both throw UsageError.
Shard parse_shard(std::string_view text);  // "I/N"
Goal goal_in_megabytes(double megabytes);

Goal share_of(Goal goal, Shard shard);
bool reaches(Goal goal, std::uint64_t records, std::uint64_t bytes);

// "-n 100" or "--target-mb 200".
std::string goal_flag(Goal goal);

// A command that makes this dataset in the folder `dataset`. `shard` is the text for --shard, if there is one.
std::string batch_command(const Settings& settings, Goal goal, std::string_view shard, std::string_view dataset);

}  // namespace kgen
