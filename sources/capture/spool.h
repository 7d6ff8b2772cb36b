// Reads what the hooks in python/ leave: a folder for each distinct kernel, which holds
//   kernel.json         the fields of LiveKernel, a `format`, and some that only the hooks read
//   SIZE-HASH.launch    a line of JSON with `dim`, `inputs` and `outputs`, whose entries give a `name`, a `shape` and a
//                       `count` of values; then all those values, as doubles. SIZE has nine digits. An output is NaN
//                       where the hooks did not see it.
//   CAUSE.skipped       empty; some launch could not be kept
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "language/launch.h"
#include "support/error.h"

namespace kgen::capture {

struct LiveKernel {
  std::string folder;
  std::string name;
  std::string file;
  int line = 0;
  std::string warp_version;
  std::string warp_folder;
  std::optional<Rejection> rejection;  // If there is one, what follows is empty.
  std::vector<std::string> sources;    // Standalone modules, the one that is most like the original first.
  std::string code;                    // Warp's C++ for the live kernel, to the end of its forward function.
  std::vector<std::string> own_names;  // Of the kernel, its helpers and its structs, in that code.
};

// All throw Error, naming the file, if it is damaged.
LiveKernel read_kernel(const std::string& folder);

// In the order of their files and lines, and without their texts.
std::vector<LiveKernel> list_kernels(const std::string& spool);

// Those with at most so many input values, smallest first. Of very many, an even spread.
std::vector<Example> read_launches(const std::string& folder, int most_values);

// Why the hooks passed over a launch, if they did for more than its size.
std::optional<std::string> cause_of_skipping(const std::string& folder);

}  // namespace kgen::capture
