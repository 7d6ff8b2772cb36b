#include "extractor/run/executor.h"

#include <fmt/core.h>
#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <iterator>
#include <new>
#include <optional>
#include <utility>

#include "extractor/run/c_runtime.h"
#include "extractor/run/compare.h"
#include "extractor/run/object_memory.h"
#include "extractor/run/rejected.h"
#include "extractor/run/simt/gpu_runtime.h"
#include "extractor/run/simt/retarget.h"
#include "extractor/run/watch_accesses.h"

namespace kgen::run {
namespace {

constexpr std::uint64_t kStepsWatchedForCoverage = 2'000;
constexpr std::size_t kStackBytes = 8 << 20;
constexpr std::size_t kHeapBytes = 64 << 20;  // All that one launch may ask of malloc, freed or not.
constexpr std::size_t kSignalStackBytes = 256 << 10;
constexpr std::size_t kMaxSharedBytes = 256 << 10;    // More than any GPU has.
constexpr std::size_t kMaxLocalBytes = 512 << 10;     // For one thread, as in CUDA.
constexpr std::uint64_t kStepsPerTurn = 1'000;        // After which another thread of the block runs.
constexpr std::uint64_t kCooperativeStepFactor = 16;  // Each thread of the block repeats the loops around the tiles.
constexpr int kMostContentions = 64;                  // In a launch, since each may make every other thread try again.
constexpr std::uint8_t kNotReached = 0xff;
constexpr std::byte kHugeFill{0x7f};

enum class Stop : std::uint8_t { Finished, Signal, OutOfSteps, OutOfMemory, Assertion, Deadlock, PastSharedMemory };

// Those of Warp's atomic functions that a thread is in. The outermost says what its accesses are.
struct AtomicCall {
  int depth = 0;
  Access access = Access::Atomic;
};

// The launch in progress. It is global because signal handlers and the kernel's own calls must reach it.
struct Flight {
  const LoadedKernel* kernel = nullptr;  // Null between launches.
  LaunchBounds bounds;
  std::byte* arguments = nullptr;
  ThreadOrder order = ThreadOrder::Forward;
  std::byte fill{};
  Coverage* coverage = nullptr;
  RaceDetector* races = nullptr;
  simt::Block* block = nullptr;  // Null for a CPU kernel.
  std::span<std::byte> dynamic_shared;
  std::span<std::byte> past_shared;  // The rest of its last page.
  std::uint64_t max_steps = 0;
  std::uint64_t steps = 0;
  std::uint64_t task = 0;
  std::array<AtomicCall, GpuKernel::kBlockSize> atomic_calls{};
  int contentions = 0;
  std::size_t allocated = 0;
  Stop stop = Stop::Finished;
  siginfo_t signal{};
};
Flight flight;
ucontext_t caller;

// The kernel has a stack of its own, so leaving it in mid-flight unwinds nothing of ours.
[[noreturn, gnu::no_sanitize_address]] void abandon(Stop stop) {
  flight.stop = stop;
  setcontext(&caller);
  std::abort();
}

// AddressSanitizer would ask the system about this stack, which a confined worker may not do.
[[gnu::no_sanitize_address]] void on_signal(int number, siginfo_t* details, void*) {
  if (flight.kernel == nullptr) _Exit(128 + number);  // A fault of the worker's own.
  flight.signal = *details;
  abandon(Stop::Signal);
}

void collect_decisions() {
  const std::span<std::uint8_t> decisions = flight.kernel->decisions;
  int previous = 0;
  for (std::size_t index = 0; index < decisions.size(); ++index) {
    if (decisions[index] == kNotReached) continue;
    const int outcome = decisions[index] & 1;
    (*flight.coverage)[index] |= (1 << outcome) | (4 << (2 * previous + outcome));
    decisions[index] = kNotReached;
    previous = outcome;
  }
}

void step() {
  if (++flight.steps > flight.max_steps) abandon(Stop::OutOfSteps);
  if (flight.coverage != nullptr && flight.steps <= kStepsWatchedForCoverage) collect_decisions();
  if (flight.block != nullptr && flight.steps % kStepsPerTurn == 0) flight.block->pause();
}

std::uint32_t thread_in_block() { return flight.block != nullptr ? flight.block->thread() : 0; }

[[gnu::noinline]] void note_watched_access(int access, const std::byte* address, std::size_t bytes) {
  const AtomicCall& call = flight.atomic_calls[thread_in_block()];
  try {
    flight.races->note(Executor::running_thread(), call.depth > 0 ? call.access : static_cast<Access>(access), address,
                       bytes);
    return;
  } catch (const std::bad_alloc&) {
    flight.stop = Stop::OutOfMemory;
  }
  abandon(flight.stop);
}

// Most accesses are those of unoptimised helpers to their callers' variables.
void note_access(int access, const std::byte* address, std::size_t bytes) {
  if (flight.races != nullptr && flight.races->may_watch(address)) note_watched_access(access, address, bytes);
}

void enter_atomic(int access) {
  AtomicCall& call = flight.atomic_calls[thread_in_block()];
  if (call.depth++ == 0) call.access = static_cast<Access>(access);
}

// Lets other threads in between a read and its swap, so that code which does not try again loses an update.
void contend() {
  if (flight.block != nullptr && ++flight.contentions <= kMostContentions) flight.block->pause();
}

// The gap keeps the kernel's frame below those of the caller's other calls, which would overwrite the pattern on the
// stack that shows up unset variables. So would AddressSanitizer's own calls.
[[gnu::noinline, gnu::no_sanitize_address]] void run_thread(std::byte* bounds) {
  std::byte gap[1024];
  flight.kernel->forward(bounds, flight.task, flight.arguments);
  asm volatile("" : : "r"(gap));
}

[[gnu::no_sanitize_address]] void run_threads() {
  const Turns turns(flight.order, flight.bounds.threads);
  for (std::uint64_t turn = 0; turn < flight.bounds.threads; ++turn) {
    flight.task = turns[turn];
    LaunchBounds bounds = flight.bounds;
    run_thread(bounds.bytes.data());
    if (flight.coverage != nullptr) collect_decisions();
  }
}

void run_blocks() {
  const std::uint32_t blocks = GpuKernel::blocks(flight.bounds);
  const Turns turns(flight.order, blocks);
  for (std::uint32_t turn = 0; turn < blocks; ++turn) {
    const auto index = static_cast<std::uint32_t>(turns[turn]);
    flight.task = std::uint64_t{index} * GpuKernel::kBlockSize;
    for (const auto memory : flight.kernel->shared) std::ranges::fill(memory, flight.fill);
    std::ranges::fill(flight.dynamic_shared, flight.fill);
    std::ranges::fill(flight.past_shared, flight.fill);
    if (flight.races != nullptr) flight.races->begin_block();
    const auto thread = [] { flight.kernel->forward(flight.bounds.bytes.data(), 0, flight.arguments); };
    simt::Observer* const races = flight.races;
    const simt::BlockEnd end = flight.block->run({.index = index,
                                                  .grid = {blocks},
                                                  .size = {GpuKernel::kBlockSize},
                                                  .order = flight.order,
                                                  .filled_bytes = flight.kernel->local_bytes,
                                                  .fill = flight.fill,
                                                  .observers = {&races, races != nullptr ? 1U : 0U},
                                                  .thread = thread});
    if (end != simt::BlockEnd::Finished) abandon(Stop::Deadlock);
    if (std::ranges::count(flight.past_shared, flight.fill) != std::ssize(flight.past_shared))
      abandon(Stop::PastSharedMemory);
  }
}

void* allocate(std::size_t bytes) {
  void* memory = bytes <= kHeapBytes - flight.allocated ? std::malloc(bytes) : nullptr;
  if (memory == nullptr) abandon(Stop::OutOfMemory);
  flight.allocated += bytes;
  return memory;
}

std::vector<RuntimeSymbol> runtime(simt::Block& block, const GuardedBuffer& shared) {
  std::vector<RuntimeSymbol> symbols = c_runtime();
  simt::use_block(block);
  std::ranges::move(simt::instructions(), std::back_inserter(symbols));
  std::ranges::move(simt::libdevice(), std::back_inserter(symbols));
  symbols.push_back({simt::kDynamicSharedMemory, shared.pages().data()});
  symbols.push_back(runtime_symbol(kAccessFunction, note_access));
  symbols.push_back(runtime_symbol(kEnterAtomicFunction, enter_atomic));
  symbols.push_back(runtime_symbol(kLeaveAtomicFunction, +[] { --flight.atomic_calls[thread_in_block()].depth; }));
  symbols.push_back(runtime_symbol(kContendFunction, contend));
  symbols.push_back(runtime_symbol(kStepFunction, step));
  symbols.push_back(runtime_symbol("malloc", allocate));
  symbols.push_back(runtime_symbol("free", std::free));
  symbols.push_back(runtime_symbol("_wp_assert", +[] { abandon(Stop::Assertion); }));
  return symbols;
}

}  // namespace

struct Executor::State {
  explicit State(Guards width) : guards(width) {}

  Guards guards;
  std::uint64_t max_steps = kMaxSteps;
  simt::Block block;
  GuardedBuffer shared{kMaxSharedBytes, guards};
  Jit jit{runtime(block, shared)};
  GuardedBuffer stack{kStackBytes, guards};
  GuardedBuffer signal_stack{kSignalStackBytes, guards};
  GuardedBuffer arguments{kMaxArrayBytes, guards};
  std::deque<GuardedBuffer> buffers;
  std::vector<PlacedArray> arrays;
  ObjectMemory objects;
  ArgumentLayout layout;
  LoadOptions options;
  LoadedKernel kernel;
  std::vector<std::vector<std::byte>> initial_globals;  // Without their last zeros: tiles have 256 KB of those.
  bool damaged = false;

  void adopt(LoadedKernel loaded, const ArgumentLayout& its_layout, LoadOptions its_options) {
    kernel = std::move(loaded);
    layout = its_layout;
    options = its_options;
    if (options.gpu) prepare_block(*options.gpu);
    initial_globals.clear();
    for (const auto global : kernel.globals) {
      const auto last =
          std::find_if(global.rbegin(), global.rend(), [](std::byte byte) { return byte != std::byte{0}; });
      initial_globals.emplace_back(global.begin(), last.base());
    }
    while (buffers.size() < layout.arrays.size()) buffers.emplace_back(kMaxArrayBytes, guards);
  }

  void prepare_block(const GpuKernel& gpu) {
    if (std::cmp_greater(gpu.shared_bytes, kMaxSharedBytes) || kernel.local_bytes > kMaxLocalBytes) {
      throw Rejected(reason::kMemory, "it needs more shared or local memory than a GPU has");
    }
    shared.resize(gpu.shared_bytes);
    block.reserve(kernel.local_bytes, GpuKernel::kBlockSize);
  }

  // Sets all that the kernel can read, so that no launch sees anything of the one before.
  std::byte* prepare_memory(const Launch& launch, Placement placement, std::byte fill) {
    const std::span<std::byte> values = arguments.resize(layout.block_bytes).last(layout.block_bytes);
    std::ranges::fill(values, std::byte{0});
    store_values(layout, launch, values.data());
    arrays.clear();
    for (int index = 0; index < std::ssize(layout.arrays); ++index) {
      const ArrayGeometry geometry(layout.arrays[index], launch, placement == Placement::PaddedRows);
      const std::span<std::byte> pages = buffers[index].resize(geometry.bytes());
      std::ranges::fill(pages, fill);
      std::byte* data = placement == Placement::AtStart ? pages.data() : pages.last(geometry.bytes()).data();
      store_array(layout, index, launch, geometry, data);
      geometry.describe(reinterpret_cast<std::uintptr_t>(data), &values[layout.arrays[index].offset]);
      arrays.push_back({geometry, data});
    }
    for (std::size_t index = 0; index < kernel.globals.size(); ++index) {
      const std::span<std::byte> global = kernel.globals[index];
      std::fill(std::ranges::copy(initial_globals[index], global.begin()).out, global.end(), std::byte{0});
    }
    std::ranges::fill(kernel.decisions, kNotReached);
    if (kernel.local_bytes > 0) {
      // Spilled registers lie between the variables, hence the margin.
      std::ranges::fill(stack.pages().last(std::min(kStackBytes, 2 * kernel.local_bytes + 8192)), fill);
    }
    return values.data();
  }

  RaceDetector watch_memory() const {
    RaceDetector detector(options.gpu ? GpuKernel::kBlockSize : 1);
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      detector.watch_array(layout.arrays[index].name, {arrays[index].data, arrays[index].geometry.bytes()});
    }
    for (const auto memory : kernel.shared) detector.watch_shared(memory);
    detector.watch_shared(flight.dynamic_shared);
    return detector;
  }

  void run_on_own_stack() const {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = {.ss_sp = stack.pages().data(), .ss_size = kStackBytes};
    context.uc_link = &caller;
    makecontext(&context, options.gpu ? run_blocks : run_threads, 0);
    swapcontext(&caller, &context);
    flight.kernel = nullptr;
  }

  static Rejected past_shared_memory() {
    return {reason::kOutOfBounds,
            fmt::format("it reaches outside its {} bytes of shared memory", flight.dynamic_shared.size())};
  }

  Rejected explain_memory_fault() {
    const auto* address = static_cast<const std::byte*>(flight.signal.si_addr);
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      if (!buffers[index].surrounds(address)) continue;
      return {reason::kOutOfBounds, fmt::format("thread {} reaches {} of '{}'", running_thread(),
                                                address < arrays[index].data ? "before the start" : "past the end",
                                                layout.arrays[index].name)};
    }
    if (shared.surrounds(address)) return past_shared_memory();
    damaged = true;
    if ((stack.surrounds(address) && address < stack.pages().data()) || (options.gpu && block.overflows_at(address)))
      return {reason::kMemory, "its stack overflows"};
    return {reason::kCrash, fmt::format("thread {} uses an invalid address", running_thread())};
  }

  Rejected explain_stop() {
    if (flight.stop == Stop::OutOfSteps) {
      return {reason::kTimeout, fmt::format("its loops take more than {} steps", flight.max_steps)};
    }
    if (flight.stop == Stop::Deadlock)
      return {reason::kDeadlock, "the threads of a block wait for each other for ever"};
    if (flight.stop == Stop::PastSharedMemory) return past_shared_memory();
    const int signal = flight.stop == Stop::Signal ? flight.signal.si_signo : 0;
    if (signal == SIGSEGV || signal == SIGBUS) return explain_memory_fault();
    if (signal == SIGFPE)
      return {reason::kCrash, fmt::format("thread {} divides by zero or overflows", running_thread())};
    damaged = true;
    if (flight.stop == Stop::OutOfMemory) return {reason::kMemory, "it allocates more memory than allowed"};
    if (signal == SIGSYS) {
      return {reason::kForbiddenCall, fmt::format("it makes system call {}", flight.signal.si_syscall)};
    }
    return {reason::kCrash,
            fmt::format("thread {} {}", running_thread(), signal == 0 ? "fails an assertion" : "reaches a trap")};
  }

  // Rejects a write between the rows, or between the elements of a view. It wipes the elements, so read those first.
  void check_gaps(int index, const Launch& launch) const {
    const auto& [geometry, data] = arrays[index];
    for (std::size_t element = 0; element < geometry.count(); ++element) {
      std::fill_n(data + geometry.offset_of(element), layout.arrays[index].element_bytes, kHugeFill);
    }
    if (std::any_of(data, data + geometry.source_bytes(), [](std::byte byte) { return byte != kHugeFill; })) {
      const bool is_view = !launch.inputs[layout.arrays[index].first_field].strides.empty();
      throw Rejected(
          reason::kOutOfBounds,
          fmt::format("it writes {} '{}'", is_view ? "between the elements of the strided view" : "outside a row of",
                      layout.arrays[index].name));
    }
  }
};

Executor::Executor(Guards guards) : state_(std::make_unique<State>(guards)) {
  state_->stack.resize(kStackBytes);
  const stack_t signal_stack{.ss_sp = state_->signal_stack.resize(kSignalStackBytes).data(),
                             .ss_size = kSignalStackBytes};
  sigaltstack(&signal_stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigaction(number, &action, nullptr);
}

Executor::~Executor() = default;

void Executor::load(const std::string& llvm_ir, const ArgumentLayout& layout, LoadOptions options) {
  state_->adopt(state_->jit.load(llvm_ir, layout, options), layout, options);
}

void Executor::load(llvm::Module& module, const ArgumentLayout& layout, LoadOptions options) {
  state_->adopt(state_->jit.load(module, layout, options), layout, options);
}

const ArgumentLayout& Executor::layout() const { return state_->layout; }
void Executor::limit_steps(std::uint64_t steps) { state_->max_steps = steps; }
std::span<const PlacedArray> Executor::arrays() const { return state_->arrays; }
std::uint32_t Executor::running_thread() { return static_cast<std::uint32_t>(flight.task) + thread_in_block(); }
bool Executor::damaged() const { return state_->damaged; }

Execution Executor::run(const Launch& launch, RunStyle style) {
  State& state = *state_;
  Execution execution{.coverage = Coverage(style.coverage ? state.kernel.decisions.size() : 0)};
  state.objects.hold(launch.objects, style.order == ThreadOrder::Reverse);
  const std::byte fill = style.placement == Placement::AtEnd ? std::byte{0} : kHugeFill;
  flight = {.kernel = &state.kernel,
            .bounds = launch_bounds(state.layout.launch_rank, launch.dim),
            .arguments = state.prepare_memory(launch, style.placement, fill),
            .order = style.order,
            .fill = fill,
            .coverage = style.coverage ? &execution.coverage : nullptr,
            .max_steps = state.max_steps};
  if (const std::optional<GpuKernel>& gpu = state.options.gpu) {
    flight.bounds = gpu->bounds(state.layout, launch.dim);
    flight.block = &state.block;
    flight.dynamic_shared = state.shared.pages().first(gpu->shared_bytes);
    flight.past_shared = state.shared.pages().subspan(gpu->shared_bytes);
    if (gpu->cooperative) flight.max_steps *= kCooperativeStepFactor;
  }
  std::optional<RaceDetector> detector;
  if (state.options.watch_races && style.finds_races) flight.races = &detector.emplace(state.watch_memory());
  state.run_on_own_stack();
  execution.steps = flight.steps;
  if (detector) execution.races = detector->races();
  if (flight.stop != Stop::Finished) throw state.explain_stop();
  for (int index = 0; index < std::ssize(state.arrays); ++index) {
    const auto& [geometry, data] = state.arrays[index];
    load_changes(state.layout, index, launch, geometry, data, execution.outputs);
    if (style.placement == Placement::PaddedRows) state.check_gaps(index, launch);
  }
  return execution;
}

std::vector<Argument> Executor::run_guarded(const Launch& launch) {
  std::vector<Argument> outputs = run(launch, {Placement::AtEnd}).outputs;
  const std::vector<Argument> again = run(launch, {Placement::AtStart}).outputs;
  if (const auto difference = first_difference(layout(), launch, outputs, again, Tolerance::Exact)) {
    throw Rejected(reason::kUninitialized, "it reads memory that nothing has set: on a second run " + *difference);
  }
  return outputs;
}

}  // namespace kgen::run
