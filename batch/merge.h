// `kgen merge`: joins the parts of a job that was run with --shard.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "pipeline/kernel.h"
#include "schemas/manifest.h"

namespace kgen {

struct MergeJob {
  std::vector<std::string> parts;
  std::string output;
  int jobs = 0;
  // Only its draft() is called. Parts stop at different indices, and a kernel that none of them reached still makes
  // a later one a duplicate, as it would on one machine.
  std::function<std::unique_ptr<RecordSource>(const Settings&)> make_source;
};

// Throws Error, naming every part that is missing, unfinished, damaged or from other settings, before it writes.
// Whole datasets go to join_datasets(). If the output already is this merge, returns its manifest.
Manifest merge_parts(const MergeJob& job);

}  // namespace kgen
