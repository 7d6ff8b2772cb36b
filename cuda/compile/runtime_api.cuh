// CUDA's runtime, over the operations of machine/host_calls.cpp. All work is done at once and in order, so streams and
// events have nothing to wait for. A function that is missing here is `unsupported` when it is called.
#ifndef __CUDA_ARCH__
extern "C" {

int __kgen_launch(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, bool cooperative);
bool __kgen_allow_shared(const void* kernel, size_t bytes);
void __kgen_describe_kernel(const void* kernel, size_t* facts);
void* __kgen_allocate(size_t bytes, bool mapped);
bool __kgen_release(void* memory);
void __kgen_copy(void* to, const void* from, size_t bytes);
bool __kgen_fill(void* to, int value, size_t bytes);
int __kgen_memory_type(const void* memory, size_t* bytes);

inline cudaError_t __kgen_error = cudaSuccess;
inline cudaError_t __kgen_status(bool fine) { return fine ? cudaSuccess : __kgen_error = cudaErrorInvalidValue; }
inline void* __kgen_handle() { return &__kgen_error; }

#define __KGEN_DO(name, parameters, ...) \
  inline cudaError_t name parameters {   \
    __VA_ARGS__;                         \
    return cudaSuccess;                  \
  }

// Errors
inline cudaError_t cudaPeekAtLastError() { return __kgen_error; }
inline cudaError_t cudaGetLastError() {
  const cudaError_t last = __kgen_error;
  __kgen_error = cudaSuccess;
  return last;
}
inline const char* cudaGetErrorString(cudaError_t error) { return error == cudaSuccess ? "no error" : "invalid argument"; }
inline const char* cudaGetErrorName(cudaError_t error) { return error == cudaSuccess ? "cudaSuccess" : "cudaErrorInvalidValue"; }

// The device: an A100 with few multiprocessors, so that grids sized by them stay small.
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* it, int device) {
  *it = {"kgen"};
  it->major = 8;
  it->multiProcessorCount = 8;
  it->warpSize = 32;
  it->maxThreadsPerBlock = it->maxThreadsDim[0] = it->maxThreadsDim[1] = 1024;
  it->maxThreadsDim[2] = 64;
  it->maxGridSize[0] = 2147483647;
  it->maxGridSize[1] = it->maxGridSize[2] = 65535;
  it->maxThreadsPerMultiProcessor = 2048;
  it->maxBlocksPerMultiProcessor = 32;
  it->regsPerBlock = it->regsPerMultiprocessor = 65536;
  it->sharedMemPerBlock = 48 << 10;
  it->sharedMemPerBlockOptin = 163 << 10;
  it->sharedMemPerMultiprocessor = 164 << 10;
  it->reservedSharedMemPerBlock = 1 << 10;
  it->totalConstMem = 64 << 10;
  it->totalGlobalMem = 4ULL << 30;
  it->l2CacheSize = 40 << 20;
  it->memPitch = 2147483647;
  it->textureAlignment = 512;
  it->clockRate = 1410000;
  it->memoryClockRate = 1215000;
  it->memoryBusWidth = 5120;
  it->asyncEngineCount = 3;
  it->unifiedAddressing = it->managedMemory = it->concurrentManagedAccess = it->canMapHostMemory = 1;
  it->concurrentKernels = it->cooperativeLaunch = it->deviceOverlap = it->memoryPoolsSupported = 1;
  it->streamPrioritiesSupported = it->globalL1CacheSupported = it->localL1CacheSupported = 1;
  return __kgen_status(device == 0);
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaDeviceProp it;
  cudaGetDeviceProperties(&it, 0);
#define __KGEN_IS(name, member) attribute == cudaDevAttr##name ? (int)it.member:
  *value = __KGEN_IS(ComputeCapabilityMajor, major) __KGEN_IS(MultiProcessorCount, multiProcessorCount)
      __KGEN_IS(WarpSize, warpSize) __KGEN_IS(MaxThreadsPerBlock, maxThreadsPerBlock)
      __KGEN_IS(MaxBlockDimX, maxThreadsDim[0]) __KGEN_IS(MaxBlockDimY, maxThreadsDim[1])
      __KGEN_IS(MaxBlockDimZ, maxThreadsDim[2]) __KGEN_IS(MaxGridDimX, maxGridSize[0])
      __KGEN_IS(MaxGridDimY, maxGridSize[1]) __KGEN_IS(MaxGridDimZ, maxGridSize[2])
      __KGEN_IS(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)
      __KGEN_IS(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor) __KGEN_IS(MaxRegistersPerBlock, regsPerBlock)
      __KGEN_IS(MaxRegistersPerMultiprocessor, regsPerMultiprocessor)
      __KGEN_IS(MaxSharedMemoryPerBlock, sharedMemPerBlock)
      __KGEN_IS(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin)
      __KGEN_IS(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor)
      __KGEN_IS(ReservedSharedMemoryPerBlock, reservedSharedMemPerBlock) __KGEN_IS(TotalConstantMemory, totalConstMem)
      __KGEN_IS(L2CacheSize, l2CacheSize) __KGEN_IS(MaxPitch, memPitch) __KGEN_IS(TextureAlignment, textureAlignment)
      __KGEN_IS(ClockRate, clockRate) __KGEN_IS(MemoryClockRate, memoryClockRate)
      __KGEN_IS(GlobalMemoryBusWidth, memoryBusWidth) __KGEN_IS(AsyncEngineCount, asyncEngineCount)
      __KGEN_IS(UnifiedAddressing, unifiedAddressing) __KGEN_IS(ManagedMemory, managedMemory)
      __KGEN_IS(ConcurrentManagedAccess, concurrentManagedAccess) __KGEN_IS(CanMapHostMemory, canMapHostMemory)
      __KGEN_IS(ConcurrentKernels, concurrentKernels) __KGEN_IS(CooperativeLaunch, cooperativeLaunch)
      __KGEN_IS(GpuOverlap, deviceOverlap) __KGEN_IS(MemoryPoolsSupported, memoryPoolsSupported) 0;
  return __kgen_status(device == 0);
}

inline cudaError_t cudaSetDevice(int device) { return __kgen_status(device == 0); }
__KGEN_DO(cudaGetDevice, (int* device), *device = 0)
__KGEN_DO(cudaGetDeviceCount, (int* count), *count = 1)
__KGEN_DO(cudaRuntimeGetVersion, (int* version), *version = CUDART_VERSION)
__KGEN_DO(cudaDriverGetVersion, (int* version), *version = CUDART_VERSION)
__KGEN_DO(cudaMemGetInfo, (size_t* free, size_t* total), *free = *total = 4ULL << 30)
__KGEN_DO(cudaDeviceSynchronize, ())
__KGEN_DO(cudaThreadSynchronize, ())
__KGEN_DO(cudaDeviceReset, ())
__KGEN_DO(cudaSetDeviceFlags, (unsigned))
__KGEN_DO(cudaDeviceSetLimit, (cudaLimit, size_t))
__KGEN_DO(cudaDeviceSetCacheConfig, (cudaFuncCache))
__KGEN_DO(cudaDeviceSetSharedMemConfig, (cudaSharedMemConfig))

// Kernels
inline cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return __kgen_status(attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || __kgen_allow_shared(kernel, value));
}
inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* it, const void* kernel) {
  size_t facts[4];
  __kgen_describe_kernel(kernel, facts);
  *it = {};
  it->maxThreadsPerBlock = facts[0];
  it->sharedSizeBytes = facts[1];
  it->maxDynamicSharedSizeBytes = facts[2];
  it->localSizeBytes = facts[3];
  it->numRegs = 32;
  it->ptxVersion = it->binaryVersion = 80;
  return cudaSuccess;
}
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                          size_t shared, unsigned) {
  size_t facts[4];
  __kgen_describe_kernel(kernel, facts);
  if (threads <= 0) return __kgen_status(false);
  const int by_memory = (164 << 10) / (facts[1] + shared + 1024);
  *blocks = threads > facts[0] ? 0 : min(min(32, 64 / ((threads + 31) / 32)), by_memory);
  return cudaSuccess;
}
inline cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared, 0);
}
__KGEN_DO(cudaFuncSetCacheConfig, (const void*, cudaFuncCache))
__KGEN_DO(cudaFuncSetSharedMemConfig, (const void*, cudaSharedMemConfig))
__KGEN_DO(cudaLaunchCooperativeKernel, (const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t),
          __kgen_launch(kernel, grid, block, arguments, shared, true))
inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel, void** arguments) {
  bool cooperative = false;
  for (unsigned index = 0; index < launch->numAttrs; ++index) {
    cooperative |= launch->attrs[index].id == cudaLaunchAttributeCooperative && launch->attrs[index].val.cooperative;
  }
  __kgen_launch(kernel, launch->gridDim, launch->blockDim, arguments, launch->dynamicSmemBytes, cooperative);
  return cudaSuccess;
}

// Allocation
__KGEN_DO(cudaMalloc, (void** memory, size_t bytes), *memory = bytes ? __kgen_allocate(bytes, false) : nullptr)
__KGEN_DO(cudaMallocAsync, (void** memory, size_t bytes, cudaStream_t), cudaMalloc(memory, bytes))
__KGEN_DO(cudaMallocPitch, (void** memory, size_t* pitch, size_t width, size_t height),
          *pitch = (width + 511) / 512 * 512, cudaMalloc(memory, *pitch * height))
__KGEN_DO(cudaMalloc3D, (cudaPitchedPtr* it, cudaExtent size), it->xsize = size.width, it->ysize = size.height,
          cudaMallocPitch(&it->ptr, &it->pitch, size.width, size.height * size.depth))
__KGEN_DO(cudaMallocHost, (void** memory, size_t bytes), *memory = bytes ? __kgen_allocate(bytes, true) : nullptr)
__KGEN_DO(cudaHostAlloc, (void** memory, size_t bytes, unsigned), cudaMallocHost(memory, bytes))
__KGEN_DO(cudaMallocManaged, (void** memory, size_t bytes, unsigned), cudaMallocHost(memory, bytes))
__KGEN_DO(cudaHostGetDevicePointer, (void** device, void* host, unsigned), *device = host)
inline cudaError_t cudaFree(void* memory) { return __kgen_status(memory == nullptr || __kgen_release(memory)); }
inline cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return cudaFree(memory); }
__KGEN_DO(cudaMemPrefetchAsync, (const void*, size_t, int, cudaStream_t))
__KGEN_DO(cudaMemAdvise, (const void*, size_t, cudaMemoryAdvise, int))
__KGEN_DO(cudaStreamAttachMemAsync, (cudaStream_t, void*, size_t, unsigned))
inline cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* it, const void* memory) {
  size_t bytes;
  *it = {(cudaMemoryType)__kgen_memory_type(memory, &bytes)};
  if (it->type != cudaMemoryTypeUnregistered) it->devicePointer = (void*)memory;
  if (it->type != cudaMemoryTypeDevice) it->hostPointer = (void*)memory;
  return cudaSuccess;
}

// Copies. As with unified addressing, the pointers say which way one goes.
__KGEN_DO(cudaMemcpy, (void* to, const void* from, size_t bytes, cudaMemcpyKind), __kgen_copy(to, from, bytes))
__KGEN_DO(cudaMemcpyAsync, (void* to, const void* from, size_t bytes, cudaMemcpyKind, cudaStream_t), __kgen_copy(to, from, bytes))
__KGEN_DO(cudaMemcpy2D, (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind),
          if (width > to_pitch || width > from_pitch) return __kgen_status(false);
          for (size_t row = 0; row < height; ++row) __kgen_copy((char*)to + row * to_pitch, (char*)from + row * from_pitch, width))
inline cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}
inline cudaError_t cudaMemset(void* to, int value, size_t bytes) { return __kgen_status(__kgen_fill(to, value, bytes)); }
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t) { return cudaMemset(to, value, bytes); }
__KGEN_DO(cudaMemset2D, (void* to, size_t pitch, int value, size_t width, size_t height),
          for (size_t row = 0; row < height; ++row) cudaMemset((char*)to + row * pitch, value, width))
__KGEN_DO(cudaMemset2DAsync, (void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t),
          cudaMemset2D(to, pitch, value, width, height))

// Symbols. The host's name for a variable of the device has the device's address.
inline cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) { return __kgen_status(__kgen_memory_type(symbol, bytes)); }
inline cudaError_t cudaGetSymbolAddress(void** memory, const void* symbol) {
  size_t bytes;
  *memory = (void*)symbol;
  return cudaGetSymbolSize(&bytes, symbol);
}
__KGEN_DO(cudaMemcpyToSymbol, (const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind),
          void* to; if (cudaGetSymbolAddress(&to, symbol)) return __kgen_error; __kgen_copy((char*)to + offset, from, bytes))
__KGEN_DO(cudaMemcpyFromSymbol, (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind),
          void* from; if (cudaGetSymbolAddress(&from, symbol)) return __kgen_error; __kgen_copy(to, (char*)from + offset, bytes))
inline cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}
inline cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind, cudaStream_t) {
  return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}

// Streams and events. Any two events are a millisecond apart.
__KGEN_DO(cudaStreamCreate, (cudaStream_t* stream), *stream = (cudaStream_t)__kgen_handle())
__KGEN_DO(cudaStreamCreateWithFlags, (cudaStream_t* stream, unsigned), cudaStreamCreate(stream))
__KGEN_DO(cudaStreamCreateWithPriority, (cudaStream_t* stream, unsigned, int), cudaStreamCreate(stream))
__KGEN_DO(cudaDeviceGetStreamPriorityRange, (int* least, int* greatest), if (least) *least = 0; if (greatest) *greatest = -5)
__KGEN_DO(cudaStreamDestroy, (cudaStream_t))
__KGEN_DO(cudaStreamSynchronize, (cudaStream_t))
__KGEN_DO(cudaStreamQuery, (cudaStream_t))
__KGEN_DO(cudaStreamWaitEvent, (cudaStream_t, cudaEvent_t, unsigned))
__KGEN_DO(cudaStreamSetAttribute, (cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*))
__KGEN_DO(cudaStreamIsCapturing, (cudaStream_t, cudaStreamCaptureStatus* status), *status = cudaStreamCaptureStatusNone)
__KGEN_DO(cudaStreamAddCallback, (cudaStream_t stream, cudaStreamCallback_t call, void* data, unsigned), call(stream, cudaSuccess, data))
__KGEN_DO(cudaLaunchHostFunc, (cudaStream_t, cudaHostFn_t call, void* data), call(data))
__KGEN_DO(cudaEventCreate, (cudaEvent_t* event), *event = (cudaEvent_t)__kgen_handle())
__KGEN_DO(cudaEventCreateWithFlags, (cudaEvent_t* event, unsigned), cudaEventCreate(event))
__KGEN_DO(cudaEventDestroy, (cudaEvent_t))
__KGEN_DO(cudaEventRecord, (cudaEvent_t, cudaStream_t))
__KGEN_DO(cudaEventRecordWithFlags, (cudaEvent_t, cudaStream_t, unsigned))
__KGEN_DO(cudaEventSynchronize, (cudaEvent_t))
__KGEN_DO(cudaEventQuery, (cudaEvent_t))
__KGEN_DO(cudaEventElapsedTime, (float* milliseconds, cudaEvent_t, cudaEvent_t), *milliseconds = 1)
}
#endif
