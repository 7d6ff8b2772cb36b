// Counts what a program would cost a GPU. The lanes of a warp run one after another here, so the nth time that each of
// them passes a place is taken to be one instruction of the warp.
#pragma once

#include <array>

#include "cuda/machine/device.h"

namespace kgen::cuda {

class CostCounter final : public Observer {
 public:
  explicit CostCounter(Device& device);

  Cost total() const;

  [[gnu::always_inline]] void use(const Use& use) override;
  void use_by_host(const Use& use) override;
  void copy_with_host(std::size_t bytes) override { cost_.host_work += (bytes + kWordBytes - 1) / kWordBytes; }
  void begin_launch(const Launch& /*launch*/) override { ++cost_.launches; }
  void take_turn(std::uint32_t thread) override;
  void pass_barrier() override;
  void put_block_aside() override { settle(); }
  void end_block() override { settle(); }

 private:
  static constexpr std::uint32_t kWordBytes = 4;
  static constexpr std::uint32_t kSectorBytes = 32;
  static constexpr std::uint32_t kWidestRequest = 16;
  enum Kind : std::uint8_t { GlobalRead, GlobalWrite, SharedRead, SharedWrite, ConstantRead, KindCount };
  using Lanes = std::array<std::uint32_t, run::kWarpSize>;

  // The requests that the running warp has made at one site.
  struct Log {
    Lanes counts{};
    std::vector<Lanes> words;  // For each request, the word at which each lane starts.
    std::uint32_t room = 0;    // The requests that fit. 0 while the log is empty.
    std::uint32_t width = 0;   // In words.
  };

  std::uint64_t& count_of(Kind kind);
  bool make_room(Log& log, std::uint32_t request, std::size_t bytes);
  void settle();
  void settle_requests(Log& log);
  void settle_instructions(BlockRange blocks);

  Device& device_;
  Cost cost_;
  std::uint32_t warp_ = 0;
  std::uint32_t lane_ = 0;
  std::vector<Log> logs_;  // For each site, one of each Kind.
  std::vector<Log*> open_logs_;
  std::vector<Lanes> counters_;
};

inline void CostCounter::use(const Use& use) {
  if (use.site.access >= Access::Atomic) ++cost_.atomics;
  const Kind kind = use.region->is_read_only()
                        ? ConstantRead
                        : static_cast<Kind>((use.region->space == Space::Shared ? SharedRead : GlobalRead) +
                                            (use.site.access != Access::Read ? 1 : 0));
  // No GPU has so wide an access, so the rest of it would be further ones.
  if (use.bytes > kWidestRequest) count_of(kind) += use.bytes / kSectorBytes;
  Log& log = logs_[KindCount * use.site.id + kind];
  const std::uint32_t request = log.counts[lane_]++;
  if (request >= log.room && !make_room(log, request, use.bytes)) return;
  // Each region starts a sector and a row of banks, far from the others.
  log.words[request][lane_] = use.offset() / kWordBytes + use.region->id * 0x9e377900U;
}

}  // namespace kgen::cuda
