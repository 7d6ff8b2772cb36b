// The GPU that a program sees. It runs each launch at once, a block at a time. A process has one.
#pragma once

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
  static constexpr std::size_t kMaxSharedBytes = 163 << 10;  // With the kernel's attribute set, as on an A100.
  static constexpr std::size_t kLaneWords = 24;
  using WarpScratch = std::array<std::array<std::uint64_t, kLaneWords>, run::kWarpSize>;

  Device(const Executable& executable, const Limits& limits, run::ThreadOrder order);
  static Device& current() { return *instance; }

  void observe(std::vector<Observer*> of_memory, std::vector<Observer*> of_threads);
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
  std::byte* host_view(Address address, std::size_t bytes, Access access);

  // For the running thread.
  bool in_kernel() const { return resident_ != nullptr; }
  const Launch& launch() const { return launch_; }
  run::simt::Block& block() const { return resident_->block; }
  std::uint32_t block_index() const { return resident_->index; }
  std::uint32_t thread() const { return thread_; }
  std::uint32_t thread_in_launch() const { return first_thread_ + thread_; }
  WarpScratch& warp_scratch() const;
  Address grid_workspace() const { return grid_workspace_; }

  const std::byte* load(Address address, const Site& site);
  const std::byte* peek(Address address, const Site& site);
  void store(Address address, const std::byte* value, const Site& site);
  void spin();  // The thread has looked at a signal, and changed nothing.
  void take_steps(std::int64_t steps) const {
    registers.steps_left -= steps;
    if (registers.steps_left < 0) run_out_of_steps();
  }
  [[noreturn]] void run_out_of_steps() const;

  template <typename... Parameters, typename... Arguments>
  void tell(void (Observer::*event)(Parameters...), Arguments&&... arguments) const {
    for (Observer* observer : of_threads_) (observer->*event)(arguments...);
  }
  template <typename... Parameters, typename... Arguments>
  void tell_of_memory(void (Observer::*event)(Parameters...), Arguments&&... arguments) const {
    for (Observer* observer : of_memory_) (observer->*event)(arguments...);
  }

 private:
  struct Resident {
    run::simt::Block block;
    std::uint32_t index = 0;
    std::vector<std::vector<std::byte>> shared;  // While it is put aside.
    std::array<std::uint16_t, run::kMaxBlockSize> spins{};
    std::vector<WarpScratch> scratch;
  };
  struct Turns : run::simt::Observer {
    void take_turn(std::uint32_t thread) override { instance->thread_ = thread; }
  };

  void enter(Resident& resident);
  run::simt::BlockEnd start_block(Resident& resident, std::uint32_t index, const std::byte* parameters);
  run::simt::BlockEnd resume_block(Resident& resident);
  bool is_local(const Use& use) const;

  static inline Device* instance = nullptr;
  const Executable& executable_;
  Limits limits_;
  run::ThreadOrder order_;
  Memory memory_;
  std::vector<Observer*> of_memory_;
  std::vector<Observer*> of_threads_;
  Turns turns_;
  std::vector<run::simt::Observer*> of_blocks_;
  std::function<void(std::string, std::string)> report_;
  Launch launch_;
  Address grid_workspace_ = 0;
  bool is_crowded_ = false;  // Blocks cannot start until some that wait have ended.
  std::vector<std::unique_ptr<Resident>> idle_;
  Resident* resident_ = nullptr;
  std::uint32_t first_thread_ = 0;
  std::uint32_t thread_ = 0;
};

}  // namespace kgen::cuda
