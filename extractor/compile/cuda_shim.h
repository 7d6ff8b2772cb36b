// Makes Warp's headers mean to Clang what they mean to NVRTC.
#pragma once

#include <string_view>

#include "extractor/installed/warp_install.h"

namespace kgen::compile {

// Mends the headers, in memory, where a macro cannot. Every line keeps its number.
void adapt_for_clang_cuda(WarpHeaders& headers);

// The built-ins that Warp's headers use but declare only for NVIDIA's compilers.
inline constexpr std::string_view kCudaShim = R"(
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __cluster_dims__(...) __attribute__((cluster_dims(__VA_ARGS__)))
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __noinline__ __attribute__((noinline))

template <typename T> struct kgen_bytes { using type = T; alignas(T) char bytes[sizeof(T)]; };
#define KGEN_SHARED(name, T) \
  __shared__ kgen_bytes<T> name##_bytes; \
  auto& name = reinterpret_cast<typename kgen_bytes<T>::type&>(name##_bytes)

// NVRTC rounds square roots correctly; libdevice's sqrtf only approximates unless told otherwise.
__device_forceinline__ float kgen_sqrtf(float x) { return __builtin_sqrtf(x); }
#define sqrtf kgen_sqrtf

// A shuffle moves 32 bits, so a wider value goes in two halves.
#define KGEN_SHUFFLE(name, mode, Lane, clamp, T)                                             \
  __device_forceinline__ T name(unsigned mask, T value, Lane lane, int width = 32) {         \
    int words[sizeof(T) / 4];                                                                \
    __builtin_memcpy(words, &value, sizeof(T));                                              \
    const int control = ((32 - width) << 8) | clamp;                                         \
    for (int& word : words) word = __nvvm_shfl_sync_##mode##_i32(mask, word, lane, control); \
    __builtin_memcpy(&value, words, sizeof(T));                                              \
    return value;                                                                            \
  }
#define KGEN_WIDE_SHUFFLES(...)                 \
  KGEN_SHUFFLE(__VA_ARGS__, long long)          \
  KGEN_SHUFFLE(__VA_ARGS__, unsigned long long) \
  KGEN_SHUFFLE(__VA_ARGS__, double)
KGEN_SHUFFLE(__shfl_up_sync, up, unsigned, 0, int)
KGEN_SHUFFLE(__shfl_up_sync, up, unsigned, 0, unsigned)
KGEN_SHUFFLE(__shfl_up_sync, up, unsigned, 0, float)
KGEN_WIDE_SHUFFLES(__shfl_up_sync, up, unsigned, 0)
KGEN_WIDE_SHUFFLES(__shfl_down_sync, down, unsigned, 31)
KGEN_WIDE_SHUFFLES(__shfl_xor_sync, bfly, int, 31)
KGEN_WIDE_SHUFFLES(__shfl_sync, idx, int, 31)

// These are templates so that Warp's own definitions, where it has them, come first.
#define KGEN_ATOMIC(name, operation, T) \
  template <typename = void>            \
  __device_forceinline__ T name(T* address, T value) { return __atomic_fetch_##operation(address, value, __ATOMIC_RELAXED); }
#define KGEN_ATOMICS(name, operation)     \
  KGEN_ATOMIC(name, operation, unsigned)  \
  KGEN_ATOMIC(name, operation, long long) \
  KGEN_ATOMIC(name, operation, unsigned long long)
KGEN_ATOMICS(atomicMin, min)
KGEN_ATOMICS(atomicMax, max)
KGEN_ATOMICS(atomicAnd, and)
KGEN_ATOMICS(atomicOr, or)
KGEN_ATOMICS(atomicXor, xor)
KGEN_ATOMIC(atomicAnd, and, int)
KGEN_ATOMIC(atomicOr, or, int)
KGEN_ATOMIC(atomicXor, xor, int)
)";

}  // namespace kgen::compile
