// Macros, integer types and small functions that compile for both the CPU and CUDA, with identical results.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define GPUSEG_HD __host__ __device__ __forceinline__
#else
#define GPUSEG_HD inline
#endif

// GPUSEG_UNROLL unrolls a short loop fully. GPUSEG_INDEPENDENT promises that no pass of a loop reads what
// another writes, so that it is vectorised without run-time overlap checks.
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define GPUSEG_UNROLL _Pragma("unroll")
#define GPUSEG_INDEPENDENT
#elif defined(__CUDACC__)
#define GPUSEG_UNROLL
#define GPUSEG_INDEPENDENT
#else
#define GPUSEG_UNROLL _Pragma("GCC unroll 64")
#define GPUSEG_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace gpuseg {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i16 = std::int16_t;
using i64 = std::int64_t;

// These take values, not references as the standard's do: device code cannot refer to a host constant.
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
template <class T>
GPUSEG_HD constexpr T square(T value) {
  return value * value;
}
template <class T>
GPUSEG_HD constexpr T ceil_div(T count, T step) {
  return (count + step - 1) / step;
}
GPUSEG_HD int nearest_int(float value) { return static_cast<int>(rintf(value)); }

template <class To, class From>
GPUSEG_HD To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Loads a word whose value the caller discards unless it is `needed`. The CPU loads it either way, so that
/// the loop vectorises. A GPU does not, since the word may never have been written.
GPUSEG_HD u32 load_speculatively(const u32* word, [[maybe_unused]] bool needed) {
#ifdef __CUDA_ARCH__
  if (!needed) return 0;
#endif
  return *word;
}

GPUSEG_HD int count_bits(u32 word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return __builtin_popcount(word);
#endif
}

/// Position of the lowest set bit of a word that is not 0.
GPUSEG_HD int lowest_bit(u32 word) { return count_bits(~word & (word - 1)); }

/// Position of the highest set bit of a word that is not 0.
GPUSEG_HD int highest_bit(u32 word) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(word));
#else
  return 31 - __builtin_clz(word);
#endif
}

}  // namespace gpuseg
