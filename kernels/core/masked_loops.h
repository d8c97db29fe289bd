// The loops of loops.h, restricted to the voxels of a mask. The CPU iterates over the set bits. A GPU runs a
// thread for every voxel and tests its bit, so that loads stay coalesced.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

/// Calls `op` inside the mask. Outside it, gives kNoBin for a histogram and false for a selection.
template <class Op>
struct InMask {
  MaskView mask;
  Op op;

  GPUSEG_HD auto operator()(Int3 p) const {
    using Value = decltype(op(p));
    if constexpr (std::is_same_v<Value, int>) {
      return mask[p] ? op(p) : kNoBin;
    } else {
      return mask[p] ? op(p) : Value();
    }
  }
};

namespace cpu {

/// Calls `visit(p)` for each set bit in rows [begin, end).
template <class Visit>
void visit_bits(MaskView mask, i64 begin, i64 end, const Visit& visit) {
  visit_rows(mask.size, begin, end, [mask, visit](int y, int z) {
    for (int w = 0; w < mask.words.size.x; ++w) {
      for (u32 bits = mask.words[{w, y, z}]; bits != 0; bits &= bits - 1)
        visit(Int3{w * kWordBits + __builtin_ctz(bits), y, z});
    }
  });
}

template <class Visit>
void for_each(const Mask& mask, const Visit& visit) {
  mask.executor().parallel_for(row_count(mask.size()),
                               [&](i64 begin, i64 end) { visit_bits(mask.view(), begin, end, visit); });
}

}  // namespace cpu

template <class Op>
void for_each(const Mask& mask, const Op& op) {
  dispatch(
      mask.executor(), mask.size(),
      [&](const auto& stream) {
        cuda::for_each(stream, mask.size(), InMask<Op>{mask.view(), op});
      },
      [&] { cpu::for_each(mask, op); });
}

template <class Op>
Mask select(const Mask& mask, const Op& op) {
  Mask out = Mask::none(mask.executor(), mask.size());
  const auto keep = [op, bits = out.view().words](Int3 p) {
    bits[{p.x / kWordBits, p.y, p.z}] |= u32{op(p)} << p.x % kWordBits;
  };
  dispatch(
      mask.executor(), mask.size(),
      [&](const auto& stream) {
        cuda::select(stream, InMask<Op>{mask.view(), op}, out.view());
      },
      [&] { cpu::for_each(mask, keep); });
  return out;
}

template <class Op>
std::vector<i64> histogram(const Mask& mask, const Op& op) {
  std::vector<i64> counts(kHistogramBins);
  const auto on_gpu = [&](const auto& stream) {
    counts = cuda::histogram(stream, mask.executor(), mask.size(), InMask<Op>{mask.view(), op});
  };
  dispatch(mask.executor(), mask.size(), on_gpu, [&] {
    counts = cpu::count_bins(mask.executor(), mask.size(), [&](i64 begin, i64 end, cpu::BinTables tables) {
      cpu::visit_bits(mask.view(), begin, end, [op, tables](Int3 p) { tables.add(op(p), p.x); });
    });
  });
  return counts;
}

}  // namespace gpuseg
