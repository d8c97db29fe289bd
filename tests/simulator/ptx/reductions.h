// The integer operations that atomics and warp reductions share.
#pragma once

#include <algorithm>

#include "tests/simulator/ptx/decoder.h"

namespace simulator {

/// Returns the `operation` that `combine` takes.
inline u8 take_reduction(Decoder& decoder) {
  return decoder.take_one_of({"add", "min", "max", "and", "or", "xor", "exch", "cas"}).value();
}

/// `swapped` is what a compare-and-swap stores.
template <class T>
T combine(u8 operation, T old, T b, T swapped = 0) {
  return std::array<T, 8>{old + b, std::min(old, b),        std::max(old, b), old & b, old | b, old ^ b,
                          b,       old == b ? swapped : old}[operation];
}

}  // namespace simulator
