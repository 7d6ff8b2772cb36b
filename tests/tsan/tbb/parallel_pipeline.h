// For ThreadSanitizer: see parallel_for.h. The only ordering is that between the calls of one serial filter.
#pragma once

#include <tbb/parallel_for.h>

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <type_traits>
#include <utility>

namespace tbb {

enum class filter_mode : std::uint8_t { parallel, serial_in_order, serial_out_of_order };

struct flow_control {
  void stop() { stopped = true; }
  bool stopped = false;
};

struct Filter {
  filter_mode mode;
  std::function<void(std::shared_ptr<void>& item, flow_control&)> apply;
};

template <typename Input, typename Output, typename Body>
std::vector<Filter> make_filter(filter_mode mode, Body body) {
  const auto apply = [body](std::shared_ptr<void>& item, flow_control& control) {
    if constexpr (std::is_void_v<Input>) {
      item = std::make_shared<Output>(body(control));
    } else if constexpr (std::is_void_v<Output>) {
      body(std::move(*static_cast<Input*>(item.get())));
    } else {
      item = std::make_shared<Output>(body(std::move(*static_cast<Input*>(item.get()))));
    }
  };
  return {Filter{mode, apply}};
}

inline std::vector<Filter> operator&(std::vector<Filter> first, const std::vector<Filter>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Each thread carries one item through all the filters.
inline void parallel_pipeline(std::size_t /*live_items*/, const std::vector<Filter>& filters) {
  struct Gate {
    std::mutex mutex;
    std::condition_variable moved;
    std::size_t turn = 0;
  };
  std::vector<Gate> gates(filters.size());
  std::atomic<std::size_t> tickets = 0;
  std::atomic<bool> failed = false;
  bool exhausted = false;  // Behind the first gate.

  on_every_thread([&] {
    flow_control control;
    std::exception_ptr failure;
    while (!control.stopped) {
      const std::size_t ticket = tickets.fetch_add(1, std::memory_order_relaxed);
      std::shared_ptr<void> item;
      for (std::size_t stage = 0; stage < filters.size(); ++stage) {
        Gate& gate = gates[stage];
        std::unique_lock lock(gate.mutex, std::defer_lock);
        if (filters[stage].mode != filter_mode::parallel) {
          lock.lock();
          gate.moved.wait(lock, [&] { return gate.turn == ticket; });
          ++gate.turn;
          gate.moved.notify_all();
        }
        if (failed.load(std::memory_order_relaxed) || (stage == 0 && exhausted)) control.stop();
        try {
          if (!control.stopped) filters[stage].apply(item, control);
        } catch (...) {
          failure = std::current_exception();
          failed.store(true, std::memory_order_relaxed);
        }
        if (stage == 0) exhausted = control.stopped;
      }
    }
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace tbb
