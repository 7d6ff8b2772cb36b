// The few calls of the CUDA driver API that kgen makes, declared here so that building needs no CUDA toolkit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace kgen::run {

// Loads libcuda and picks the first visible GPU, or throws Error. Handles are opaque pointers.
struct CudaDriver {
  using Status = int;
  using Address = std::uint64_t;

  CudaDriver();
  std::string describe_device() const;
  void open_context() const;
  std::string explain(Status status) const;

  // Whether the GPU is of an architecture that the PTX's .target allows. True if it names none.
  bool suits(std::string_view ptx) const;

  int device = 0;
  int capability = 0;  // 90 for sm_90.
  Status (*init)(unsigned flags);
  Status (*get_error_name)(Status status, const char** name);
  Status (*get_device)(int* device, int ordinal);
  Status (*get_device_name)(char* name, int capacity, int device);
  Status (*get_device_attribute)(int* value, int attribute, int device);
  Status (*retain_context)(void** context, int device);
  Status (*set_context)(void* context);
  Status (*synchronize)();
  Status (*load_module)(void** module, const void* image, unsigned count, int* options, void** values);
  Status (*unload_module)(void* module);
  Status (*get_function)(void** function, void* module, const char* name);
  Status (*get_function_attribute)(int* value, int attribute, void* function);
  Status (*set_function_attribute)(void* function, int attribute, int value);
  Status (*allocate)(Address* address, std::size_t bytes);
  Status (*release)(Address address);
  Status (*copy_to_device)(Address destination, const void* source, std::size_t bytes);
  Status (*copy_to_host)(void* destination, Address source, std::size_t bytes);
  Status (*launch)(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                   unsigned block_y, unsigned block_z, unsigned shared_bytes, void* stream, void** parameters,
                   void** extra);
};

}  // namespace kgen::run
