// CUDA's runtime, over the operations of host/runtime.cpp. All work is done at once and in order, so streams and events
// only tell the checks what a GPU would wait for. A function that is missing here is `unsupported` when it is called.
extern "C" inline cudaError_t cudaProfilerStart() { return cudaSuccess; }
extern "C" inline cudaError_t cudaProfilerStop() { return cudaSuccess; }

#ifndef __CUDA_ARCH__
extern "C" {

bool __kgen_allow_shared(const void* kernel, size_t bytes);
void __kgen_describe_kernel(const void* kernel, size_t* facts);
void* __kgen_allocate(size_t bytes, bool mapped);
bool __kgen_release(void* memory);
void __kgen_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t bytes, size_t rows, cudaStream_t, bool waits);
bool __kgen_fill(void* to, size_t pitch, int value, size_t bytes, size_t rows, cudaStream_t, bool waits);
enum __kgen_step { __kgen_create, __kgen_enqueue, __kgen_record, __kgen_follow, __kgen_await_event, __kgen_await_stream, __kgen_await_all };
void __kgen_step_streams(__kgen_step, cudaStream_t = 0, cudaEvent_t = 0);
int __kgen_memory_type(const void* memory, size_t* bytes);

inline cudaError_t __kgen_error = cudaSuccess;
inline cudaError_t __kgen_status(bool fine) { return fine ? cudaSuccess : __kgen_error = cudaErrorInvalidValue; }
inline size_t __kgen_handles = 2;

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
__KGEN_DO(cudaDeviceSynchronize, (), __kgen_step_streams(__kgen_await_all))
__KGEN_DO(cudaThreadSynchronize, (), cudaDeviceSynchronize())
__KGEN_DO(cudaDeviceReset, (), cudaDeviceSynchronize())
__KGEN_DO(cudaSetDeviceFlags, (unsigned))
__KGEN_DO(cudaDeviceGetLimit, (size_t* value, cudaLimit limit), *value = limit == cudaLimitStackSize ? 1 << 10 : 8 << 20)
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
inline cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* kernel, void** arguments) {
  bool cooperative = false;
  for (unsigned index = 0; index < launch->numAttrs; ++index) {
    cooperative |= launch->attrs[index].id == cudaLaunchAttributeCooperative && launch->attrs[index].val.cooperative;
  }
  using Launch = cudaError_t (*)(const void*, dim3, dim3, void**, size_t, cudaStream_t);
  return (cooperative ? (Launch)cudaLaunchCooperativeKernel : (Launch)cudaLaunchKernel)(
      kernel, launch->gridDim, launch->blockDim, arguments, launch->dynamicSmemBytes, launch->stream);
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
__KGEN_DO(cudaHostRegister, (void*, size_t, unsigned))
__KGEN_DO(cudaHostUnregister, (void*))
void __kgen_refuse_registered() __asm__("cudaHostGetDevicePointer of registered memory");
__KGEN_DO(cudaHostGetDevicePointer, (void** device, void* host, unsigned), size_t bytes;
          if (!__kgen_memory_type(*device = host, &bytes)) __kgen_refuse_registered())
__KGEN_DO(cudaDeviceGetDefaultMemPool, (cudaMemPool_t* pool, int), *pool = (cudaMemPool_t)++__kgen_handles)
__KGEN_DO(cudaMemPoolSetAttribute, (cudaMemPool_t, cudaMemPoolAttr, void*))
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
inline cudaError_t __kgen_copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                    size_t height, cudaStream_t stream, bool waits) {
  if (width > to_pitch || width > from_pitch) return __kgen_status(false);
  __kgen_copy(to, to_pitch, from, from_pitch, width, height, stream, waits);
  return cudaSuccess;
}
inline cudaError_t __kgen_copy_layers(const cudaMemcpy3DParms* it, cudaStream_t stream, bool waits) {
  const auto layer = [](const cudaPitchedPtr& memory, cudaPos start, size_t z) {
    return (char*)memory.ptr + ((start.z + z) * memory.ysize + start.y) * memory.pitch + start.x;
  };
  for (size_t z = 0; z < it->extent.depth; ++z) {
    if (__kgen_copy_rows(layer(it->dstPtr, it->dstPos, z), it->dstPtr.pitch, layer(it->srcPtr, it->srcPos, z),
                         it->srcPtr.pitch, it->extent.width, it->extent.height, stream, waits)) return __kgen_error;
  }
  return cudaSuccess;
}
#define __KGEN_TRANSFER(name, call, ...)                                                             \
  inline cudaError_t name(__VA_ARGS__) { cudaStream_t stream = 0; bool waits = true; return call; } \
  inline cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream) { bool waits = false; return call; }
__KGEN_TRANSFER(cudaMemcpy, (__kgen_copy(to, 0, from, 0, bytes, 1, stream, waits), cudaSuccess),
                void* to, const void* from, size_t bytes, cudaMemcpyKind)
__KGEN_TRANSFER(cudaMemcpy2D, __kgen_copy_rows(to, to_pitch, from, from_pitch, width, height, stream, waits),
                void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind)
__KGEN_TRANSFER(cudaMemcpy3D, __kgen_copy_layers(it, stream, waits), const cudaMemcpy3DParms* it)
__KGEN_TRANSFER(cudaMemset, __kgen_status(__kgen_fill(to, 0, value, bytes, 1, stream, waits)), void* to, int value, size_t bytes)
__KGEN_TRANSFER(cudaMemset2D, __kgen_status(__kgen_fill(to, pitch, value, width, height, stream, waits)),
                void* to, size_t pitch, int value, size_t width, size_t height)

// Symbols. The host's name for a variable of the device has the device's address.
inline cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) { return __kgen_status(__kgen_memory_type(symbol, bytes)); }
inline cudaError_t cudaGetSymbolAddress(void** memory, const void* symbol) {
  size_t bytes;
  *memory = (void*)symbol;
  return cudaGetSymbolSize(&bytes, symbol);
}
inline cudaError_t __kgen_copy_symbol(const void* symbol, void* to, const void* from, size_t bytes, cudaStream_t stream, bool waits) {
  size_t size;
  return cudaGetSymbolSize(&size, symbol) ? __kgen_error : __kgen_copy_rows(to, bytes, from, bytes, bytes, 1, stream, waits);
}
__KGEN_TRANSFER(cudaMemcpyToSymbol, __kgen_copy_symbol(symbol, (char*)symbol + offset, from, bytes, stream, waits),
                const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind)
__KGEN_TRANSFER(cudaMemcpyFromSymbol, __kgen_copy_symbol(symbol, to, (char*)symbol + offset, bytes, stream, waits),
                void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind)

// Streams and events. Any two events are a millisecond apart.
__KGEN_DO(cudaStreamCreateWithFlags, (cudaStream_t* stream, unsigned flags),
          __kgen_step_streams(__kgen_create, *stream = (cudaStream_t)(2 * ++__kgen_handles + (flags & cudaStreamNonBlocking))))
__KGEN_DO(cudaStreamCreate, (cudaStream_t* stream), cudaStreamCreateWithFlags(stream, 0))
__KGEN_DO(cudaStreamCreateWithPriority, (cudaStream_t* stream, unsigned flags, int), cudaStreamCreateWithFlags(stream, flags))
__KGEN_DO(cudaDeviceGetStreamPriorityRange, (int* least, int* greatest), if (least) *least = 0; if (greatest) *greatest = -5)
__KGEN_DO(cudaStreamDestroy, (cudaStream_t))
__KGEN_DO(cudaStreamSynchronize, (cudaStream_t stream), __kgen_step_streams(__kgen_await_stream, stream))
__KGEN_DO(cudaStreamQuery, (cudaStream_t stream), cudaStreamSynchronize(stream))
__KGEN_DO(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned), __kgen_step_streams(__kgen_follow, stream, event))
__KGEN_DO(cudaStreamSetAttribute, (cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*))
__KGEN_DO(cudaStreamIsCapturing, (cudaStream_t, cudaStreamCaptureStatus* status), *status = cudaStreamCaptureStatusNone)
__KGEN_DO(cudaStreamAddCallback, (cudaStream_t stream, cudaStreamCallback_t call, void* data, unsigned),
          cudaStreamSynchronize(stream), call(stream, cudaSuccess, data))
__KGEN_DO(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t call, void* data), cudaStreamSynchronize(stream), call(data))
__KGEN_DO(cudaEventCreate, (cudaEvent_t* event), *event = (cudaEvent_t)++__kgen_handles)
__KGEN_DO(cudaEventCreateWithFlags, (cudaEvent_t* event, unsigned), cudaEventCreate(event))
__KGEN_DO(cudaEventDestroy, (cudaEvent_t))
__KGEN_DO(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), __kgen_step_streams(__kgen_record, stream, event))
__KGEN_DO(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned), cudaEventRecord(event, stream))
__KGEN_DO(cudaEventSynchronize, (cudaEvent_t event), __kgen_step_streams(__kgen_await_event, 0, event))
__KGEN_DO(cudaEventQuery, (cudaEvent_t event), cudaEventSynchronize(event))
__KGEN_DO(cudaEventElapsedTime, (float* milliseconds, cudaEvent_t, cudaEvent_t), *milliseconds = 1)
}
#endif
