// What a container allows, which may be far less than its machine has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kgen {

struct ContainerLimits {
  std::optional<double> cores;
  std::optional<std::uint64_t> memory_bytes;
};

// The tightest limits of this process's control groups and their parents, in version 1 or 2.
ContainerLimits container_limits(const std::string& membership_file = "/proc/self/cgroup",
                                 const std::string& mount = "/sys/fs/cgroup");

}  // namespace kgen
