#include "cuda/checks/bounds.h"

#include <fmt/core.h>

namespace kgen::cuda {
namespace {

constexpr Address kNullPages = 1 << 24;

}  // namespace

void Bounds::use_by_host(const Use& use) {
  if (!is_inside(use)) explain(use);
}

void Bounds::explain(Use use) const {
  const char* verb = run::verb_of(use.site.access);
  const Region* region = use.region;
  if (region == nullptr) {
    device_.fail(reason::kOutOfBounds,
                 fmt::format("{} {}", verb,
                             use.address < kNullPages ? "through a null pointer"
                                                      : "an address that is not in device memory, such as the host's"));
  }
  if (region->freed_at != 0) {
    device_.fail(reason::kUseAfterFree,
                 fmt::format("{} {}, which line {} has freed", verb, region->name, region->freed_at));
  }
  const std::string deed = fmt::format("{} {} byte{} at offset {} of {}", verb, use.bytes, use.bytes == 1 ? "" : "s",
                                       static_cast<std::int64_t>(use.offset()), region->name);
  if (!is_inside(use)) device_.fail(reason::kOutOfBounds, fmt::format("{}, which has {} bytes", deed, region->size));
  if (use.address % use.site.alignment != 0) {
    device_.fail(reason::kMisaligned, fmt::format("{}, which is not a multiple of {}", deed, use.site.alignment));
  }
  device_.fail(reason::kCrash, deed + ", which is constant");
}

void Bounds::release(const Region& region) {
  if (region.freed_at != 0) {
    device_.fail(reason::kUseAfterFree, fmt::format("frees {}, which line {} has freed", region.name, region.freed_at));
  }
  if (!region.can_be_freed && region.name.starts_with("argument")) {
    device_.fail(reason::kUseAfterFree, fmt::format("frees {}, which its caller goes on to use", region.name));
  }
}

void Bounds::leave_local(std::int64_t offset, std::size_t size) {
  const Site& site = device_.executable().sites[registers.site];
  device_.fail(reason::kOutOfBounds, fmt::format("{} at offset {} of a local variable, which has {} bytes",
                                                 run::verb_of(site.access), offset, size));
}

void Bounds::fault(Address address) {
  const Region* region = device_.memory().find(address);
  if (region != nullptr && region->freed_at != 0) {
    device_.fail(reason::kUseAfterFree,
                 fmt::format("uses {}, which line {} has freed", region->name, region->freed_at));
  }
  if (device_.in_kernel()) {
    if (device_.block().overflows_at(std::bit_cast<const void*>(address)))
      device_.fail(reason::kMemory, "overflows its stack");
  } else if (region != nullptr && address >= Memory::kFirstWindow) {
    device_.fail(reason::kHostReadsDevice, fmt::format("uses {}, which is in device memory", region->name));
  }
  device_.fail(reason::kCrash, address < kNullPages ? "uses a null or invalid pointer" : "uses an invalid address");
}

}  // namespace kgen::cuda
