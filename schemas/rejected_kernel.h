// A line of rejects.jsonl: a generated kernel that did not become a record, kept aside with its diagnostic.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.h"

namespace kgen {

struct RejectedKernel {
  std::uint64_t index = 0;
  Rejection rejection;
  std::string category;
  std::optional<std::uint64_t> structure;  // Unknown if the source could not be translated.
  std::string python_source;
};

void append_rejected_kernel(std::string& out, const RejectedKernel& kernel);
RejectedKernel parse_rejected_kernel(std::string_view json);

}  // namespace kgen
