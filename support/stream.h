// Works on a stream of items with many threads, holding only a few items at a time.
#pragma once

#include <tbb/parallel_pipeline.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>

#include "support/threads.h"

namespace kgen {

enum class FinishOrder : std::uint8_t { AsRead, Any };

// `next()` gives an optional item, `work(item)` runs on any thread, and `finish(item)` runs for one item at a time.
// An exception from any of them takes its item's turn to finish, ends the stream, and is thrown from here. It never
// passes through TBB, which would leak the items on their way.
template <typename Next, typename Work, typename Finish>
void process_stream(int jobs, FinishOrder order, const Next& next, const Work& work, const Finish& finish) {
  constexpr std::size_t kItemsPerThread = 4;
  struct Slot {
    std::invoke_result_t<Next> item;
    std::exception_ptr failure;
  };
  using SlotPointer = std::shared_ptr<Slot>;
  std::atomic<bool> failed = false;
  std::exception_ptr first_failure;
  bool unreadable = false;

  const auto attempt = [&](Slot& slot, const auto& step) {
    try {
      if (!failed && !slot.failure) step();
    } catch (...) {
      slot.failure = std::current_exception();
    }
  };
  const auto read_one = [&](tbb::flow_control& control) {
    auto slot = std::make_shared<Slot>();
    if (!unreadable) attempt(*slot, [&] { slot->item = next(); });
    unreadable = slot->failure != nullptr;
    if (!slot->item && !slot->failure) control.stop();
    return slot;
  };
  const auto work_on_one = [&](SlotPointer slot) {
    attempt(*slot, [&] { work(*slot->item); });
    return slot;
  };
  const auto finish_one = [&](const SlotPointer& slot) {
    attempt(*slot, [&] { finish(*slot->item); });
    if (slot->failure && !failed.exchange(true)) first_failure = slot->failure;
  };

  using Mode = tbb::filter_mode;
  const Mode last = order == FinishOrder::AsRead ? Mode::serial_in_order : Mode::serial_out_of_order;
  with_threads(jobs, [&] {
    tbb::parallel_pipeline(kItemsPerThread * thread_count(jobs),
                           tbb::make_filter<void, SlotPointer>(Mode::serial_in_order, read_one) &
                               tbb::make_filter<SlotPointer, SlotPointer>(Mode::parallel, work_on_one) &
                               tbb::make_filter<SlotPointer, void>(last, finish_one));
  });
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace kgen
