#include "pipeline/gpu_check.h"

#include <fmt/core.h>

#include "extractor/run/rejected.h"

namespace kgen {
namespace {

constexpr int kMostUnavailableInARow = 3;  // Finding out can take over a minute for each record.

}  // namespace

std::optional<Rejection> GpuCheck::fault(const Record& record, const Translation& cuda) {
  const std::scoped_lock lock(mutex_);
  const auto skip = [&](const std::string& cause) {
    ++skipped_[cause];
    return std::nullopt;
  };
  if (record.examples->empty()) return skip("no examples");
  if (unavailable_in_a_row_ == kMostUnavailableInARow) return skip("the GPU was unavailable for those before");

  std::optional<Rejection> wrong =
      runner_.check_examples({*record.ptx, cuda.cooperative, cuda.shared_bytes}, cuda.signature, *record.examples);
  const std::string reason = wrong.value_or(Rejection()).reason;
  const bool is_unavailable = reason == run::reason::kGpuUnavailable;
  unavailable_in_a_row_ = is_unavailable ? unavailable_in_a_row_ + 1 : 0;
  was_unavailable_ |= is_unavailable;
  was_unsuitable_ |= reason == run::reason::kGpuUnsuitable;
  // Warp's own code for a block of 256 has the same bounds, and cannot be launched either.
  if (run::leaves_unjudged(reason) || reason == run::reason::kBlockTooSmall) return skip(wrong->detail);
  ++ran_;
  return wrong;
}

std::vector<std::string> GpuCheck::summary() const {
  const auto records = [](std::uint64_t count) { return fmt::format("{} record{}", count, count == 1 ? "" : "s"); };
  std::vector<std::string> lines = {fmt::format("On the GPU, ran {}.", records(ran_))};
  for (const auto& [cause, count] : skipped_)
    lines.push_back(fmt::format("On the GPU, skipped {}: {}", records(count), cause));
  return lines;
}

}  // namespace kgen
