// `kgen sample`: one kernel and each of its stages, for people.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/kernel.h"

namespace kgen {

// The kernel at the index. Without one, the first that is not rejected.
Kernel sample_kernel(const RecordSource& source, std::optional<std::uint64_t> index);

// Every stage that the kernel reached, under a heading each.
std::string sample_text(const Kernel& kernel);

std::string examples_table(const std::vector<Example>& examples);

// Writes a file for each stage, and returns their paths. Replaces an earlier sample, but nobody else's files.
std::vector<std::string> write_sample(const Kernel& kernel, const std::string& directory);

// Throws Error, with the reason and the diagnostic, if the kernel did not become a record.
void require_record(const Kernel& kernel);

}  // namespace kgen
