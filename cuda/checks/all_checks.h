// The checks and the count of costs, as one observer.
#pragma once

#include "cuda/checks/barriers.h"
#include "cuda/checks/bounds.h"
#include "cuda/checks/cost_counter.h"
#include "cuda/checks/races.h"
#include "cuda/checks/streams.h"
#include "cuda/checks/unset_values.h"
#include "extractor/run/jit.h"

namespace kgen::cuda {

// Tells each part of each event, in order. The parts' types are known, so an event that one ignores costs nothing.
template <typename... Parts>
class Together final : public Observer {
 public:
  explicit Together(Parts... parts) : parts_(std::move(parts)...) {}

  template <typename Part>
  const Part& part() const {
    return std::get<Part>(parts_);
  }

#define KGEN_TELL(event, parameters, arguments) \
  [[gnu::always_inline]] void event parameters override { (std::get<Parts>(parts_).event arguments, ...); }
  KGEN_TELL(use, (const Use& use), (use))
  KGEN_TELL(use_by_host, (const Use& use), (use))
  KGEN_TELL(store_by_host, (const Use& use), (use))
  KGEN_TELL(copy_with_host, (std::size_t bytes), (bytes))
  KGEN_TELL(step_streams, (const StreamStep& step), (step))
  KGEN_TELL(fault, (Address address), (address))
  KGEN_TELL(peek, (const Use& use), (use))
  KGEN_TELL(release, (const Region& region), (region))
  KGEN_TELL(leave_local, (std::int64_t offset, std::size_t size), (offset, size))
  KGEN_TELL(begin_launch, (const Launch& launch), (launch))
  KGEN_TELL(begin_block, (), ())
  KGEN_TELL(put_block_aside, (), ())
  KGEN_TELL(take_block_up, (), ())
  KGEN_TELL(end_block, (), ())
  KGEN_TELL(deadlock, (), ())
  KGEN_TELL(fence, (bool for_grid), (for_grid))
  KGEN_TELL(fill_local, (std::byte & fill), (fill))
  KGEN_TELL(read_unset_local, (), ())
  KGEN_TELL(take_turn, (std::uint32_t thread), (thread))
  KGEN_TELL(end_thread, (std::uint32_t thread), (thread))
  KGEN_TELL(wait_at_barrier, (std::uint32_t thread), (thread))
  KGEN_TELL(pass_barrier, (), ())
  KGEN_TELL(wait_for_lanes, (std::uint32_t thread, std::uint32_t lanes), (thread, lanes))
  KGEN_TELL(pass_warp_barrier, (std::uint32_t thread), (thread))
  KGEN_TELL(read_absent_lane, (std::uint32_t lane, std::uint32_t& value), (lane, value))
#undef KGEN_TELL

 private:
  std::tuple<Parts...> parts_;
};

// The others rely on the first to let only valid accesses through.
using AllChecks = Together<Bounds, UnsetValues, Races, Streams, Barriers, CostCounter>;

// Has them observe the device, for the rest of the process's life.
const AllChecks& start_checks(Device& device, Filling filling);

// The hooks of hook::sized().
std::vector<run::RuntimeSymbol> checked_accesses();

}  // namespace kgen::cuda
