// Finds reads of values that nothing has set, and chooses what they give. Such a read is a fault only if another
// choice gives another result, which verdict.h finds out.
#pragma once

#include <map>
#include <optional>

#include "cuda/machine/device.h"

namespace kgen::cuda {

// Unset values are kUnsetByte, but for `fill` from the one source, or from all.
struct Filling {
  std::byte fill = kUnsetByte;
  std::optional<std::uint32_t> source;
};

struct Suspect {
  std::uint32_t source = 0;  // The line of a read, or 0 for all local variables.
  std::string reason;
  std::string detail;
};

class UnsetValues : public Observer {
 public:
  UnsetValues(Device& device, Filling filling) : device_(device), filling_(filling) {}

  const std::vector<Suspect>& suspects() const { return suspects_; }

  void use(const Use& use) override;
  void peek(const Use& use) override;
  void use_by_host(const Use& use) override;
  void release(const Region& region) override;
  void begin_block() override;
  void put_block_aside() override;
  void take_block_up() override;
  void fill_local(std::byte& fill) override { fill = fill_from(0); }
  void read_unset_local() override;
  void read_absent_lane(std::uint32_t lane, std::uint32_t& value) override;

 private:
  using Marks = std::vector<std::uint8_t>;  // 1 for each byte that is set.

  Marks& marks_of(const Region& region);
  void read(const Use& use);
  std::byte fill_from(std::uint32_t source) const;
  bool is_new(std::uint32_t source) const;

  Device& device_;
  Filling filling_;
  std::vector<Marks> marks_;  // By region.
  std::vector<const Region*> used_shared_;
  std::map<std::uint32_t, std::vector<std::pair<const Region*, Marks>>> aside_;
  std::vector<Suspect> suspects_;
};

}  // namespace kgen::cuda
