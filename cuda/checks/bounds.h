// Finds accesses that are out of bounds, misaligned or to freed memory, and the host's to device memory.
#pragma once

#include "cuda/machine/device.h"

namespace kgen::cuda {

class Bounds final : public Observer {
 public:
  explicit Bounds(Device& device) : device_(device) {}

  [[gnu::always_inline]] void use(const Use& use) override {
    if (!is_inside(use) || (use.address & (use.site.alignment - 1)) != 0 ||
        (use.site.access != Access::Read && use.region->is_read_only())) [[unlikely]] {
      explain(use);
    }
  }
  void peek(const Use& use) override { this->use(use); }
  void use_by_host(const Use& use) override;
  void fault(Address address) override;
  void release(const Region& region) override;
  void leave_local(std::int64_t offset, std::size_t size) override;

 private:
  static bool is_inside(const Use& use) {
    const Region* region = use.region;
    return region != nullptr && region->freed_at == 0 && use.offset() <= region->size &&
           use.bytes <= region->size - use.offset();
  }
  [[noreturn]] void explain(Use use) const;

  Device& device_;
};

}  // namespace kgen::cuda
