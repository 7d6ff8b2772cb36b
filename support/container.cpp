#include "support/container.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace kgen {
namespace {

namespace fs = std::filesystem;

template <typename Number>
void tighten(std::optional<Number>& limit, Number value) {
  limit = std::min(limit.value_or(value), value);
}

// No limit is spelled "max" or -1, and neither is read as a positive number.
void read_group(const fs::path& group, ContainerLimits& limits) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) tighten(limits.cores, quota / period);
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (std::uint64_t bytes = 0; std::ifstream(group / name) >> bytes) tighten(limits.memory_bytes, bytes);
  }
}

}  // namespace

ContainerLimits container_limits(const std::string& membership_file, const std::string& mount) {
  ContainerLimits limits;
  std::ifstream membership(membership_file);
  // Each line is NUMBER:CONTROLLERS:PATH. A container may see its own group at the mount, whatever the path says.
  for (std::string number, controllers, path; std::getline(membership, number, ':') &&
                                              std::getline(membership, controllers, ':') &&
                                              std::getline(membership, path);) {
    fs::path group = fs::path(mount) / controllers;
    read_group(group, limits);
    for (const fs::path& step : fs::path(path).relative_path()) read_group(group /= step, limits);
  }
  return limits;
}

}  // namespace kgen
