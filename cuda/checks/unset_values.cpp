#include "cuda/checks/unset_values.h"

#include <fmt/core.h>

#include <algorithm>

namespace kgen::cuda {
namespace {

constexpr std::size_t kMostSuspects = 12;  // Each may cost a run.

}  // namespace

std::byte UnsetValues::fill_from(std::uint32_t source) const {
  return filling_.source.value_or(source) == source ? filling_.fill : kUnsetByte;
}

bool UnsetValues::is_new(std::uint32_t source) const {
  return suspects_.size() < kMostSuspects && std::ranges::count(suspects_, source, &Suspect::source) == 0;
}

void UnsetValues::add_marks(const Region& region) {
  if (region.id >= marks_.size()) marks_.resize(region.id + 1);
  marks_[region.id].resize(region.size);
  if (region.space != Space::Shared) return;
  std::fill_n(region.data, region.size, kUnsetByte);
  used_shared_.push_back(&region);
}

void UnsetValues::read_unset(Use use, const std::uint8_t* marks) {
  const std::uint32_t line = std::max(device_.line(), 1U);
  for (std::size_t at = 0; at < use.bytes; ++at) {
    if (marks[at] == 0) use.region->data[use.offset() + at] = fill_from(line);
  }
  if (!is_new(line)) return;
  const std::size_t offset = use.offset() + (std::find(marks, marks + use.bytes, 0) - marks);
  suspects_.push_back(
      {line, reason::kUninitialized,
       device_.describe(fmt::format("reads offset {} of {}, which nothing has set, and the result depends on it",
                                    offset, use.region->name))});
}

void UnsetValues::peek(const Use& use) {
  if (use.region->starts_unset) read(use);
}

void UnsetValues::use_by_host(const Use& use) { this->use(use); }

void UnsetValues::release(const Region& region) {
  if (region.id < marks_.size()) marks_[region.id] = Marks();
}

void UnsetValues::begin_block() {
  for (const Region* region : std::exchange(used_shared_, {})) marks_[region->id].clear();
}

void UnsetValues::put_block_aside() {
  auto& kept = aside_[device_.block_index()];
  for (const Region* region : used_shared_) kept.emplace_back(region, marks_[region->id]);
}

void UnsetValues::take_block_up() {
  begin_block();
  for (auto& [region, marks] : aside_[device_.block_index()]) {
    marks_[region->id] = std::move(marks);
    used_shared_.push_back(region);
  }
  aside_.erase(device_.block_index());
}

void UnsetValues::read_unset_local() {
  if (!is_new(0)) return;
  suspects_.push_back({0, reason::kUninitialized,
                       device_.describe("reads a local variable that nothing has set, and the result depends on it")});
}

void UnsetValues::read_absent_lane(std::uint32_t lane, std::uint32_t& value) {
  const std::uint32_t line = std::max(device_.line(), 1U);
  value = 0x01010101U * std::to_integer<std::uint32_t>(fill_from(line));
  if (!is_new(line)) return;
  suspects_.push_back({line, reason::kBadShuffleMask,
                       device_.describe(fmt::format(
                           "shuffles from lane {}, which takes no part, and the result depends on it", lane))});
}

}  // namespace kgen::cuda
