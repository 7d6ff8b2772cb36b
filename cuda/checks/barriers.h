// Finds barriers that not all threads reach, and masks that name the wrong lanes.
#pragma once

#include <map>

#include "cuda/machine/device.h"

namespace kgen::cuda {

class Barriers final : public Observer {
 public:
  explicit Barriers(Device& device) : device_(device) {}

  void begin_block() override;
  void put_block_aside() override { aside_[device_.block_index()] = block_; }
  void take_block_up() override { block_ = std::move(aside_.extract(device_.block_index()).mapped()); }
  void take_turn(std::uint32_t thread) override;
  void end_thread(std::uint32_t thread) override;
  void wait_at_barrier(std::uint32_t thread) override;
  void pass_barrier() override;
  void wait_for_lanes(std::uint32_t thread, std::uint32_t lanes) override;
  void deadlock() override;

 private:
  struct Place {
    std::uint32_t thread = 0;
    std::uint32_t site = 0;
    std::uint32_t lanes = 0;  // Those that it waits for, if any.
  };
  struct BlockState {
    std::optional<Place> first_at_barrier;
    std::vector<Place> ended;  // Since the last barrier, with the last site of each.
    std::vector<Place> waits;  // By thread.
  };

  std::string name_of(std::uint32_t thread) const;
  [[noreturn]] void fail_at(Place place, const char* reason, std::string_view deed) const;

  Device& device_;
  BlockState block_;
  std::map<std::uint32_t, BlockState> aside_;
};

}  // namespace kgen::cuda
