// Counts what a program would cost a GPU. The lanes of a warp run one after another here, so the nth time that each of
// them passes a place is taken to be one instruction of the warp.
#pragma once

#include <array>

#include "cuda/machine/device.h"

namespace kgen::cuda {

class CostCounter : public Observer {
 public:
  explicit CostCounter(Device& device);

  Cost total() const;

  void use(const Use& use) override;
  void use_by_host(const Use& use) override;
  void begin_launch(const Launch& /*launch*/) override { ++cost_.launches; }
  void take_turn(std::uint32_t thread) override;
  void pass_barrier() override;
  void put_block_aside() override { settle(); }
  void end_block() override { settle(); }

 private:
  using Lanes = std::array<std::uint32_t, run::kWarpSize>;

  // The requests that the running warp has made at one site.
  struct Log {
    Lanes counts{};
    std::vector<Lanes> words;  // For each request, the word at which each lane starts.
    std::uint32_t width = 0;   // In words. 0 while the log is empty.
    bool is_shared = false;
    bool writes = false;
  };

  void settle();
  void settle_requests(Log& log);
  void settle_instructions(BlockRange blocks);

  Device& device_;
  Cost cost_;
  std::uint32_t warp_ = 0;
  std::uint32_t lane_ = 0;
  std::vector<Log> logs_;  // Four for each site.
  std::vector<Log*> open_logs_;
  std::vector<Lanes> counters_;
};

}  // namespace kgen::cuda
