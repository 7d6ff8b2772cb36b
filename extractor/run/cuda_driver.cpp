#include "extractor/run/cuda_driver.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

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
  bind(set_function_attribute, "cuFuncSetAttribute");
  bind(allocate, "cuMemAlloc_v2");
  bind(release, "cuMemFree_v2");
  bind(copy_to_device, "cuMemcpyHtoD_v2");
  bind(copy_to_host, "cuMemcpyDtoH_v2");
  bind(launch, "cuLaunchKernel");
  require(*this, init(0));
  require(*this, get_device(&device, 0));
}

std::string CudaDriver::describe_device() const {
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  require(*this, get_device_name(name.data(), name.size() - 1, device));
  require(*this, get_device_attribute(&major, kComputeCapabilityMajor, device));
  require(*this, get_device_attribute(&minor, kComputeCapabilityMinor, device));
  return fmt::format("{} (sm_{}{})", name.data(), major, minor);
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
