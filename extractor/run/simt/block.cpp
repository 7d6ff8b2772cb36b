#include "extractor/run/simt/block.h"

#include <alloca.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <deque>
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

// Carries one thread after another, for as long as none of them waits.
struct Fibre {
  // Destroying a handle would unwind the kernel's frames, which have no tables for that. All that a fibre owns is on
  // its stack, so it is simply forgotten.
  Fibre() : handle() {}
  ~Fibre() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
  void keep(context::fiber&& other) { std::construct_at(&handle, std::move(other)); }

  context::stack_context stack;
  union {
    context::fiber handle;  // Empty while it runs, and before it has.
  };
};

struct Thread {
  Status status = Status::Ready;
  std::uint32_t lanes = 0;  // Those that it waits to meet.
  std::uint32_t value = 0;
  Fibre* fibre = nullptr;  // Null until the thread starts.
  const void* place = nullptr;
};

// The frames of the caller's next call will lie in those bytes.
[[gnu::noinline]] void fill_stack(std::size_t bytes, std::byte fill) {
  void* below = alloca(bytes);
  std::memset(below, std::to_integer<int>(fill), bytes);
  asm volatile("" : : "r"(below) : "memory");
}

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

  explicit State(std::uint32_t& thread) : running(thread) {}

  std::uint32_t& running;
  BlockRun settings;
  std::uint32_t size = 0;
  std::vector<Thread> threads;      // Whole warps.
  std::vector<Exchange> exchanges;  // By thread.
  std::array<Warp, kMaxBlockSize / kWarpSize> warps;
  std::uint32_t turn = 0;
  std::uint32_t ended = 0;
  std::uint32_t paused = 0;
  BarrierCount arrived;
  BarrierCount released;
  std::optional<std::uint32_t> first_woken;
  bool suspended = false;
  std::size_t stack_bytes = 0;
  std::deque<Fibre> fibres;
  std::vector<Fibre*> free_fibres;
  Fibre caller;  // That of run().
  Fibre* current = &caller;
  Fibre* previous = nullptr;

  template <typename... Arguments>
  void tell(void (Observer::*event)(Arguments...), Arguments... arguments) const {
    for (Observer* observer : settings.observers) (observer->*event)(arguments...);
  }

  void add_fibre() {
    context::stack_context stack = context::protected_fixedsize_stack(stack_bytes).allocate();
    // Stacks that all started at the top of a page would share a few sets of the cache.
    const std::size_t gap = fibres.size() * 7 % 48 * 64;
    stack.sp = static_cast<std::byte*>(stack.sp) - gap;
    stack.size -= gap;
    fibres.emplace_back().stack = stack;
    free_fibres.push_back(&fibres.back());
  }

  void free_all_fibres() {
    current = &caller;
    for (Fibre& fibre : fibres) context::protected_fixedsize_stack().deallocate(fibre.stack);
    fibres.clear();
    free_fibres.clear();
  }

  std::span<Thread, kWarpSize> warp_of(std::uint32_t thread) {
    return std::span(threads).subspan(thread - thread % kWarpSize).first<kWarpSize>();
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
      exchanges[running - running % kWarpSize + lane] = exchange;
      warp[lane].status = Status::Ready;
    }
    bits.meeting &= ~exchange.present;
    tell(&Observer::pass_warp_barrier, running);
    first_woken = running - running % kWarpSize;
  }

  void end_thread() {
    Warp& warp = warps[running / kWarpSize];
    threads[running].status = Status::Ended;
    ++ended;
    warp.ended |= 1U << running % kWarpSize;
    tell(&Observer::end_thread, running);
    for (const Thread& other : warp_of(running).first(warp.meeting != 0 ? kWarpSize : 0)) {
      if (other.status == Status::AtMeeting) release_meeting_if_full(other.lanes);
    }
    release_barrier_if_full();
  }

  void wake_the_paused() {
    for (std::uint32_t index = 0; index < size; ++index) {
      if (threads[index].status != Status::Paused) continue;
      exchanges[index].present = 0;
      for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
        const Thread& other = warp_of(index)[lane];
        if (other.status == Status::Paused && other.place == threads[index].place)
          exchanges[index].present |= 1U << lane;
      }
    }
    for (Thread& thread : threads) {
      if (thread.status == Status::Paused) thread.status = Status::Ready;
    }
    paused = 0;
    first_woken = 0;
  }

  // The first thread in the order that can run always does, so one warp gets as far ahead of the others as it may.
  Thread* next_turn() {
    const bool forward = settings.order == ThreadOrder::Forward;
    for (;; wake_the_paused()) {
      if (first_woken) turn = forward ? *first_woken : 0;
      first_woken.reset();
      for (; turn < size; ++turn) {
        const auto index = forward ? turn : static_cast<std::uint32_t>(Turns(settings.order, size)[turn]);
        if (threads[index].status != Status::Ready) continue;
        running = index;
        tell(&Observer::take_turn, index);
        return &threads[index];
      }
      if (paused == 0) return nullptr;
    }
  }

  [[noreturn]] void carry_threads() {
    for (;;) {
      if (settings.filled_bytes > 0) fill_stack(2 * settings.filled_bytes + 2 * kPageBytes, settings.fill);
      settings.thread();
      end_thread();
      Thread* next = next_turn();
      if (next != nullptr && next->fibre == nullptr) {
        next->fibre = current;
      } else {
        free_fibres.push_back(current);
        switch_to(next);
      }
    }
  }

  void give_fibre(Thread& thread) {
    if (free_fibres.empty()) add_fibre();
    thread.fibre = free_fibres.back();
    free_fibres.pop_back();
    if (thread.fibre->handle) return;
    thread.fibre->keep(
        {std::allocator_arg, LentStack{thread.fibre->stack}, [this](context::fiber&& from) -> context::fiber {
           previous->keep(std::move(from));
           carry_threads();
         }});
  }

  // For null, to the caller of run(). Each call between the kernel and a switch costs a mispredicted return.
  [[gnu::always_inline]] void switch_to(Thread* thread) {
    if (thread != nullptr && thread->fibre == nullptr) give_fibre(*thread);
    Fibre* target = thread != nullptr ? thread->fibre : &caller;
    if (target == current) return;
    previous = std::exchange(current, target);
    context::fiber from = std::move(target->handle).resume();
    previous->keep(std::move(from));
  }
};

Block::Block() : state_(std::make_unique<State>(running_)) {}
Block::~Block() { state_->free_all_fibres(); }

void Block::reserve(std::size_t local_bytes, std::uint32_t stacks) {
  State& state = *state_;
  if (const std::size_t needed = 2 * local_bytes + kSpareStackBytes; needed > state.stack_bytes) {
    state.free_all_fibres();
    state.stack_bytes = needed + kSpareStackBytes / 4;  // So that the next kernel seldom needs new ones.
  }
  while (state.fibres.size() < stacks) state.add_fibre();
}

BlockEnd Block::run(BlockRun settings) {
  State& state = *state_;
  state.settings = std::move(settings);
  state.size = state.settings.size.count();
  const std::size_t whole_warps = (state.size + kWarpSize - 1) / kWarpSize * kWarpSize;
  state.threads.resize(whole_warps);
  state.exchanges.resize(whole_warps);
  if (state.free_fibres.size() != state.fibres.size()) {  // The last run was left halfway.
    state.free_fibres.clear();
    for (Fibre& fibre : state.fibres) state.free_fibres.emplace_back(&fibre)->keep({});
  }
  state.current = &state.caller;
  state.ended = state.paused = 0;
  state.arrived = {};
  state.warps = {};
  for (std::uint32_t index = 0; index < whole_warps; ++index) {
    state.threads[index].status = index < state.size ? Status::Ready : Status::Ended;
    state.threads[index].fibre = nullptr;
    if (index >= state.size) state.warps[index / kWarpSize].ended |= 1U << index % kWarpSize;
  }
  return resume();
}

BlockEnd Block::resume() {
  State& state = *state_;
  state.first_woken = 0;
  state.suspended = false;
  state.switch_to(state.next_turn());
  if (state.suspended) return BlockEnd::Suspended;
  return state.ended == state.size ? BlockEnd::Finished : BlockEnd::Deadlock;
}

bool Block::stack_holds(const void* address) const {
  const context::stack_context& stack = state_->current->stack;
  return reinterpret_cast<std::uintptr_t>(stack.sp) - reinterpret_cast<std::uintptr_t>(address) < stack.size;
}

bool Block::overflows_at(const void* address) const {
  const context::stack_context& stack = state_->current->stack;
  const std::uintptr_t guard = reinterpret_cast<std::uintptr_t>(stack.sp) - stack.size;
  return stack.sp != nullptr && reinterpret_cast<std::uintptr_t>(address) - guard < kPageBytes;
}

const BlockRun& Block::settings() const { return state_->settings; }

BarrierCount Block::barrier(bool vote) {
  State& state = *state_;
  ++state.arrived.threads;
  state.arrived.votes += vote ? 1 : 0;
  state.tell(&Observer::wait_at_barrier, running_);
  state.threads[running_].status = Status::AtBarrier;
  state.release_barrier_if_full();
  state.switch_to(state.next_turn());
  return state.released;
}

const Exchange& Block::meet(std::uint32_t lanes, std::uint32_t value) {
  State& state = *state_;
  state.tell(&Observer::wait_for_lanes, running_, lanes);
  Thread& thread = state.threads[running_];
  thread = {Status::AtMeeting, lanes, value, thread.fibre};
  state.warps[running_ / kWarpSize].meeting |= 1U << running_ % kWarpSize;
  state.release_meeting_if_full(lanes);
  state.switch_to(state.next_turn());
  return state.exchanges[running_];
}

std::uint32_t Block::active_lanes(const void* place) {
  State& state = *state_;
  state.threads[running_].place = place;
  state.threads[running_].status = Status::Paused;
  ++state.paused;
  state.switch_to(state.suspended ? nullptr : state.next_turn());
  return state.exchanges[running_].present;
}

void Block::pause() { active_lanes(nullptr); }

void Block::suspend() {
  state_->suspended = true;
  pause();
}

}  // namespace kgen::run::simt
