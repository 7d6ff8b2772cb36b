// `kgen capture`: the kernels that a Warp program launches, as an ordinary dataset.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/manifest.h"

namespace kgen {

struct CaptureJob {
  std::vector<std::string> command;
  std::string output;
  std::string license;
  std::string spool;            // Keeps what is captured, and adds to what it holds. Empty for a temporary folder.
  int example_values = 20'000;  // The most numbers in the inputs of one example.
  int jobs = 0;
  // The program's Warp version is known only once it has run.
  std::function<Settings(const std::string& default_warp_version)> settings;
};

struct CaptureResult {
  Manifest manifest;
  int status = 0;      // The command's, as a shell gives it.
  Counts no_examples;  // Records that have none, by the cause.
};

// Runs the command, then calls `report` with each refusal, in the order of the files.
CaptureResult capture_dataset(const CaptureJob& job, const std::function<void(std::string_view)>& report);

std::string capture_summary(const CaptureResult& result, const std::string& directory);

}  // namespace kgen
