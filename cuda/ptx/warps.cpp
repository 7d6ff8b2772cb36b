// What threads do together, and the registers that say where a thread is.
#include <algorithm>

#include "cuda/machine/device.h"
#include "cuda/ptx/step.h"
#include "extractor/run/simt/gpu_runtime.h"

namespace kgen::cuda::ptx {
namespace {

namespace simt = run::simt;
using run::kWarpSize;

std::uint32_t lane_bit(const Device& device) { return 1U << device.thread() % kWarpSize; }

// A GPU's clock runs on while a thread waits for it.
Word read_clock(Device&) {
  static Word ticks = 0;
  return ticks += 1000;
}

#define KGEN_AXES(name, size)                                         \
  {name ".x", [](Device& device) -> Word { return (size).x; }},       \
      {name ".y", [](Device& device) -> Word { return (size).y; }}, { \
    name ".z", [](Device& device) -> Word { return (size).z; }        \
  }

// clang-format off
const std::pair<std::string_view, Word (*)(Device&)> kSpecialRegisters[] = {
    KGEN_AXES("tid", device.launch().block.place_of(device.thread())),
    KGEN_AXES("ctaid", device.launch().grid.place_of(device.block_index())),
    KGEN_AXES("ntid", device.launch().block),
    KGEN_AXES("nctaid", device.launch().grid),
    {"laneid", [](Device& device) -> Word { return device.thread() % kWarpSize; }},
    {"warpid", [](Device& device) -> Word { return device.thread() / kWarpSize; }},
    {"nwarpid", [](Device&) -> Word { return 64; }},
    {"smid", [](Device&) -> Word { return 0; }},
    {"lanemask_eq", [](Device& device) -> Word { return lane_bit(device); }},
    {"lanemask_lt", [](Device& device) -> Word { return lane_bit(device) - 1; }},
    {"lanemask_le", [](Device& device) -> Word { return 2 * lane_bit(device) - 1; }},
    {"lanemask_ge", [](Device& device) -> Word { return ~(lane_bit(device) - 1); }},
    {"lanemask_gt", [](Device& device) -> Word { return ~(2 * lane_bit(device) - 1); }},
    {"dynamic_smem_size", [](Device& device) -> Word { return device.launch().dynamic_shared_bytes; }},
    {"total_smem_size", [](Device& device) -> Word { return device.launch().dynamic_shared_bytes + device.launch().kernel->shared_bytes; }},
    {"clock", read_clock}, {"clock64", read_clock}, {"globaltimer", read_clock},
    // Where cooperative groups look for their workspaces.
    {"reserved_smem_offset_1", [](Device&) { return low_bits(Memory::shared_address(Memory::kReservedShared), 32); }},
    {"envreg1", [](Device& device) -> Word { return device.launch().cooperative ? device.grid_workspace() >> 32 : 0; }},
    {"envreg2", [](Device& device) -> Word { return device.launch().cooperative ? low_bits(device.grid_workspace(), 32) : 0; }},
};
// clang-format on

void shuffle(Step& step) {
  const simt::Shuffle mode = step.has("up")     ? simt::Shuffle::Up
                             : step.has("down") ? simt::Shuffle::Down
                             : step.has("bfly") ? simt::Shuffle::Butterfly
                                                : simt::Shuffle::Index;
  const auto [value, in_range] = simt::shuffle(mode, step.word(4), step.word(1), step.word(2), step.word(3));
  step.out_pair(value, {}, in_range);
}

void vote(Step& step) {
  const simt::Exchange& votes = step.device.block().meet(step.word(2), step.in(1, kPredicate));
  const std::uint32_t ayes = simt::lanes_with(votes, 1);
  const bool holds = step.has("any") ? ayes != 0 : ayes == votes.present || (step.has("uni") && ayes == 0);
  step.out(step.has("ballot") ? ayes : holds ? 1 : 0);
}

void match(Step& step) {
  std::uint32_t same = ~0U;
  std::uint32_t present = 0;
  for (unsigned shift = 0; shift < step.type().bits; shift += 32) {
    const auto part = static_cast<std::uint32_t>(step.in(1) >> shift);
    const simt::Exchange& exchange = step.device.block().meet(step.word(2), part);
    same &= simt::lanes_with(exchange, part);
    present = exchange.present;
  }
  step.out_pair(step.has("any") || same == present ? same : 0, {}, same == present);
}

void reduce(Step& step) {
  if (step.type().is_float()) step.refuse();
  const simt::Exchange& exchange = step.device.block().meet(step.word(2), step.word(1));
  std::optional<std::int64_t> total;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if ((exchange.present >> lane & 1) == 0) continue;
    const auto value = static_cast<std::int64_t>(widened(exchange.values[lane], step.type()));
    total = !total            ? value
            : step.has("add") ? *total + value
            : step.has("min") ? std::min(*total, value)
            : step.has("max") ? std::max(*total, value)
            : step.has("and") ? *total & value
            : step.has("or")  ? *total | value
                              : *total ^ value;
  }
  step.out(*total);
}

// Only barriers of the whole block.
void barrier(Step& step) {
  simt::Block& block = step.device.block();
  if (step.has("warp")) return static_cast<void>(block.meet(step.word(0), 0));
  const bool reduces = step.has("red");
  if (!reduces && !step.has("sync")) step.refuse();
  if (step.count() == (reduces ? 4 : 2) && step.word(reduces ? 2 : 1) < step.device.launch().block.count())
    step.refuse();
  const simt::BarrierCount count = block.barrier(reduces && step.in(step.count() - 1, kPredicate) != 0);
  if (reduces)
    step.out(step.has("popc")                                                    ? count.votes
             : (step.has("or") ? count.votes > 0 : count.votes == count.threads) ? 1
                                                                                 : 0);
}

void trap(Step& step) { step.device.fail(reason::kCrash, "reaches a trap"); }

}  // namespace

int special_register(std::string_view name) {
  std::string plain(name);
  if (plain.starts_with("lanemask.")) std::ranges::replace(plain, '.', '_');
  for (int number = 0; number < std::ssize(kSpecialRegisters); ++number) {
    if (kSpecialRegisters[number].first == plain) return number;
  }
  return -1;
}

Word read_special(int number, Device& device) { return kSpecialRegisters[number].second(device); }

const Table& warp_instructions() {
  static const Table table = {
      {"shfl", shuffle},
      {"vote", vote},
      {"match", match},
      {"redux", reduce},
      {"bar", barrier},
      {"barrier", barrier},
      {"trap", trap},
      {"brkpt", trap},
      {"nanosleep", [](Step&) {}},
      {"activemask", [](Step& step) { step.out(step.device.block().active_lanes(&step.instruction)); }}};
  return table;
}

}  // namespace kgen::cuda::ptx
