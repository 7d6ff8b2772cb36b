// What each program starts with: Clang's wrapper of NVIDIA's headers, and what nvcc has beyond that.
#include <__clang_cuda_runtime_wrapper.h>
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <limits>
#include <new>
#include <utility>

#define __KGEN__ 1
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0

#undef __managed__
#define __managed__ __attribute__((device, section("kgen.managed")))

// nvcc has these in host code too.
#define __KGEN_EXTREMA(Result, Left, Right)                                                    \
  inline Result min(Left a, Right b) { return (Result)b < (Result)a || a != a ? b : a; }       \
  inline Result max(Left a, Right b) { return (Result)b > (Result)a || a != a ? b : a; }
#define __KGEN_ALL_EXTREMA(Narrow, Wide) \
  __KGEN_EXTREMA(Wide, Wide, Wide) __KGEN_EXTREMA(Wide, Narrow, Wide) __KGEN_EXTREMA(Wide, Wide, Narrow)
__KGEN_ALL_EXTREMA(int, unsigned)
__KGEN_ALL_EXTREMA(long, unsigned long)
__KGEN_ALL_EXTREMA(long long, unsigned long long)
__KGEN_ALL_EXTREMA(float, double)
__KGEN_EXTREMA(int, int, int)
__KGEN_EXTREMA(long, long, long)
__KGEN_EXTREMA(long long, long long, long long)
__KGEN_EXTREMA(float, float, float)
#define __KGEN_NAMED_EXTREMA(prefix, Type) \
  inline Type prefix##min(Type a, Type b) { return min(a, b); } inline Type prefix##max(Type a, Type b) { return max(a, b); }
__KGEN_NAMED_EXTREMA(u, unsigned)
__KGEN_NAMED_EXTREMA(ll, long long)
__KGEN_NAMED_EXTREMA(ull, unsigned long long)

static __device__ inline float __tanhf(float x) { return tanhf(x); }

// Clang's wrapper has read their definitions by another way.
#define __SM_60_ATOMIC_FUNCTIONS_H__
#define __DEVICE_ATOMIC_FUNCTIONS_H__
#define __SM_20_ATOMIC_FUNCTIONS_H__
#define __SM_32_ATOMIC_FUNCTIONS_H__
#define __SM_20_INTRINSICS_H__
#define __SM_30_INTRINSICS_H__
#define __SM_32_INTRINSICS_H__
#define __SM_61_INTRINSICS_H__

// Clang lacks some of the hints for the cache.
template <typename T> struct __kgen_same { using type = T; };
template <typename T> __device__ T __ldca(const T* place) { return *place; }
template <typename T> __device__ T __ldlu(const T* place) { return *place; }
template <typename T> __device__ void __stwb(T* place, typename __kgen_same<T>::type value) { *place = value; }
template <typename T> __device__ void __stcg(T* place, typename __kgen_same<T>::type value) { *place = value; }
template <typename T> __device__ void __stcs(T* place, typename __kgen_same<T>::type value) { *place = value; }

// The call of the entry. A number is converted as C++ would convert it to its parameter's type.
struct __kgen_value {
  enum { __integer, __unsigned, __floating, __array };
  int __kind;
  unsigned long long __bits;
};
extern "C" void __kgen_refuse_arguments(int position, int wanted);

template <typename T>
T __kgen_argument(const __kgen_value& value, int position) {
  if constexpr (__is_pointer(T)) {
    if (value.__kind != value.__array && value.__bits != 0) __kgen_refuse_arguments(position, 1);
    return (T)value.__bits;
  } else if constexpr (__is_enum(T)) {
    return (T)__kgen_argument<long long>(value, position);
  } else {
    if (value.__kind == value.__array) __kgen_refuse_arguments(position, 0);
    if (value.__kind == value.__floating) return T(__builtin_bit_cast(double, value.__bits));
    return value.__kind == value.__integer ? T((long long)value.__bits) : T(value.__bits);
  }
}

template <typename, int... positions>
struct __kgen_positions {
  template <typename Result, typename... Parameters>
  static Result call(Result (*entry)(Parameters...), const __kgen_value* values) {
    return entry(__kgen_argument<__remove_cvref(Parameters)>(values[positions], positions + 1)...);
  }
};

template <typename Result, typename... Parameters>
Result __kgen_call(Result (*entry)(Parameters...), const __kgen_value* values, int count) {
  if (count != sizeof...(Parameters)) __kgen_refuse_arguments(0, sizeof...(Parameters));
  return __make_integer_seq<__kgen_positions, int, sizeof...(Parameters)>::call(entry, values);
}

template <typename Text>
int __kgen_call(int (*entry)(int, Text**), const __kgen_value*, int) {
  static char name[] = "program";
  Text* words[] = {name, nullptr};
  return entry(1, words);
}
