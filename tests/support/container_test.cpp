#include "support/container.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "support/error.h"
#include "support/file.h"

namespace kgen {
namespace {

namespace fs = std::filesystem;

ContainerLimits limits_with(const std::map<std::string, std::string>& files) {
  const fs::path root = fs::path(testing::TempDir()) / ("kgen-cgroup-" + std::to_string(getpid()));
  for (const auto& [name, text] : files) {
    make_directory((root / name).parent_path());
    write_file(root / name, text);
  }
  const ContainerLimits limits = container_limits(root / "membership", root);
  fs::remove_all(root);
  return limits;
}

TEST(Container, TakesTheTightestLimitOfAGroupAndItsParents) {
  const ContainerLimits limits = limits_with({{"membership", "0::/pod/job\n"},
                                              {"pod/cpu.max", "150000 100000\n"},
                                              {"pod/memory.max", "9000\n"},
                                              {"pod/job/cpu.max", "max 100000\n"},
                                              {"pod/job/memory.max", "4000\n"}});
  EXPECT_EQ(limits.cores, 1.5);
  EXPECT_EQ(limits.memory_bytes, 4000U);
}

TEST(Container, ReadsVersionOneWhereTheGroupIsTheMount) {
  const ContainerLimits limits = limits_with({{"membership", "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n"},
                                              {"cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
                                              {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                              {"memory/memory.limit_in_bytes", "7000\n"}});
  EXPECT_EQ(limits.cores, 2);
  EXPECT_EQ(limits.memory_bytes, 7000U);
}

TEST(Container, NoLimitIsNone) {
  const ContainerLimits limits = limits_with({{"membership", "1:cpu:/\n0::/\n"},
                                              {"cpu/cpu.cfs_quota_us", "-1\n"},
                                              {"cpu/cpu.cfs_period_us", "100000\n"},
                                              {"memory.max", "max\n"}});
  EXPECT_FALSE(limits.cores || limits.memory_bytes);
}

TEST(File, ReportsAFailureToClose) {
  File file("/dev/null", File::Mode::Append);
  close(file.descriptor());
  EXPECT_THROW(file.close(), Error);
}

}  // namespace
}  // namespace kgen
