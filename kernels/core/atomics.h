// This file gives functors relaxed integer atomics, whose results do not depend on the order of the threads.
#pragma once

#ifdef __CUDACC__
#include <cuda/atomic>
#else
#include <atomic>
#endif

#include "kernels/core/portable.h"

namespace gpuseg {

#ifdef __CUDACC__
template <class T>
using AtomicRef = ::cuda::atomic_ref<T, ::cuda::thread_scope_device>;
#else
template <class T>
using AtomicRef = std::atomic_ref<T>;
#endif

/// Adds `value` to `target`, and returns what `target` held before.
template <class T>
GPUSEG_HD T atomic_add(T& target, T value) {
  return AtomicRef<T>(target).fetch_add(value, portable_std::memory_order_relaxed);
}

GPUSEG_HD int atomic_load(int& source) {
  return AtomicRef<int>(source).load(portable_std::memory_order_relaxed);
}

/// Stores the lesser of `target` and `value` in `target`, or the greater if `kMaximum` is set, and returns
/// what `target` held before. The CPU needs a loop, because std::atomic_ref gains fetch_min only in C++26.
template <bool kMaximum>
GPUSEG_HD int atomic_extreme(int& target, int value) {
  const AtomicRef<int> atomic(target);
  constexpr auto kOrder = portable_std::memory_order_relaxed;
#ifdef __CUDACC__
  return kMaximum ? atomic.fetch_max(value, kOrder) : atomic.fetch_min(value, kOrder);
#else
  int old = atomic.load(kOrder);
  while ((kMaximum ? value > old : value < old) && !atomic.compare_exchange_weak(old, value, kOrder)) {
  }
  return old;
#endif
}

GPUSEG_HD int atomic_min(int& target, int value) { return atomic_extreme<false>(target, value); }
GPUSEG_HD int atomic_max(int& target, int value) { return atomic_extreme<true>(target, value); }

/// These two update memory that the positions of a `scatter` (loops.h) share. On the CPU that loop keeps its
/// threads apart, so only a GPU needs atomics.
template <class T>
GPUSEG_HD void accumulate(T& sum, T value) {
  if constexpr (kOnGpu) {
    if (value != 0) atomic_add(sum, value);
  } else {
    sum += value;
  }
}
template <class T>
GPUSEG_HD void keep_least(T& least, T value) {
#ifdef __CUDA_ARCH__
  AtomicRef<T>(least).fetch_min(value, portable_std::memory_order_relaxed);
#else
  least = min(least, value);
#endif
}

}  // namespace gpuseg
