// A stand-in for libcuda.so.1, with one GPU of sm_89. It refuses the calls that the driver API's docs rule out.
//
// It reads only the head of PTX. A kernel without parameters does nothing. Any other must take
// (x: wp.array[float], f: Affine, y: wp.array[float]), and adds x[i] * f.scale + f.offset to y[i].
//
// Orders such as "// faults" make it misbehave. They are read from the PTX, and from the file that CUDA_MOCK_ORDERS
// names, whose orders hold for all code:
//   // faults, // overruns, // hangs, // needs 60000 shared bytes
//   // cuMemAlloc_v2 gives 2          any call, and any status
//   // cuMemAlloc_v2 gives 2 after 5  once a process has made that call so many times
//   // cuMemAlloc_v2 gives 2 once     and the file is removed
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

enum Status : std::uint16_t {
  kOk = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kUnavailable = 46,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidContext = 201,
  kInvalidPtx = 218,
  kUnsupportedPtxVersion = 222,
  kInvalidHandle = 400,
  kNotFound = 500,
  kIllegalAddress = 700,
  kOutOfResources = 701,
};

constexpr int kCapability = 89;
constexpr int kNewestPtx = 8;
constexpr int kMostThreads = 1024;
constexpr int kMostSharedBytes = 99 << 10;
constexpr std::uint64_t kAlignment = 256;

struct Array {
  std::uint64_t data, grad;
  std::array<int, 4> shape, strides;
  std::uint16_t ndim, flags;
};
struct Bounds {
  int shape;
  std::size_t size, coord_mult;
};
struct Affine {
  std::int8_t offset;
  double scale;
};

// It is also the handle of its one kernel.
struct Module {
  std::string ptx;
  int allowed_shared_bytes = 48 << 10;
};

struct Allocation {
  std::size_t size;
  std::vector<char> bytes;  // Made on first use.
};

bool initialized = false;
bool retained = false;
thread_local bool has_context = false;
int pending = kOk;  // A launch returns before its kernel runs.
int sticky = kOk;   // A kernel's fault is for good.
bool hanging = false;
std::map<void*, Module> modules;
std::map<std::uint64_t, Allocation> allocations;
std::uint64_t next_address = std::uint64_t{1} << 60;  // No host address, so that mixing them up crashes.
std::map<std::string, int> calls;

const char* orders_file() { return std::getenv("CUDA_MOCK_ORDERS"); }

// The rest of the line after `start`, with a space before it. Empty if there is none.
std::string line_after(const std::string& text, const std::string& start) {
  const std::size_t at = text.find(start);
  return at == std::string::npos ? "" : " " + text.substr(at + start.size(), text.find('\n', at) - at - start.size());
}

int number_in(const std::string& text) { return static_cast<int>(std::strtol(text.c_str(), nullptr, 10)); }

std::string order(const std::string& start) {
  std::ostringstream orders;
  for (const auto& [handle, module] : modules) orders << module.ptx << '\n';
  if (orders_file() != nullptr) orders << std::ifstream(orders_file()).rdbuf();
  return line_after(orders.str(), "// " + start);
}

int ordered_status(const std::string& call) {
  const std::string rest = order(call + " gives ");
  if (calls[call]++ < number_in(line_after(rest, "after"))) return kOk;
  if (rest.ends_with("once")) std::remove(orders_file());
  return number_in(rest);
}

int without_context(const char* call) { return initialized ? ordered_status(call) : kNotInitialized; }

int in_context(const char* call) {
  if (const int status = without_context(call)) return status;
  return has_context ? sticky : kInvalidContext;
}

// Null unless all of the range is in one allocation.
char* on_host(std::uint64_t address, std::size_t bytes) {
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin()) return nullptr;
  auto& [start, allocation] = *--found;
  if (address - start + bytes > allocation.size) return nullptr;
  allocation.bytes.resize(allocation.size, '\xcd');
  return &allocation.bytes[address - start];
}

float* element(const Array& array, std::size_t index) {
  return reinterpret_cast<float*>(on_host(array.data + index * array.strides[0], sizeof(float)));
}

int most_threads(const Module& module) {
  const int bound = number_in(line_after(module.ptx, ".maxntid"));
  return bound > 0 ? bound : kMostThreads;
}

// Of those declared as ".param .align 8 .b8 NAME[SIZE]".
std::vector<int> parameter_sizes(const Module& module) {
  const std::size_t start = module.ptx.find(".entry");
  std::istringstream declarations(module.ptx.substr(start, module.ptx.find(')', start) - start));
  std::vector<int> sizes;
  for (std::string text; std::getline(declarations, text, ',');) {
    if (text.find(".param") != std::string::npos) sizes.push_back(number_in(line_after(text, "[")));
  }
  return sizes;
}

int run_affine(std::size_t threads, void** parameters) {
  const auto& bounds = *static_cast<const Bounds*>(parameters[0]);
  const auto& x = *static_cast<const Array*>(parameters[1]);
  const auto& f = *static_cast<const Affine*>(parameters[2]);
  const auto& y = *static_cast<const Array*>(parameters[3]);
  for (std::size_t thread = 0; thread < std::min(threads, bounds.size); ++thread) {
    const float* from = element(x, thread / bounds.coord_mult);
    float* to = element(y, thread / bounds.coord_mult);
    if (from == nullptr || to == nullptr) return kIllegalAddress;
    *to += static_cast<float>(*from * f.scale + f.offset);
  }
  if (order("overruns").empty()) return kOk;
  float* past = element(y, y.shape[0]);
  if (past == nullptr) return kIllegalAddress;
  *past = 1;
  return kOk;
}

int finish_launches() {
  if (hanging) pause();
  return sticky = pending;
}

}  // namespace

extern "C" {

int cuInit(unsigned flags) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (flags != 0) return kInvalidValue;
  if (visible != nullptr && *visible == '\0') return kNoDevice;
  initialized = true;
  return ordered_status(__func__);
}

int cuGetErrorName(int status, const char** name) {
  static const std::map<int, const char*> names = {{kInvalidValue, "CUDA_ERROR_INVALID_VALUE"},
                                                   {kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                   {kUnavailable, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
                                                   {kNoDevice, "CUDA_ERROR_NO_DEVICE"},
                                                   {kIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"}};
  *name = names.contains(status) ? names.at(status) : nullptr;
  return *name == nullptr ? kInvalidValue : kOk;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return ordinal == 0 ? without_context(__func__) : kInvalidDevice;
}

int cuDeviceGetName(char* name, int capacity, int device) {
  std::snprintf(name, capacity, "Mock GPU");
  return device == 0 ? without_context(__func__) : kInvalidDevice;
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  if (attribute != 75 && attribute != 76) return kInvalidValue;
  *value = attribute == 75 ? kCapability / 10 : kCapability % 10;
  return device == 0 ? without_context(__func__) : kInvalidDevice;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  if (const int status = device == 0 ? without_context(__func__) : kInvalidDevice) return status;
  retained = true;
  *context = &retained;
  return kOk;
}

int cuCtxSetCurrent(void* context) {
  if (context != nullptr && (context != &retained || !retained)) return kInvalidContext;
  has_context = context != nullptr;
  return without_context(__func__);
}

int cuCtxSynchronize() {
  if (const int status = in_context(__func__)) return status;
  return finish_launches();
}

int cuModuleLoadDataEx(void** handle, const char* image, unsigned count, const int* options, void** values) {
  char* log = nullptr;
  std::size_t log_bytes = 0;
  for (unsigned index = 0; index < count; ++index) {
    if (options[index] != 5 && options[index] != 6) return kInvalidValue;
    if (options[index] == 5) log = static_cast<char*>(values[index]);
    if (options[index] == 6) log_bytes = reinterpret_cast<std::size_t>(values[index]);
  }
  *handle = reinterpret_cast<void*>(next_address += kAlignment);  // NOLINT(performance-no-int-to-ptr)
  const std::string& ptx = (modules[*handle] = {image}).ptx;
  const std::string target = line_after(ptx, ".target sm_");
  int status = in_context(__func__);
  if (status == kOk && number_in(line_after(ptx, ".version")) > kNewestPtx) status = kUnsupportedPtxVersion;
  const bool suits = target.ends_with('a') ? number_in(target) == kCapability : number_in(target) <= kCapability;
  if (status == kOk && (target.empty() || !suits || line_after(ptx, ".entry").empty())) {
    status = kInvalidPtx;
    std::snprintf(log, log_bytes, "%s", suits ? "syntax error" : "the target is too high");
  }
  if (status != kOk) modules.erase(*handle);
  return status;
}

int cuModuleUnload(void* module) {
  if (const int status = in_context(__func__)) return status;
  return modules.erase(module) == 1 ? kOk : kInvalidValue;
}

int cuModuleGetFunction(void** function, void* module, const char* name) {
  if (const int status = modules.contains(module) ? in_context(__func__) : kInvalidValue) return status;
  *function = module;
  return line_after(modules[module].ptx, std::string(".entry ") + name + "(").empty() ? kNotFound : kOk;
}

int cuFuncGetAttribute(int* value, int attribute, void* function) {
  if (const int status = modules.contains(function) ? in_context(__func__) : kInvalidHandle) return status;
  *value = most_threads(modules[function]);
  return attribute == 0 ? kOk : kInvalidValue;
}

int cuFuncSetAttribute(void* function, int attribute, int value) {
  if (const int status = modules.contains(function) ? in_context(__func__) : kInvalidHandle) return status;
  if (attribute != 8 || value < 0 || value > kMostSharedBytes) return kInvalidValue;
  modules[function].allowed_shared_bytes = value;
  return kOk;
}

int cuMemAlloc_v2(std::uint64_t* address, std::size_t bytes) {
  if (const int status = bytes > 0 ? in_context(__func__) : kInvalidValue) return status;
  *address = next_address += kAlignment;
  allocations[*address] = {bytes};
  next_address += (bytes / kAlignment + 1) * kAlignment;
  return kOk;
}

int cuMemFree_v2(std::uint64_t address) {
  if (const int status = in_context(__func__)) return status;
  return allocations.erase(address) == 1 ? kOk : kInvalidValue;
}

int cuMemcpyHtoD_v2(std::uint64_t destination, const void* source, std::size_t bytes) {
  if (const int status = on_host(destination, bytes) != nullptr ? in_context(__func__) : kInvalidValue) return status;
  std::memcpy(on_host(destination, bytes), source, bytes);
  return finish_launches();
}

int cuMemcpyDtoH_v2(void* destination, std::uint64_t source, std::size_t bytes) {
  if (const int status = on_host(source, bytes) != nullptr ? in_context(__func__) : kInvalidValue) return status;
  std::memcpy(destination, on_host(source, bytes), bytes);
  return finish_launches();
}

int cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void* stream, void** parameters,
                   void** extra) {
  if (!modules.contains(function) || stream != nullptr) return kInvalidHandle;
  if (const int status = in_context(__func__)) return status;
  const Module& module = modules[function];
  const std::size_t block = std::size_t{block_x} * block_y * block_z;
  if (grid_x * grid_y * grid_z == 0 || block == 0 || block > static_cast<std::size_t>(most_threads(module)) ||
      shared_bytes > static_cast<unsigned>(module.allowed_shared_bytes) || extra != nullptr) {
    return kInvalidValue;
  }
  const std::vector<int> sizes = parameter_sizes(module);
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    if (parameters == nullptr || parameters[index] == nullptr) return kInvalidValue;
  }
  hanging = !order("hangs").empty();
  if (sizes.empty() || pending != kOk) return kOk;
  if (sizes != std::vector<int>{sizeof(Bounds), sizeof(Array), sizeof(Affine), sizeof(Array)}) return kOutOfResources;
  const bool lacks_shared = shared_bytes < static_cast<unsigned>(number_in(order("needs")));
  pending = lacks_shared || !order("faults").empty() ? kIllegalAddress
                                                     : run_affine(std::size_t{grid_x} * block_x, parameters);
  return kOk;
}
}
