#include "cuda/checks/cost_counter.h"

#include <algorithm>
#include <bit>

namespace kgen::cuda {
namespace {

constexpr std::uint32_t kSectorWords = 8;
constexpr std::uint32_t kBanks = 32;
constexpr std::uint32_t kMostLogged = 1 << 15;  // Later requests at a site are taken to cost as these do.

// Sorts the values, and drops repeats.
std::span<std::uint32_t> distinct(std::span<std::uint32_t> values) {
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  return values.first(std::unique(values.begin(), values.end()) - values.begin());
}

std::uint32_t sectors(std::span<std::uint32_t> words) {
  // Most requests stay close to their first lane's sector.
  const std::uint32_t start = words.front() / kSectorWords - 32;
  std::uint64_t near = 0;
  std::uint32_t distances = 0;
  for (const std::uint32_t word : words) {
    distances |= word / kSectorWords - start;
    near |= std::uint64_t{1} << (word / kSectorWords - start) % 64;
  }
  if (distances < 64) return std::popcount(near);
  for (std::uint32_t& word : words) word /= kSectorWords;
  return distinct(words).size();
}

bool has_one_word_a_bank(std::span<const std::uint32_t> words) {
  std::array<std::uint32_t, kBanks> last;
  for (const std::uint32_t word : words) last[word % kBanks] = word;
  std::uint32_t differences = 0;
  for (const std::uint32_t word : words) differences |= last[word % kBanks] ^ word;
  return differences == 0;
}

// The passes that the request takes, and the fewest that so many words could.
std::pair<std::uint32_t, std::uint32_t> passes(std::span<std::uint32_t> words, std::uint32_t width) {
  if (width == 1 && has_one_word_a_bank(words)) return {1, 1};
  std::array<std::uint8_t, kBanks> load{};
  words = distinct(words);
  for (const std::uint32_t word : words) {
    for (std::uint32_t part = 0; part < width; ++part) ++load[(word + part) % kBanks];
  }
  return {std::ranges::max(load), (words.size() * width + kBanks - 1) / kBanks};
}

}  // namespace

CostCounter::CostCounter(Device& device)
    : device_(device),
      logs_(KindCount * device.executable().sites.size()),
      counters_(2 * device.executable().blocks.size() + 1) {}

Cost CostCounter::total() const {
  Cost cost = cost_;
  cost.host_work += common::work();
  return cost;
}

std::uint64_t& CostCounter::count_of(Kind kind) {
  return kind == GlobalRead ? cost_.sectors_read : kind == GlobalWrite ? cost_.sectors_written : cost_.shared_accesses;
}

bool CostCounter::make_room(Log& log, std::uint32_t request, std::size_t bytes) {
  if (request >= kMostLogged) return false;
  if (log.room == 0) {
    log.width = (std::min<std::size_t>(bytes, kWidestRequest) + kWordBytes - 1) / kWordBytes;
    open_logs_.push_back(&log);
  }
  if (request >= log.words.size()) log.words.resize(std::min(2 * request + 1, kMostLogged));
  log.room = log.words.size();
  return true;
}

void CostCounter::use_by_host(const Use& use) {
  const std::uint64_t count = (use.bytes + kSectorBytes - 1) / kSectorBytes;
  (use.site.access == Access::Read ? cost_.sectors_read : cost_.sectors_written) += count;
}

void CostCounter::take_turn(std::uint32_t thread) {
  if (thread / run::kWarpSize != warp_) settle();
  warp_ = thread / run::kWarpSize;
  lane_ = thread % run::kWarpSize;
  registers.lane_counters = &counters_.front()[lane_];
}

void CostCounter::pass_barrier() {
  settle();
  cost_.barriers += (device_.launch().block.count() + run::kWarpSize - 1) / run::kWarpSize;
}

void CostCounter::settle() {
  for (Log* log : open_logs_) settle_requests(*log);
  open_logs_.clear();
  settle_instructions(device_.launch().kernel->blocks);
  settle_instructions(device_.executable().function_blocks);
}

void CostCounter::settle_requests(Log& log) {
  const auto kind = static_cast<Kind>((&log - logs_.data()) % KindCount);
  std::uint32_t fewest = UINT32_MAX;
  std::uint32_t requests = 0;
  for (const std::uint32_t count : log.counts) {
    fewest = std::min(fewest, count);
    requests = std::max(requests, count);
  }
  const std::uint32_t logged = std::min(requests, kMostLogged);
  std::uint64_t needed = 0;
  std::uint64_t conflicts = 0;
  for (std::uint32_t request = 0; request < logged; ++request) {
    Lanes& lanes = log.words[request];
    std::size_t active = request < fewest ? lanes.size() : 0;
    for (std::uint32_t lane = 0; request >= fewest && lane < run::kWarpSize; ++lane) {
      if (log.counts[lane] > request) lanes[active++] = lanes[lane];
    }
    if (kind == ConstantRead) {
      conflicts += distinct({lanes.data(), active}).size() - 1;  // It serves one address at a time.
    } else if (kind >= SharedRead) {
      const auto [taken, least] = passes({lanes.data(), active}, log.width);
      needed += least;
      conflicts += taken - least;
    } else {
      needed += sectors({lanes.data(), active});
    }
  }
  count_of(kind) += needed * requests / logged;
  cost_.bank_conflicts += conflicts * requests / logged;
  log.counts = {};
  log.room = 0;
}

void CostCounter::settle_instructions(BlockRange blocks) {
  for (std::uint32_t index = blocks.first; index < blocks.end; ++index) {
    Lanes& one_way = counters_[2 * index];
    Lanes& other_way = counters_[2 * index + 1];
    std::uint32_t any = 0;
    for (std::uint32_t lane = 0; lane < run::kWarpSize; ++lane) any |= one_way[lane] | other_way[lane];
    if (any == 0) continue;
    std::uint64_t by_threads = 0;
    std::uint32_t by_warp = 0;
    std::uint32_t most_one_way = 0;
    std::uint32_t most_other_way = 0;
    for (std::uint32_t lane = 0; lane < run::kWarpSize; ++lane) {
      by_threads += one_way[lane] + other_way[lane];
      by_warp = std::max(by_warp, one_way[lane] + other_way[lane]);
      most_one_way = std::max(most_one_way, one_way[lane]);
      most_other_way = std::max(most_other_way, other_way[lane]);
    }
    const BasicBlock& block = device_.executable().blocks[index];
    cost_.arithmetic += by_threads * block.arithmetic;
    cost_.instructions += std::uint64_t{by_warp} * block.instructions;
    cost_.divergent_branches += most_one_way + most_other_way - by_warp;
    one_way = other_way = {};
  }
}

}  // namespace kgen::cuda
