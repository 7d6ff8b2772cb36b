// The GPU that a program sees. It runs each launch at once, a block at a time. A process has one.
#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cuda/machine/observer.h"
#include "cuda/run.h"
#include "extractor/run/rejected.h"

namespace kgen::cuda {

namespace reason {
using namespace run::reason;
}

class Device {
 public:
  static constexpr std::size_t kDefaultSharedBytes = 48 << 10;
  static constexpr std::size_t kMaxSharedBytes = 163 << 10;  // With the kernel's attribute set, as on an A100.
  static constexpr std::size_t kLaneWords = 24;
  using WarpScratch = std::array<std::array<std::uint64_t, kLaneWords>, run::kWarpSize>;

  Device(const Executable& executable, const Limits& limits, run::ThreadOrder order);
  static Device& current() { return *instance; }

  void observe(Observer& observer) { of_blocks_ = observer_ = &observer; }
  void on_end(std::function<void(std::string reason, std::string detail)> report) { report_ = std::move(report); }

  // These end the process. `deed` continues a sentence that starts with the line and the running thread.
  [[noreturn]] void end(std::string reason, std::string detail) const;
  [[noreturn]] void fail(const char* reason, std::string_view deed) const { end(reason, describe(deed)); }
  std::string describe(std::string_view deed) const;
  std::string name_of(std::uint32_t thread_in_launch) const;
  std::uint32_t line() const;

  const Executable& executable() const { return executable_; }
  const Limits& limits() const { return limits_; }
  Memory& memory() { return memory_; }

  // For the host.
  void launch(const Launch& launch, const std::byte* parameters);
  Region& allocate(std::size_t bytes, Space space);
  bool release(Address address);  // False if no allocation starts there.
  const std::byte* read_for_host(Address address, std::size_t bytes);
  void write_for_host(Address address, std::size_t bytes, const std::function<void(std::byte* values)>& give);

  // For the running thread.
  bool in_kernel() const { return resident_ != nullptr; }
  const Launch& launch() const { return launch_; }
  run::simt::Block& block() const { return resident_->block; }
  std::uint32_t block_index() const { return resident_->index; }
  std::uint32_t thread() const { return block().thread(); }
  std::uint32_t thread_in_launch() const { return first_thread_ + thread(); }
  WarpScratch& warp_scratch() const;
  std::vector<std::span<std::byte>>& locals() const { return resident_->locals[thread()]; }  // Its variables in memory.
  Address grid_workspace() const { return grid_workspace_; }

  const std::byte* load(Address address, const Site& site);
  const std::byte* peek(Address address, const Site& site);
  void store(Address address, const std::byte* value, const Site& site);
  // The same, for a caller that knows the observer's type, so that its checks are inlined.
  template <typename Known>
  [[gnu::always_inline]] const std::byte* load(Address address, const Site& site, Known& observer);
  template <typename Known>
  [[gnu::always_inline]] void store(Address address, const std::byte* value, const Site& site, Known& observer);
  void spin();  // The thread has looked at a signal, and changed nothing.
  void take_steps(std::int64_t steps) const {
    registers.steps_left -= steps;
    if (registers.steps_left < 0) run_out_of_steps();
  }
  [[noreturn]] void run_out_of_steps() const;

  template <typename... Parameters, typename... Arguments>
  void tell(void (Observer::*event)(Parameters...), Arguments&&... arguments) const {
    (observer_->*event)(arguments...);
  }

 private:
  static constexpr std::int64_t kStepsPerAccess = 4;

  struct Resident {
    run::simt::Block block;
    std::uint32_t index = 0;
    std::vector<std::vector<std::byte>> shared;  // While it is put aside.
    std::array<std::uint16_t, run::kMaxBlockSize> spins{};
    std::vector<WarpScratch> scratch;
    std::array<std::vector<std::span<std::byte>>, run::kMaxBlockSize> locals;
  };

  void enter(Resident& resident);
  run::simt::BlockEnd start_block(Resident& resident, std::uint32_t index, const std::byte* parameters);
  run::simt::BlockEnd resume_block(Resident& resident);
  bool is_local(Address address, std::size_t bytes) const;
  const std::byte* load_local(Address address, std::size_t bytes) const;

  static inline Device* instance = nullptr;
  const Executable& executable_;
  Limits limits_;
  run::ThreadOrder order_;
  Memory memory_;
  Observer* observer_ = nullptr;
  run::simt::Observer* of_blocks_ = nullptr;
  std::function<void(std::string, std::string)> report_;
  Launch launch_;
  Address grid_workspace_ = 0;
  bool is_crowded_ = false;  // Blocks cannot start until some that wait have ended.
  std::vector<std::unique_ptr<Resident>> idle_;
  Resident* resident_ = nullptr;
  std::uint32_t first_thread_ = 0;
};

template <typename Known>
inline const std::byte* Device::load(Address address, const Site& site, Known& observer) {
  registers.site = site.id;
  if (site.acquires) {
    spin();
  } else {
    resident_->spins[thread()] = 0;
  }
  take_steps(kStepsPerAccess);
  if (address < Memory::kFirstWindow && is_local(address, site.bytes)) [[unlikely]]
    return load_local(address, site.bytes);
  const Use use{site, memory_.find(address), address, site.bytes};
  observer.use(use);
  return use.region->data + use.offset();
}

template <typename Known>
inline void Device::store(Address address, const std::byte* value, const Site& site, Known& observer) {
  registers.site = site.id;
  take_steps(kStepsPerAccess);
  auto* target = std::bit_cast<std::byte*>(address);
  if (address >= Memory::kFirstWindow || !is_local(address, site.bytes)) [[likely]] {
    const Use use{site, memory_.find(address), address, site.bytes, value};
    observer.use(use);
    target = use.region->data + use.offset();
  }
  const bool spins = site.acquires && std::memcmp(target, value, site.bytes) == 0;
  std::memcpy(target, value, site.bytes);
  if (spins) {
    spin();
  } else {
    resident_->spins[thread()] = 0;
  }
}

}  // namespace kgen::cuda
