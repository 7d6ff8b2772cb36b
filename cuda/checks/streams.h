// Finds memory that work on two streams uses, at least one to change it, with no event or wait to order them. The work
// itself is done in the order in which the host asks for it.
#pragma once

#include <map>

#include "cuda/machine/device.h"

namespace kgen::cuda {

class Streams final : public Observer {
 public:
  explicit Streams(Device& device) : device_(device) {}

  [[gnu::always_inline]] void use(const Use& use) override {
    if (is_active_ && use.region->space != Space::Shared) [[unlikely]]
      note(use);
  }
  void use_by_host(const Use& use) override;
  void store_by_host(const Use& use) override;
  void release(const Region& region) override { histories_.erase(region.id); }
  void step_streams(const StreamStep& step) override;

  // As an Ordering has them. The thread of a Touch is a stream, and its site a line.
  std::uint32_t settled_time(bool /*shared*/) const { return settled_; }
  bool comes_before(run::Touch earlier, std::uint32_t stream, bool /*shared*/, bool /*was_atomic*/) const;

 private:
  using Clock = std::map<std::uint32_t, std::uint32_t>;  // For each stream, the last of its work that comes before.

  Clock& enqueue(std::uint32_t stream);
  void note(Use use);

  Device& device_;
  bool is_active_ = false;  // Once there is a second stream.
  std::uint32_t now_ = 1;
  std::uint32_t settled_ = 1;
  std::uint32_t running_ = 0;
  Clock host_;
  std::map<std::uint32_t, Clock> streams_;
  std::map<std::uint64_t, Clock> events_;
  std::map<std::uint32_t, run::AccessHistory> histories_;  // By region.
};

}  // namespace kgen::cuda
