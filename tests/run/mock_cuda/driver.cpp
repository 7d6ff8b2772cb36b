// A stand-in for libcuda.so.1. It checks how it is called, and plays a few kernels on the host by the name in the PTX.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

enum Status {
  kOk = 0,
  kInvalidValue = 1,
  kNoDevice = 100,
  kNoContext = 201,
  kBadPtx = 218,
  kNotFound = 500,
  kIllegalAddress = 700
};

// Device addresses differ from the host's, so that mixing them up crashes.
constexpr std::uint64_t kDeviceTag = std::uint64_t{1} << 60;

struct Array {
  std::uint64_t data, grad;
  int shape[4], strides[4];
  std::uint16_t ndim, flags;
};
struct Bounds {
  int shape[1];
  std::size_t size, coord_mult;
};
struct Affine {
  std::int8_t offset;
  double scale;
};

bool has_context = false;
bool poisoned = false;  // As in the real driver, a fault is for good.
unsigned allowed_shared_bytes = 48 << 10;
std::string ptx;

char* on_host(std::uint64_t address) { return reinterpret_cast<char*>(address ^ kDeviceTag); }  // NOLINT
float& at(const Array& array, std::int64_t index) {
  return *reinterpret_cast<float*>(on_host(array.data) + index * array.strides[0]);
}
bool plays(std::string_view name) { return ptx.find(name) != std::string::npos; }
int state() { return poisoned ? kIllegalAddress : has_context ? kOk : kNoContext; }

}  // namespace

extern "C" {

int cuInit(unsigned) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible != nullptr && *visible == '\0' ? kNoDevice : kOk;
}
int cuGetErrorName(int status, const char** name) {
  *name = status == kNoDevice         ? "CUDA_ERROR_NO_DEVICE"
          : status == kIllegalAddress ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                      : nullptr;
  return *name == nullptr ? kInvalidValue : kOk;
}
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal; }
int cuDeviceGetName(char* name, int capacity, int) {
  std::strncpy(name, "Mock GPU", capacity);
  return kOk;
}
int cuDeviceGetAttribute(int* value, int attribute, int) {
  *value = attribute == 75 ? 8 : 9;
  return attribute == 75 || attribute == 76 ? kOk : kInvalidValue;
}
int cuDevicePrimaryCtxRetain(void** context, int) {
  *context = &has_context;
  return kOk;
}
int cuCtxSetCurrent(void* context) {
  has_context = context == &has_context;
  return kOk;
}
int cuCtxSynchronize() {
  if (plays("// hangs")) pause();
  return state();
}
int cuModuleLoadDataEx(void** module, const char* image, unsigned count, const int* options, void** values) {
  ptx = image;
  *module = &ptx;
  if (plays(".entry")) return state();
  if (count == 2 && options[0] == 5 && options[1] == 6) std::strncpy(static_cast<char*>(values[0]), "syntax error", 13);
  return kBadPtx;
}
int cuModuleUnload(void*) { return state(); }
int cuModuleGetFunction(void** function, void* module, const char* name) {
  *function = module;
  return plays(std::string(".entry ") + name + "(") ? state() : kNotFound;
}
int cuFuncSetAttribute(void*, int attribute, int value) {
  if (attribute == 8) allowed_shared_bytes = value;
  return state();
}
int cuMemAlloc_v2(std::uint64_t* address, std::size_t bytes) {
  *address = reinterpret_cast<std::uint64_t>(std::malloc(bytes)) ^ kDeviceTag;
  return state();
}
int cuMemFree_v2(std::uint64_t address) {
  std::free(on_host(address));
  return state();
}
int cuMemcpyHtoD_v2(std::uint64_t destination, const void* source, std::size_t bytes) {
  std::memcpy(on_host(destination), source, bytes);
  return state();
}
int cuMemcpyDtoH_v2(void* destination, std::uint64_t source, std::size_t bytes) {
  std::memcpy(destination, on_host(source), bytes);
  return state();
}

// Every kernel takes (x: wp.array[float], f: Affine, y: wp.array[float]) and adds x[i] * f.scale + f.offset to y[i].
int cuLaunchKernel(void*, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                   unsigned block_z, unsigned shared_bytes, void*, void** parameters, void**) {
  if (grid_x == 0 || grid_y * grid_z * block_y * block_z != 1 || shared_bytes > allowed_shared_bytes)
    return kInvalidValue;
  const auto& bounds = *static_cast<const Bounds*>(parameters[0]);
  const auto& x = *static_cast<const Array*>(parameters[1]);
  const auto& f = *static_cast<const Affine*>(parameters[2]);
  const auto& y = *static_cast<const Array*>(parameters[3]);
  poisoned = plays("// faults") || (plays("// needs 60000 shared bytes") && shared_bytes < 60000);
  for (std::size_t thread = 0; thread < std::size_t{grid_x} * block_x && thread < bounds.size; ++thread) {
    const auto index = static_cast<std::int64_t>(thread / bounds.coord_mult);
    at(y, index) += static_cast<float>(at(x, index) * f.scale + f.offset);
  }
  if (plays("// overruns")) at(y, y.shape[0]) = 1;
  return kOk;
}
}
