#include "cuda/checks/all_checks.h"

#include "cuda/machine/device_calls.h"
#include "extractor/run/c_runtime.h"

namespace kgen::cuda {
namespace {

std::optional<AllChecks> started_checks;

template <std::uint32_t bytes>
void add_accesses(std::vector<run::RuntimeSymbol>& symbols) {
  const auto load = +[](Address address, std::uint32_t site) {
    return Device::current().load(address, {.id = site, .bytes = bytes, .alignment = bytes}, *started_checks);
  };
  const auto store = +[](Address address, const std::byte* value, std::uint32_t site) {
    Device::current().store(address, value, {.id = site, .bytes = bytes, .alignment = bytes, .access = Access::Write},
                            *started_checks);
  };
  symbols.push_back(run::runtime_symbol(hook::sized(hook::kLoad, bytes), load));
  symbols.push_back(run::runtime_symbol(hook::sized(hook::kStore, bytes), store));
  if constexpr (bytes > 1) add_accesses<bytes / 2>(symbols);
}

}  // namespace

const AllChecks& start_checks(Device& device, Filling filling) {
  device.observe(started_checks.emplace(Bounds(device), UnsetValues(device, filling), Races(device), Streams(device),
                                        Barriers(device), CostCounter(device)));
  return *started_checks;
}

std::vector<run::RuntimeSymbol> checked_accesses() {
  std::vector<run::RuntimeSymbol> symbols;
  add_accesses<16>(symbols);
  return symbols;
}

}  // namespace kgen::cuda
