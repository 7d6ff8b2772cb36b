#include "cuda/machine/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "extractor/run/simt/gpu_runtime.h"

namespace kgen::cuda {
namespace {

using run::simt::BlockEnd;
using run::simt::Dim3;

constexpr std::int64_t kStepsPerSpin = 256;
constexpr std::size_t kReservedSharedBytes = 1024;
constexpr int kSpinsBeforePause = 4;
constexpr int kSpinsBeforeSuspending = 16;
constexpr std::size_t kMostResidentThreads = 16384;  // Each has a stack, and a process may map only so many.

std::string coordinates(Dim3 size, std::uint32_t index) {
  const Dim3 place = size.place_of(index);
  if (size.z > 1) return fmt::format("({}, {}, {})", place.x, place.y, place.z);
  return size.y > 1 ? fmt::format("({}, {})", place.x, place.y) : std::to_string(place.x);
}

std::byte* as_pointer(Address address) { return std::bit_cast<std::byte*>(address); }

}  // namespace

Device::Device(const Executable& executable, const Limits& limits, run::ThreadOrder order)
    : executable_(executable), limits_(limits), order_(order), memory_(common::kWork + common::bytes(limits)) {
  instance = this;
  memory_.add({.start = Memory::shared_address(0),
               .data = new std::byte[kMaxSharedBytes],
               .space = Space::Shared,
               .starts_unset = true,
               .name = "dynamic shared memory"});
  memory_.add({.start = Memory::shared_address(Memory::kReservedShared),
               .size = kReservedSharedBytes,
               .data = new std::byte[kReservedSharedBytes],
               .space = Space::Shared,
               .starts_unset = true,
               .name = "the shared memory of cooperative groups"});
  for (const Variable& variable : executable.variables) {
    const bool is_shared = variable.space == Space::Shared;
    std::byte* data = is_shared ? new std::byte[variable.bytes] : variable.data;
    if (variable.space == Space::Mapped)
      data = static_cast<std::byte*>(std::memcpy(as_pointer(variable.address), data, variable.bytes));
    memory_.add({.start = variable.address,
                 .size = variable.bytes,
                 .data = data,
                 .space = variable.space,
                 .starts_unset = is_shared,
                 .name = variable.name});
  }
}

void Device::end(std::string reason, std::string detail) const {
  report_(std::move(reason), std::move(detail));
  std::abort();
}

std::uint32_t Device::line() const {
  const std::uint32_t in_device_code = in_kernel() ? executable_.sites[registers.site].line : 0;
  return in_device_code != 0 ? in_device_code : common::registers()->line;
}

std::string Device::name_of(std::uint32_t thread_in_launch) const {
  const std::uint32_t size = launch_.block.count();
  return fmt::format("thread {} of block {}", coordinates(launch_.block, thread_in_launch % size),
                     coordinates(launch_.grid, thread_in_launch / size));
}

std::string Device::describe(std::string_view deed) const {
  return fmt::format("line {}: {} {}", std::max(line(), 1U), in_kernel() ? name_of(thread_in_launch()) : "the host",
                     deed);
}

void Device::run_out_of_steps() const {
  if (in_kernel() && is_crowded_) {
    fail(reason::kUnsupported,
         fmt::format("waits for another block, and kgen holds only {} threads at once", kMostResidentThreads));
  }
  fail(reason::kTimeout, fmt::format("is still running after {} steps", limits_.steps));
}

Region& Device::allocate(std::size_t bytes, Space space) {
  try {
    return memory_.allocate(bytes, space, fmt::format("the allocation of line {}", line()), !in_kernel());
  } catch (const std::length_error&) {
    fail(reason::kUnsupported, fmt::format("holds about {} allocations, and kgen can keep no more", Memory::kWindows));
  } catch (const std::bad_alloc&) {
    fail(reason::kMemory, fmt::format("asks for {} bytes, which is more memory than allowed", bytes));
  }
}

bool Device::release(Address address) {
  Region* region = memory_.find(address);
  if (region == nullptr || region->start != address) return false;
  tell(&Observer::release, *region);
  if (region->can_be_freed) memory_.release(*region, line());
  return region->can_be_freed;
}

const std::byte* Device::read_for_host(Address address, std::size_t bytes) {
  const Use use{{}, memory_.find(address), address, bytes};
  observer_->use_by_host(use);
  return use.region->data + use.offset();
}

void Device::write_for_host(Address address, std::size_t bytes, const std::function<void(std::byte*)>& give) {
  Use use{{.access = Access::Write}, memory_.find(address), address, bytes};
  observer_->use_by_host(use);
  std::vector<std::byte> values(bytes);
  give(values.data());
  use.stored = values.data();
  observer_->store_by_host(use);
  std::ranges::copy(values, use.region->data + use.offset());
}

void Device::enter(Resident& resident) {
  resident_ = &resident;
  first_thread_ = resident.index * launch_.block.count();
  registers.coordinates = {Dim3(), launch_.grid.place_of(resident.index), launch_.block, launch_.grid};
  run::simt::use_block(resident.block);
}

BlockEnd Device::start_block(Resident& resident, std::uint32_t index, const std::byte* parameters) {
  resident.index = index;
  resident.spins = {};
  resident.block.reserve(launch_.kernel->local_bytes, 0);
  enter(resident);
  registers.steps_left = static_cast<std::int64_t>(limits_.steps);
  tell(&Observer::begin_block);
  return resident.block.run({.index = index,
                             .grid = launch_.grid,
                             .size = launch_.block,
                             .order = order_,
                             .observers = {&of_blocks_, 1},
                             .thread = [this, parameters] {
                               registers.site = 0;
                               locals().clear();
                               registers.coordinates[0] = launch_.block.place_of(thread());
                               launch_.kernel->code(parameters);
                             }});
}

BlockEnd Device::resume_block(Resident& resident) {
  enter(resident);
  for (std::size_t number = 0; number < resident.shared.size(); ++number) {
    std::ranges::copy(resident.shared[number], memory_.shared()[number]->data);
  }
  tell(&Observer::take_block_up);
  return resident.block.resume();
}

void Device::launch(const Launch& launch, const std::byte* parameters) {
  launch_ = launch;
  memory_.shared().front()->size = launch.dynamic_shared_bytes;
  // Where cooperative groups count the blocks that have come to a barrier of the grid.
  if (launch.cooperative && grid_workspace_ == 0) grid_workspace_ = memory_.add_argument(64, 0).start;
  tell(&Observer::begin_launch, launch_);
  const std::uint64_t blocks = launch.grid.count();
  const run::Turns turns(order_, blocks);
  std::deque<std::unique_ptr<Resident>> waiting;
  for (std::uint64_t started = 0, waits = 0; started < blocks || !waiting.empty();) {
    // A block that waits has its turn again whenever another has ended, so that few are under way at once.
    const bool has_room = (waiting.size() + 1) * launch.block.count() <= kMostResidentThreads;
    const bool starts = started < blocks && has_room && (waiting.empty() || waits > 0);
    is_crowded_ = started < blocks && !has_room;
    if (starts && idle_.empty()) idle_.push_back(std::make_unique<Resident>());
    std::unique_ptr<Resident> resident = std::move(starts ? idle_.back() : waiting.front());
    starts ? idle_.pop_back() : waiting.pop_front();
    const BlockEnd how = starts ? start_block(*resident, turns[started++], parameters) : resume_block(*resident);
    if (how == BlockEnd::Deadlock) tell(&Observer::deadlock);
    if (how == BlockEnd::Suspended) {
      tell(&Observer::put_block_aside);
      resident->shared.clear();
      for (const Region* region : memory_.shared())
        resident->shared.emplace_back(region->data, region->data + region->size);
      waiting.push_back(std::move(resident));
      ++waits;
    } else {
      tell(&Observer::end_block);
      idle_.push_back(std::move(resident));
      waits = 0;
    }
  }
  resident_ = nullptr;
}

Device::WarpScratch& Device::warp_scratch() const {
  resident_->scratch.resize(run::kMaxBlockSize / run::kWarpSize);
  return resident_->scratch[thread() / run::kWarpSize];
}

// The rest of a stack is kgen's, and has the addresses to return to.
bool Device::is_local(Address address, std::size_t bytes) const {
  if (!block().stack_holds(as_pointer(address)) || locals().empty()) return false;
  const auto offset_in = [&](std::span<std::byte> variable) {
    return static_cast<std::int64_t>(address - reinterpret_cast<Address>(variable.data()));
  };
  const auto excess = [&](std::span<std::byte> variable) {
    const std::int64_t offset = offset_in(variable);
    return std::max<std::int64_t>({0, -offset, offset + static_cast<std::int64_t>(bytes - variable.size())});
  };
  const std::span<std::byte> nearest = *std::ranges::min_element(locals(), {}, excess);
  if (excess(nearest) > 0) tell(&Observer::leave_local, offset_in(nearest), nearest.size());
  return true;
}

const std::byte* Device::load_local(Address address, std::size_t bytes) const {
  const auto is_unset = [](std::byte byte) { return byte == kUnsetByte; };
  if (std::all_of(as_pointer(address), as_pointer(address) + std::min<std::size_t>(bytes, 4), is_unset))
    tell(&Observer::read_unset_local);
  return as_pointer(address);
}

const std::byte* Device::load(Address address, const Site& site) { return load(address, site, *observer_); }

void Device::store(Address address, const std::byte* value, const Site& site) {
  store(address, value, site, *observer_);
}

const std::byte* Device::peek(Address address, const Site& site) {
  registers.site = site.id;
  if (is_local(address, site.bytes)) return as_pointer(address);
  const Use use{site, memory_.find(address), address, site.bytes};
  observer_->peek(use);
  return use.region->data + use.offset();
}

void Device::spin() {
  const int spins = ++resident_->spins[thread()];
  if (spins < kSpinsBeforePause) return;
  take_steps(kStepsPerSpin);
  const std::uint32_t site = registers.site;
  spins % kSpinsBeforeSuspending == 0 && launch_.grid.count() > 1 ? block().suspend() : block().pause();
  registers.site = site;
}

}  // namespace kgen::cuda
