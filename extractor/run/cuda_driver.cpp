#include "extractor/run/cuda_driver.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <charconv>

#include "support/error.h"

namespace kgen::run {
namespace {

constexpr int kComputeCapabilityMajor = 75;
constexpr int kComputeCapabilityMinor = 76;

void require(const CudaDriver& driver, CudaDriver::Status status) {
  if (status != 0) throw Error("no usable NVIDIA GPU: the CUDA driver reports " + driver.explain(status));
}

}  // namespace

CudaDriver::CudaDriver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Error(fmt::format("no usable NVIDIA GPU: no CUDA driver was found ({})", dlerror()));
  const auto bind = [&]<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    if (function == nullptr) throw Error(fmt::format("no usable NVIDIA GPU: the CUDA driver lacks {}", name));
  };
  bind(init, "cuInit");
  bind(get_error_name, "cuGetErrorName");
  bind(get_device, "cuDeviceGet");
  bind(get_device_name, "cuDeviceGetName");
  bind(get_device_attribute, "cuDeviceGetAttribute");
  bind(retain_context, "cuDevicePrimaryCtxRetain");
  bind(set_context, "cuCtxSetCurrent");
  bind(synchronize, "cuCtxSynchronize");
  bind(load_module, "cuModuleLoadDataEx");
  bind(unload_module, "cuModuleUnload");
  bind(get_function, "cuModuleGetFunction");
  bind(get_function_attribute, "cuFuncGetAttribute");
  bind(set_function_attribute, "cuFuncSetAttribute");
  bind(allocate, "cuMemAlloc_v2");
  bind(release, "cuMemFree_v2");
  bind(copy_to_device, "cuMemcpyHtoD_v2");
  bind(copy_to_host, "cuMemcpyDtoH_v2");
  bind(launch, "cuLaunchKernel");
  require(*this, init(0));
  require(*this, get_device(&device, 0));
  int major = 0;
  int minor = 0;
  require(*this, get_device_attribute(&major, kComputeCapabilityMajor, device));
  require(*this, get_device_attribute(&minor, kComputeCapabilityMinor, device));
  capability = major * 10 + minor;
}

std::string CudaDriver::describe_device() const {
  std::array<char, 256> name{};
  require(*this, get_device_name(name.data(), name.size() - 1, device));
  return fmt::format("{} (sm_{})", name.data(), capability);
}

// sm_90a is for that architecture alone, sm_100f for later ones of its family too, and sm_80 for all later ones.
bool CudaDriver::suits(std::string_view ptx) const {
  constexpr std::string_view kDirective = "\n.target sm_";
  const std::size_t start = ptx.find(kDirective);
  if (start == std::string_view::npos) return true;
  ptx.remove_prefix(start + kDirective.size());
  int target = 0;
  ptx.remove_prefix(std::from_chars(ptx.data(), ptx.data() + ptx.size(), target).ptr - ptx.data());
  if (ptx.starts_with('a')) return capability == target;
  return capability >= target && (!ptx.starts_with('f') || capability / 10 == target / 10);
}

void CudaDriver::open_context() const {
  void* context = nullptr;
  require(*this, retain_context(&context, device));
  require(*this, set_context(context));
}

std::string CudaDriver::explain(Status status) const {
  const char* name = nullptr;
  return get_error_name(status, &name) == 0 && name != nullptr ? name : fmt::format("error {}", status);
}

}  // namespace kgen::run
