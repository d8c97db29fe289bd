// This file has the integer operations that atomics and warp reductions share.
#pragma once

#include <algorithm>

#include "tests/simulator/ptx/decoder.h"

namespace simulator {

/// Removes the modifier that names a statement's operation, and returns the code that `combine` takes for it.
inline u8 take_reduction(Decoder& decoder) {
  return decoder.take_one_of({"add", "min", "max", "and", "or", "xor", "exch", "cas"}).value();
}

/// Applies an operation to `old` and `b`. A compare-and-swap returns `swapped` if those two are equal.
template <class T>
T combine(u8 operation, T old, T b, T swapped = 0) {
  return std::array<T, 8>{old + b, std::min(old, b),        std::max(old, b), old & b, old | b, old ^ b,
                          b,       old == b ? swapped : old}[operation];
}

}  // namespace simulator
