// Finds reads of values that nothing has set, and chooses what they give. Such a read is a fault only if another
// choice gives another result, which verdict.h finds out.
#pragma once

#include <cstring>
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

class UnsetValues final : public Observer {
 public:
  UnsetValues(Device& device, Filling filling) : device_(device), filling_(filling) {}

  const std::vector<Suspect>& suspects() const { return suspects_; }

  [[gnu::always_inline]] void use(const Use& use) override {
    if (!use.region->starts_unset) return;
    if (use.site.access == Access::Read) return read(use);
    std::memset(marks_at(use), 1, use.bytes);
  }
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

  [[gnu::always_inline]] std::uint8_t* marks_at(const Use& use) {
    const std::uint32_t id = use.region->id;
    if (id >= marks_.size() || marks_[id].empty()) [[unlikely]]
      add_marks(*use.region);
    return &marks_[id][use.offset()];
  }
  [[gnu::always_inline]] void read(const Use& use) {
    constexpr std::array<std::uint8_t, 16> kSet{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    std::uint8_t* marks = marks_at(use);
    if (use.bytes <= kSet.size() ? std::memcmp(marks, kSet.data(), use.bytes) != 0
                                 : std::memchr(marks, 0, use.bytes) != nullptr) [[unlikely]] {
      read_unset(use, marks);
    }
  }
  void add_marks(const Region& region);
  void read_unset(Use use, const std::uint8_t* marks);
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
