#include "extractor/run/simt/block.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace kgen::run::simt {
namespace {

namespace context = boost::context;

constexpr std::size_t kSpareStackBytes = 256 << 10;  // For spilled registers and the runtime's own calls.
constexpr std::size_t kPageBytes = 4096;

enum class Status : std::uint8_t { Ready, AtBarrier, AtMeeting, Paused, Ended };

// Destroying a fibre that has not ended would unwind the kernel's frames, which have no tables for that. All that a
// fibre owns is on its stack, so it is simply forgotten.
union Fibre {
  Fibre() : handle() {}
  ~Fibre() {}
  void replace(context::fiber&& other) { std::construct_at(&handle, std::move(other)); }
  context::fiber handle;
};

struct Thread {
  Status status = Status::Ready;
  context::stack_context stack;  // Null until the thread starts.
  Fibre self;
  Fibre scheduler;
  std::uint32_t lanes = 0;  // Those that it waits to meet.
  std::uint32_t value = 0;
  const void* place = nullptr;
  Exchange exchange;
};

// Hands a fibre a stack that stays the block's.
struct LentStack {
  context::stack_context stack;
  context::stack_context allocate() const { return stack; }
  static void deallocate(context::stack_context&) {}
};

}  // namespace

struct Block::State {
  // A bit for each lane.
  struct Warp {
    std::uint32_t meeting = 0;
    std::uint32_t ended = 0;  // With those that a short block lacks.
  };

  BlockRun settings;
  std::uint32_t size = 0;
  std::vector<Thread> threads;  // Whole warps.
  std::array<Warp, kMaxBlockSize / kWarpSize> warps;
  std::uint32_t running = 0;
  std::uint32_t ended = 0;
  BarrierCount arrived;
  BarrierCount released;
  std::optional<std::uint32_t> first_woken;
  bool suspended = false;
  std::size_t stack_bytes = 0;
  std::vector<context::stack_context> stacks;
  std::vector<context::stack_context> free_stacks;  // Threads that never wait all use one, which stays in the cache.

  template <typename... Arguments>
  void tell(void (Observer::*event)(Arguments...), Arguments... arguments) const {
    for (Observer* observer : settings.observers) (observer->*event)(arguments...);
  }

  context::stack_context make_stack() {
    return stacks.emplace_back(context::protected_fixedsize_stack(stack_bytes).allocate());
  }

  void free_all_stacks() {
    for (context::stack_context& stack : stacks) context::protected_fixedsize_stack().deallocate(stack);
    stacks.clear();
  }

  std::span<Thread, kWarpSize> warp_of(std::uint32_t thread) {
    return std::span(threads).subspan(thread - thread % kWarpSize).first<kWarpSize>();
  }

  void start(Thread& thread) {
    if (free_stacks.empty()) free_stacks.push_back(make_stack());
    thread.stack = free_stacks.back();
    free_stacks.pop_back();
    if (settings.filled_bytes > 0) {
      const std::size_t used = 2 * settings.filled_bytes + 2 * kPageBytes;
      std::fill_n(static_cast<std::byte*>(thread.stack.sp) - used, used, settings.fill);
    }
    thread.self.replace({std::allocator_arg, LentStack{thread.stack}, [this, &thread](context::fiber&& scheduler) {
                           thread.scheduler.replace(std::move(scheduler));
                           settings.thread();
                           thread.status = Status::Ended;
                           return std::move(thread.scheduler.handle);
                         }});
  }

  void wait(Status status) {
    Thread& thread = threads[running];
    thread.status = status;
    thread.scheduler.replace(std::move(thread.scheduler.handle).resume());
  }

  void release_barrier_if_full() {
    if (arrived.threads == 0 || arrived.threads + ended < size) return;
    released = std::exchange(arrived, {});
    for (Thread& thread : threads) {
      if (thread.status == Status::AtBarrier) thread.status = Status::Ready;
    }
    tell(&Observer::pass_barrier);
    first_woken = 0;
  }

  void release_meeting_if_full(std::uint32_t lanes) {
    Warp& bits = warps[running / kWarpSize];
    if ((lanes & ~(bits.meeting | bits.ended)) != 0) return;
    const std::span warp = warp_of(running);
    Exchange exchange;
    for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const Thread& thread = warp[lane];
      if (thread.status == Status::AtMeeting && thread.lanes == lanes) {
        exchange.present |= 1U << lane;
        exchange.values[lane] = thread.value;
      } else if ((lanes >> lane & 1) != 0 && thread.status != Status::Ended) {
        return;
      }
    }
    for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
      if ((exchange.present >> lane & 1) == 0) continue;
      warp[lane].exchange = exchange;
      warp[lane].status = Status::Ready;
    }
    bits.meeting &= ~exchange.present;
    tell(&Observer::pass_warp_barrier, running);
    first_woken = running - running % kWarpSize;
  }

  void give_turn(std::uint32_t index) {
    running = index;
    Thread& thread = threads[index];
    Warp& warp = warps[index / kWarpSize];
    if (thread.stack.sp == nullptr) start(thread);
    tell(&Observer::take_turn, index);
    thread.self.replace(std::move(thread.self.handle).resume());
    if (thread.status == Status::AtMeeting) {
      warp.meeting |= 1U << index % kWarpSize;
      release_meeting_if_full(thread.lanes);
    }
    if (thread.status == Status::Ended) {
      ++ended;
      warp.ended |= 1U << index % kWarpSize;
      free_stacks.push_back(thread.stack);
      tell(&Observer::end_thread, index);
      for (const Thread& other : warp_of(index).first(warp.meeting != 0 ? kWarpSize : 0)) {
        if (other.status == Status::AtMeeting) release_meeting_if_full(other.lanes);
      }
    }
    release_barrier_if_full();
  }

  void wake_the_paused() {
    for (std::uint32_t index = 0; index < size; ++index) {
      Thread& thread = threads[index];
      if (thread.status != Status::Paused) continue;
      thread.exchange.present = 0;
      for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
        const Thread& other = warp_of(index)[lane];
        if (other.status == Status::Paused && other.place == thread.place) thread.exchange.present |= 1U << lane;
      }
    }
    for (Thread& thread : threads) {
      if (thread.status != Status::Paused) continue;
      thread.status = Status::Ready;
      first_woken = 0;
    }
  }
};

Block::Block() : state_(std::make_unique<State>()) {}
Block::~Block() { state_->free_all_stacks(); }

void Block::reserve(std::size_t local_bytes, std::uint32_t stacks) {
  State& state = *state_;
  if (const std::size_t needed = 2 * local_bytes + kSpareStackBytes; needed > state.stack_bytes) {
    state.free_all_stacks();
    state.stack_bytes = needed + kSpareStackBytes / 4;  // So that the next kernel seldom needs new ones.
  }
  while (state.stacks.size() < stacks) state.make_stack();
}

BlockEnd Block::run(BlockRun settings) {
  State& state = *state_;
  state.settings = std::move(settings);
  state.size = state.settings.size.count();
  const std::size_t whole_warps = (state.size + kWarpSize - 1) / kWarpSize * kWarpSize;
  if (state.threads.size() != whole_warps) state.threads = std::vector<Thread>(whole_warps);
  state.free_stacks = state.stacks;
  state.ended = 0;
  state.arrived = {};
  state.warps = {};
  for (std::uint32_t index = 0; index < whole_warps; ++index) {
    state.threads[index].status = index < state.size ? Status::Ready : Status::Ended;
    state.threads[index].stack = {};
    if (index >= state.size) state.warps[index / kWarpSize].ended |= 1U << index % kWarpSize;
  }
  return resume();
}

BlockEnd Block::resume() {
  State& state = *state_;
  // The first thread in the order that can run always does, so one warp gets as far ahead of the others as it may.
  const bool forward = state.settings.order == ThreadOrder::Forward;
  const Turns turns(state.settings.order, state.size);
  for (state.first_woken = 0; state.first_woken;) {
    std::uint32_t turn = forward ? *state.first_woken : 0;
    for (state.first_woken.reset(); turn < state.size && !state.first_woken; ++turn) {
      const auto index = forward ? turn : static_cast<std::uint32_t>(turns[turn]);
      if (state.threads[index].status == Status::Ready) state.give_turn(index);
      if (std::exchange(state.suspended, false)) return BlockEnd::Suspended;
    }
    if (!state.first_woken) state.wake_the_paused();
  }
  return state.ended == state.size ? BlockEnd::Finished : BlockEnd::Deadlock;
}

bool Block::stack_holds(const void* address) const {
  const context::stack_context& stack = state_->threads[state_->running].stack;
  return reinterpret_cast<std::uintptr_t>(stack.sp) - reinterpret_cast<std::uintptr_t>(address) < stack.size;
}

bool Block::overflows_at(const void* address) const {
  if (state_->running >= state_->threads.size()) return false;
  const context::stack_context& stack = state_->threads[state_->running].stack;
  const std::uintptr_t guard = reinterpret_cast<std::uintptr_t>(stack.sp) - stack.size;
  return stack.sp != nullptr && reinterpret_cast<std::uintptr_t>(address) - guard < kPageBytes;
}

const BlockRun& Block::settings() const { return state_->settings; }
std::uint32_t Block::thread() const { return state_->running; }

BarrierCount Block::barrier(bool vote) {
  ++state_->arrived.threads;
  state_->arrived.votes += vote ? 1 : 0;
  state_->tell(&Observer::wait_at_barrier, state_->running);
  state_->wait(Status::AtBarrier);
  return state_->released;
}

const Exchange& Block::meet(std::uint32_t lanes, std::uint32_t value) {
  Thread& thread = state_->threads[state_->running];
  thread.lanes = lanes;
  thread.value = value;
  state_->tell(&Observer::wait_for_lanes, state_->running, lanes);
  state_->wait(Status::AtMeeting);
  return thread.exchange;
}

std::uint32_t Block::active_lanes(const void* place) {
  Thread& thread = state_->threads[state_->running];
  thread.place = place;
  state_->wait(Status::Paused);
  return thread.exchange.present;
}

void Block::pause() { active_lanes(nullptr); }

void Block::suspend() {
  state_->suspended = true;
  pause();
}

}  // namespace kgen::run::simt
