#include "cuda/machine/host_calls.h"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "extractor/run/c_runtime.h"

namespace kgen::cuda {
namespace {

using run::runtime_symbol;
using run::simt::Dim3;

constexpr std::size_t kDefaultSharedBytes = 48 << 10;
constexpr std::size_t kMaxLocalBytes = 512 << 10;
constexpr std::uint64_t kMaxThreads = std::uint64_t{1} << 32;
constexpr std::int64_t kStepsPerLaunch = 2048;
constexpr std::size_t kBytesPerStep = 256;

struct Registered {
  const Kernel* kernel = nullptr;
  std::size_t allowed_shared_bytes = 0;  // Dynamic.
};

struct Configuration {
  Dim3 grid;
  Dim3 block;
  std::size_t shared_bytes;
  void* stream;
};

std::map<const void*, Registered> kernels;  // By the address of the host's stub.
std::vector<Configuration> configurations;

Device& device() { return Device::current(); }

void take_steps(std::int64_t steps) {
  registers.host_steps_left -= steps;
  if (registers.host_steps_left < 0) device().run_out_of_steps();
}

int register_kernel(void*, const void* stub, const char* name) {
  const auto found = device().executable().kernels.find(name);
  if (found == device().executable().kernels.end()) return 0;
  const Kernel& kernel = found->second;
  kernels[stub] = {&kernel, kDefaultSharedBytes - std::min(kDefaultSharedBytes, kernel.shared_bytes)};
  return 0;
}

Registered& registered(const void* stub) {
  const auto found = kernels.find(stub);
  if (found == kernels.end()) device().fail(reason::kInvalidLaunch, "uses a kernel that has no device code");
  return found->second;
}

int push_configuration(Dim3 grid, Dim3 block, std::size_t shared_bytes, void* stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

int pop_configuration(Dim3* grid, Dim3* block, std::size_t* shared_bytes, void** stream) {
  if (configurations.empty()) device().fail(reason::kInvalidLaunch, "calls a kernel without <<<blocks, threads>>>");
  const Configuration last = configurations.back();
  configurations.pop_back();
  std::tie(*grid, *block, *shared_bytes, *stream) = std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  return 0;
}

// The limits of compute capability 8.0.
void check(const Launch& launch, const Registered& entry) {
  const auto require = [](bool holds, const auto&... problem) {
    if (!holds) device().fail(reason::kInvalidLaunch, "launches " + (std::string() + ... + fmt::format("{}", problem)));
  };
  const auto text = [](Dim3 size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); };
  const auto& [kernel, grid, block, shared_bytes, cooperative] = launch;
  const std::uint32_t most = std::min(run::kMaxBlockSize, kernel->max_threads);
  require(grid.x > 0 && grid.y > 0 && grid.z > 0 && grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535,
          "a grid of ", text(grid), " blocks, where each side must be from 1 to 2147483647 x 65535 x 65535");
  require(block.x <= most && block.y <= most && block.z <= 64 && block.count() > 0 && block.count() <= most,
          "blocks of ", text(block), " threads, where the kernel allows 1 to ", most, " in all, and 64 along z");
  require(kernel->shared_bytes <= kDefaultSharedBytes, "a kernel with ", kernel->shared_bytes,
          " bytes of static shared memory, where ", kDefaultSharedBytes, " are allowed");
  require(shared_bytes <= entry.allowed_shared_bytes, "blocks with ", shared_bytes,
          " bytes of dynamic shared memory, where the kernel's attribute allows ", entry.allowed_shared_bytes);
  require(kernel->local_bytes <= kMaxLocalBytes, "a kernel with ", kernel->local_bytes, " bytes of local memory");
  if (grid.count() >= kMaxThreads / block.count())
    device().fail(reason::kTimeout, "launches over four billion threads");
}

int launch_kernel(const void* stub, Dim3 grid, Dim3 block, void** arguments, std::size_t shared_bytes,
                  bool cooperative) {
  const Registered& entry = registered(stub);
  const Launch launch{entry.kernel, grid, block, shared_bytes, cooperative};
  check(launch, entry);
  take_steps(kStepsPerLaunch);
  std::vector<std::byte> parameters;
  for (const Parameter& parameter : entry.kernel->parameters) {
    parameters.resize(parameter.offset + parameter.bytes);
    std::memcpy(&parameters[parameter.offset], *arguments++, parameter.bytes);
  }
  device().launch(launch, parameters.data());
  return 0;
}

bool allow_shared(const void* stub, std::size_t bytes) {
  Registered& entry = registered(stub);
  if (bytes > Device::kMaxSharedBytes || bytes + entry.kernel->shared_bytes > Device::kMaxSharedBytes) return false;
  entry.allowed_shared_bytes = bytes;
  return true;
}

void describe_kernel(const void* stub, std::size_t* facts) {
  const auto& [kernel, allowed] = registered(stub);
  std::ranges::copy(std::array<std::size_t, 4>{kernel->max_threads, kernel->shared_bytes, allowed, kernel->local_bytes},
                    facts);
}

void copy(Address to, Address from, std::size_t bytes) {
  if (bytes == 0) return;
  const std::byte* source = device().host_view(from, bytes, Access::Read);
  std::memmove(device().host_view(to, bytes, Access::Write), source, bytes);
  take_steps(static_cast<std::int64_t>(bytes / kBytesPerStep));
}

bool fill(Address to, int value, std::size_t bytes) {
  if (bytes == 0) return true;
  if (to < Memory::kFirstWindow && device().memory().find(to) == nullptr) return false;
  std::memset(device().host_view(to, bytes, Access::Write), value, bytes);
  take_steps(static_cast<std::int64_t>(bytes / kBytesPerStep));
  return true;
}

// As cudaMemoryType has it.
int memory_type(Address address, std::size_t* bytes) {
  const Region* region = device().memory().find(address);
  if (region == nullptr || address - region->start >= region->size) return 0;
  *bytes = region->size;
  return region->space == Space::Mapped ? 3 : 2;
}

[[noreturn]] void leave(int status) {
  if (status != 0) device().fail(reason::kCrash, fmt::format("exits with status {}", status));
  device().end(reason::kOk, "");
}

void refuse_arguments(int position, int wanted) {
  device().end(reason::kCompileError,
               position == 0 ? fmt::format("line {}: the entry takes {} arguments", registers.host_line, wanted)
                             : fmt::format("line {}: argument {} of the entry must be {}", registers.host_line,
                                           position, wanted != 0 ? "an array" : "a number"));
}

int succeed() { return 0; }

}  // namespace

std::vector<run::RuntimeSymbol> host_calls() {
  // clang-format off
  std::vector<run::RuntimeSymbol> symbols = {
      runtime_symbol("__cudaRegisterFunction", register_kernel),
      runtime_symbol("__cudaPushCallConfiguration", push_configuration),
      runtime_symbol("__cudaPopCallConfiguration", pop_configuration),
      runtime_symbol("cudaLaunchKernel", +[](const void* stub, Dim3 grid, Dim3 block, void** arguments, std::size_t bytes) {
        return launch_kernel(stub, grid, block, arguments, bytes, false);
      }),
      runtime_symbol("__kgen_launch", launch_kernel),
      runtime_symbol("__kgen_allow_shared", allow_shared),
      runtime_symbol("__kgen_describe_kernel", describe_kernel),
      runtime_symbol("__kgen_allocate", +[](std::size_t bytes, bool mapped) {
        return device().allocate(bytes, mapped ? Space::Mapped : Space::Global).start;
      }),
      runtime_symbol("__kgen_release", +[](Address address) { return device().release(address); }),
      runtime_symbol("__kgen_copy", copy),
      runtime_symbol("__kgen_fill", fill),
      runtime_symbol("__kgen_memory_type", memory_type),
      runtime_symbol("__kgen_refuse_arguments", refuse_arguments),
      runtime_symbol("abort", +[] { device().fail(reason::kCrash, "aborts"); }),
      runtime_symbol("__assert_fail", +[](const char* test) {
        device().fail(reason::kCrash, fmt::format("fails the assertion `{}`", test));
      }),
      runtime_symbol("__dso_handle", &kernels),
  };
  // clang-format on
  for (const char* name : {"exit", "_exit", "_Exit", "quick_exit"}) symbols.push_back(runtime_symbol(name, leave));
  for (const char* name : {"__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd", "__cudaUnregisterFatBinary",
                           "__cudaRegisterVar", "atexit", "__cxa_atexit", "__cxa_thread_atexit"}) {
    symbols.push_back(runtime_symbol(name, succeed));
  }
  return symbols;
}

void run_host_code(Device& device, std::span<const EntryValue> values) {
  device.executable().construct();
  device.executable().entry(values.data(), static_cast<int>(values.size()));
  leave(0);
}

}  // namespace kgen::cuda
