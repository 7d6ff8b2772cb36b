// Finds accesses that are out of bounds, misaligned or to freed memory, and the host's to device memory.
#pragma once

#include "cuda/machine/device.h"

namespace kgen::cuda {

class Bounds : public Observer {
 public:
  explicit Bounds(Device& device) : device_(device) {}

  void use(const Use& use) override;
  void peek(const Use& use) override { this->use(use); }
  void use_by_host(const Use& use) override;
  void release(const Region& region) override;
  void leave_local(std::int64_t offset, std::size_t size) override;

 private:
  [[noreturn]] void explain(const Use& use) const;

  Device& device_;
};

// For an address at which the processor has faulted.
[[noreturn]] void explain_invalid_address(Device& device, Address address);

}  // namespace kgen::cuda
