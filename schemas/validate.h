// `kgen validate`: streams over records and checks them against the schemas, each other and the manifest.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "schemas/record.h"

namespace kgen {

struct ValidateJob {
  std::string path;
  int jobs = 0;
  // Gets each fault as "FILE:LINE: FIELD: PROBLEM", in the order of the records.
  std::function<void(const std::string&)> on_fault;
  // Further faults of a well-formed record, as "FIELD: PROBLEM". Called from many threads.
  std::function<std::vector<std::string>(const Record&)> deep_check;
};

struct ValidateReport {
  std::uint64_t records = 0;
  std::uint64_t faults = 0;
  std::vector<std::string> notes;  // Worth knowing, but not faults.
};

ValidateReport validate(const ValidateJob& job);

}  // namespace kgen
