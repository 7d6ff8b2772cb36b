#include "batch/job.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace kgen {

Shard parse_shard(std::string_view text) {
  const auto parse = [](std::string_view digits, std::uint64_t& value) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    return error == std::errc() && end == digits.end();
  };
  constexpr std::uint64_t kMostParts = 100'000;
  const std::size_t slash = text.find('/');
  Shard shard;
  if (slash == std::string_view::npos || !parse(text.substr(0, slash), shard.index) ||
      !parse(text.substr(slash + 1), shard.count) || shard.index >= shard.count || shard.count > kMostParts) {
    throw UsageError(fmt::format("--shard: '{}' is not I/N, with I from 0 to N-1 and N up to {}", text, kMostParts));
  }
  return shard;
}

Goal goal_in_megabytes(double megabytes) {
  if (std::isnan(megabytes) || megabytes <= 0 || megabytes > 1e9) {
    throw UsageError(fmt::format("--target-mb: {} is not above 0 and at most 1e9", megabytes));
  }
  return {.bytes = static_cast<std::uint64_t>(std::ceil(megabytes * kMegabyte))};
}

Goal share_of(Goal goal, Shard shard) {
  const auto share = [&](std::uint64_t total) { return total / shard.count + (shard.index < total % shard.count); };
  return {share(goal.records), share(goal.bytes)};
}

bool reaches(Goal goal, std::uint64_t records, std::uint64_t bytes) {
  return records >= goal.records && bytes >= goal.bytes;
}

std::string goal_flag(Goal goal) {
  if (goal.bytes == 0) return fmt::format("-n {}", goal.records);
  // The fewest digits that give the same number of bytes.
  const double megabytes = static_cast<double>(goal.bytes) / kMegabyte;
  for (const double scale : {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}) {
    const double rounded = std::floor(megabytes * scale) / scale;
    if (rounded > 0 && goal_in_megabytes(rounded) == goal) return fmt::format("--target-mb {}", rounded);
  }
  return fmt::format("--target-mb {}", megabytes);
}

std::string batch_command(const Settings& settings, Goal goal, std::string_view shard, std::string_view dataset) {
  return fmt::format("kgen batch {}{}{}{} --checkpoint {}", goal_flag(goal), command_flags(settings),
                     shard.empty() ? "" : " --shard ", shard, dataset);
}

}  // namespace kgen
