#include "cuda/host/runtime.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <cstring>
#include <iostream>
#include <map>

#include "cuda/machine/confinement.h"
#include "cuda/machine/device_calls.h"
#include "cuda/machine/requests.h"
#include "extractor/run/c_runtime.h"

namespace kgen::cuda::host {
namespace {

using run::runtime_symbol;
using run::simt::Dim3;

struct Registered {
  std::size_t index = 0;
  const Kernel* kernel = nullptr;
  std::size_t allowed_shared_bytes = 0;  // Dynamic.
};

struct Configuration {
  Dim3 grid;
  Dim3 block;
  std::size_t shared_bytes;
  Stream stream;
};

struct State {
  const Executable* executable = nullptr;
  const run::Channel* device = nullptr;
  std::uint64_t most_steps = 0;
  std::map<const void*, Registered> kernels;  // By the address of the host's stub.
  std::vector<Configuration> configurations;
  std::map<Address, std::size_t> mapped;
  bool has_streams = false;
} state;

// The device then says what went wrong.
void leave_unless(bool holds) {
  if (!holds) _exit(1);
}

void send_to_device(const void* from, std::size_t bytes) { leave_unless(send_bytes(*state.device, from, bytes)); }
void tell(const Request& request) { send_to_device(&request, sizeof(request)); }

Reply await_reply() {
  Reply reply;
  leave_unless(receive_bytes(*state.device, &reply, sizeof(reply)));
  return reply;
}

Reply ask(const Request& request) {
  tell(request);
  return await_reply();
}

void flush_output() {
  std::cout.flush();
  std::fflush(stdout);
}

[[noreturn]] void end(std::string_view reason, std::string_view subject, std::string_view deed) {
  flush_output();
  const std::size_t index = std::ranges::find(request::kReasons, reason) - request::kReasons.begin();
  tell(request::End{index, subject.size() + deed.size()});
  send_to_device(subject.data(), subject.size());
  send_to_device(deed.data(), deed.size());
  _exit(0);
}

[[noreturn]] void fail(const char* reason, std::string_view deed) { end(reason, "the host ", deed); }

[[noreturn]] void fault(Address address) {
  flush_output();
  tell(request::Fault{address});
  _exit(0);
}

[[noreturn]] void leave(int status) {
  if (status != 0) fail(reason::kCrash, fmt::format("exits with status {}", status));
  end(reason::kOk, "", "");
}

void refuse_arguments(int position, int wanted) {
  end(reason::kCompileError, "",
      position == 0
          ? fmt::format("the entry takes {} arguments", wanted)
          : fmt::format("argument {} of the entry must be {}", position, wanted != 0 ? "an array" : "a number"));
}

int register_kernel(void*, const void* stub, const char* name) {
  const auto& kernels = state.executable->kernels;
  const auto found = kernels.find(name);
  if (found == kernels.end()) return 0;
  const std::size_t taken = std::min(Device::kDefaultSharedBytes, found->second.shared_bytes);
  state.kernels[stub] = {static_cast<std::size_t>(std::distance(kernels.begin(), found)), &found->second,
                         Device::kDefaultSharedBytes - taken};
  return 0;
}

Registered& registered(const void* stub) {
  const auto found = state.kernels.find(stub);
  if (found == state.kernels.end()) fail(reason::kInvalidLaunch, "uses a kernel that has no device code");
  return found->second;
}

int push_configuration(Dim3 grid, Dim3 block, std::size_t shared_bytes, Stream stream) {
  state.configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

int pop_configuration(Dim3* grid, Dim3* block, std::size_t* shared_bytes, Stream* stream) {
  if (state.configurations.empty()) fail(reason::kInvalidLaunch, "calls a kernel without <<<blocks, threads>>>");
  const Configuration last = state.configurations.back();
  state.configurations.pop_back();
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  return 0;
}

template <bool cooperative>
int launch_kernel(const void* stub, Dim3 grid, Dim3 block, void** arguments, std::size_t shared_bytes, Stream stream) {
  const Registered& entry = registered(stub);
  std::vector<std::byte> parameters(entry.kernel->parameter_bytes());
  for (const Parameter& parameter : entry.kernel->parameters)
    std::memcpy(parameters.data() + parameter.offset, *arguments++, parameter.bytes);
  flush_output();
  tell(request::Start{entry.index, grid, block, shared_bytes, entry.allowed_shared_bytes, stream, cooperative ? 1 : 0});
  send_to_device(parameters.data(), parameters.size());
  await_reply();
  return 0;
}

bool allow_shared(const void* stub, std::size_t bytes) {
  Registered& entry = registered(stub);
  if (bytes > Device::kMaxSharedBytes || bytes + entry.kernel->shared_bytes > Device::kMaxSharedBytes) return false;
  entry.allowed_shared_bytes = bytes;
  return true;
}

void describe_kernel(const void* stub, std::size_t* facts) {
  const auto& [index, kernel, allowed] = registered(stub);
  std::ranges::copy(std::array<std::size_t, 4>{kernel->max_threads, kernel->shared_bytes, allowed, kernel->local_bytes},
                    facts);
}

Address allocate(std::size_t bytes, bool mapped) {
  const Address address = ask(request::Allocate{bytes, mapped ? 1 : 0})[0];
  if (mapped) mprotect(std::bit_cast<void*>(address), state.mapped[address] = bytes, PROT_READ | PROT_WRITE);
  return address;
}

bool release(Address address) {
  if (ask(request::Release{address})[0] == 0) return false;
  if (const auto freed = state.mapped.extract(address))
    mprotect(std::bit_cast<void*>(address), freed.mapped(), PROT_NONE);
  return true;
}

void step_streams(StreamStep::Kind kind, Stream stream, std::uint64_t event) {
  state.has_streams = state.has_streams || kind == StreamStep::Create;
  if (state.has_streams) ask(StreamStep{kind, stream, event});
}

void copy(std::byte* to, std::size_t to_pitch, const std::byte* from, std::size_t from_pitch, std::size_t bytes,
          std::size_t rows, Stream stream, bool waits) {
  if (bytes == 0) return;
  const bool sends = !is_on_device(reinterpret_cast<Address>(from));
  const bool receives = !is_on_device(reinterpret_cast<Address>(to));
  if (sends && receives) {
    for (std::size_t row = 0; row < rows; ++row) {
      common::add_work(1 + bytes / 4);
      std::memmove(to + row * to_pitch, from + row * from_pitch, bytes);
    }
    return;
  }
  flush_output();
  // A copy with pageable memory waits, whatever its name.
  tell(request::Copy{reinterpret_cast<Address>(to),
                     to_pitch,
                     reinterpret_cast<Address>(from),
                     from_pitch,
                     {bytes, rows, stream, waits || sends || receives ? 1 : 0}});
  for (std::size_t row = 0; row < rows && (sends || receives); ++row) {
    leave_unless(sends ? send_bytes(*state.device, from + row * from_pitch, bytes)
                       : receive_bytes(*state.device, to + row * to_pitch, bytes));
  }
  await_reply();
}

bool fill(Address to, std::size_t pitch, int value, std::size_t bytes, std::size_t rows, Stream stream, bool waits) {
  if (bytes == 0) return true;
  if (is_on_device(to)) ask(request::Fill{to, pitch, value, {bytes, rows, stream, waits ? 1 : 0}});
  return is_on_device(to);
}

int memory_type(Address address, std::size_t* bytes) {
  const Reply facts = is_on_device(address) ? ask(request::Describe{address}) : Reply();
  *bytes = facts[1];
  return static_cast<int>(facts[0]);
}

int succeed() { return 0; }

}  // namespace

std::vector<run::RuntimeSymbol> runtime() {
  // clang-format off
  std::vector<run::RuntimeSymbol> symbols = {
      runtime_symbol("__cudaRegisterFunction", register_kernel),
      runtime_symbol("__cudaPushCallConfiguration", push_configuration),
      runtime_symbol("__cudaPopCallConfiguration", pop_configuration),
      runtime_symbol("cudaLaunchKernel", launch_kernel<false>),
      runtime_symbol("cudaLaunchCooperativeKernel", launch_kernel<true>),
      runtime_symbol("__kgen_allow_shared", allow_shared),
      runtime_symbol("__kgen_describe_kernel", describe_kernel),
      runtime_symbol("__kgen_allocate", allocate),
      runtime_symbol("__kgen_release", release),
      runtime_symbol("__kgen_copy", copy),
      runtime_symbol("__kgen_fill", fill),
      runtime_symbol("__kgen_memory_type", memory_type),
      runtime_symbol("__kgen_step_streams", step_streams),
      runtime_symbol("__kgen_refuse_arguments", refuse_arguments),
      runtime_symbol("abort", +[] { fail(reason::kCrash, "aborts"); }),
      runtime_symbol("__assert_fail", +[](const char* test) { fail(reason::kCrash, fmt::format("fails the assertion `{}`", test)); }),
      runtime_symbol("__dso_handle", &state),
      runtime_symbol(hook::kWork, common::add_work),
      runtime_symbol(hook::kOutOfSteps, +[] { fail(reason::kTimeout, fmt::format("is still running after {} steps", state.most_steps)); }),
      runtime_symbol(hook::kUnsupported, +[](const char* name) { fail(reason::kUnsupported, fmt::format("uses `{}`, which kgen cannot run", name)); }),
      runtime_symbol(hook::kForbidden, +[](const char* name) { fail(reason::kForbiddenCall, fmt::format("calls `{}`, which is not allowed", name)); }),
  };
  // clang-format on
  for (const char* name : {"exit", "_exit", "_Exit", "quick_exit"}) symbols.push_back(runtime_symbol(name, leave));
  for (const char* name :
       {"__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd", "__cudaUnregisterFatBinary", "__cudaRegisterVar",
        "atexit", "__cxa_atexit", "__cxa_thread_atexit", "sleep", "usleep", "nanosleep", "setbuf", "setvbuf"}) {
    symbols.push_back(runtime_symbol(name, succeed));
  }
  return symbols;
}

void run_code(const Executable& executable, const Limits& limits, const run::Channel& device, int output) {
  state.executable = &executable;
  state.device = &device;
  state.most_steps = limits.steps;
  common::registers()->steps_left = static_cast<std::int64_t>(limits.steps);
  common::hide_work();
  const std::optional<std::string> message = device.receive();
  leave_unless(message.has_value());
  std::vector<EntryValue> values(message->size() / sizeof(EntryValue));
  message->copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(EntryValue));
  confine(limits, output, {fail, fault});
  executable.construct();
  executable.entry(values.data(), static_cast<int>(values.size()));
  leave(0);
}

}  // namespace kgen::cuda::host
