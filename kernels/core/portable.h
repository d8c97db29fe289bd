// These macros, types and small functions compile for both the CPU and CUDA, and give identical results.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#include <cuda/std/bit>
#else
#include <bit>
#endif

#ifdef __CUDACC__
#define GPUSEG_HD __host__ __device__ __forceinline__
#else
#define GPUSEG_HD inline
#endif

// GPUSEG_COOPERATIVE marks a function that all the threads of a cooperative program run (cooperative.h).
// GPUSEG_SHARED declares a variable that the threads of one block share.
#ifdef __CUDACC__
#define GPUSEG_COOPERATIVE __device__ __forceinline__
#define GPUSEG_SHARED __shared__
#else
#define GPUSEG_COOPERATIVE inline
#define GPUSEG_SHARED
#endif

// GPUSEG_UNROLL unrolls a short loop fully, and GPUSEG_NO_UNROLL keeps a GPU's loop as it is.
// GPUSEG_INDEPENDENT promises that no pass of a loop reads what another writes, so that it is vectorised
// without run-time overlap checks. GPUSEG_ONE_VECTOR is for a loop as short as a vector, which GCC would
// otherwise unroll and leave scalar.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define GPUSEG_UNROLL _Pragma("unroll")
#define GPUSEG_NO_UNROLL _Pragma("unroll 1")
#define GPUSEG_INDEPENDENT
#define GPUSEG_ONE_VECTOR _Pragma("unroll")
#elif defined(__CUDACC__)
#define GPUSEG_UNROLL
#define GPUSEG_NO_UNROLL
#define GPUSEG_INDEPENDENT
#define GPUSEG_ONE_VECTOR
#else
#define GPUSEG_UNROLL _Pragma("GCC unroll 64")
#define GPUSEG_NO_UNROLL
#define GPUSEG_INDEPENDENT _Pragma("GCC ivdep")
#define GPUSEG_ONE_VECTOR _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace gpuseg {

// `portable_std` is the standard library that both host code and device code may call.
#ifdef __CUDACC__
namespace portable_std = ::cuda::std;
#else
namespace portable_std = std;
#endif

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i16 = std::int16_t;
using i64 = std::int64_t;

// Our min, max and clamp take values instead of references, because device code cannot refer to a host
// constant.
template <class T>
GPUSEG_HD constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
GPUSEG_HD constexpr T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
GPUSEG_HD constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}
/// Clamps a value that is not NaN, which takes a GPU half as many instructions as `clamp` does.
GPUSEG_HD float clamp_number(float value, float low, float high) {
#ifdef __CUDA_ARCH__
  return fminf(fmaxf(value, low), high);
#else
  return clamp(value, low, high);
#endif
}
template <class T>
GPUSEG_HD constexpr T square(T value) {
  return value * value;
}
template <class T>
GPUSEG_HD constexpr T ceil_div(T count, T step) {
  return (count + step - 1) / step;
}
template <class T>
GPUSEG_HD constexpr T round_up(T count, T step) {
  return ceil_div(count, step) * step;
}

GPUSEG_HD int nearest_int(float value) {
#ifdef __CUDA_ARCH__
  return __float2int_rn(value);
#else
  return static_cast<int>(rintf(value));
#endif
}

template <class To, class From>
GPUSEG_HD To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// kOnGpu lets a functor return early on a GPU, where it must not read memory that was never written. The CPU
/// instead computes a result and discards it, so that its loop vectorises.
#ifdef __CUDA_ARCH__
inline constexpr bool kOnGpu = true;
#else
inline constexpr bool kOnGpu = false;
#endif

GPUSEG_HD int count_bits(u32 word) { return portable_std::popcount(word); }

/// Returns the position of the lowest set bit. The word must not be 0.
GPUSEG_HD int lowest_bit(u32 word) { return portable_std::countr_zero(word); }

/// Returns the position of the highest set bit. The word must not be 0.
GPUSEG_HD int highest_bit(u32 word) { return static_cast<int>(portable_std::bit_width(word)) - 1; }

}  // namespace gpuseg
