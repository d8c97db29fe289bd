// A warp's product of a 16×32 matrix of unsigned bytes and a 32×8 matrix of signed bytes, on tensor cores.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg::cuda {

/// Lane 4g + t holds row g in `upper` and `upper_sums`, and row g + 8 in `lower` and `lower_sums`. Its sums
/// are columns 2t and 2t + 1, and `b` is column g. Each `x` has k = 4t to 4t + 3, and each `y` the same
/// plus 16.
__device__ inline void multiply_add(uint2 upper, uint2 lower, uint2 b, int2& upper_sums, int2& lower_sums) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+r"(upper_sums.x), "+r"(upper_sums.y), "+r"(lower_sums.x), "+r"(lower_sums.y)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(b.x), "r"(b.y));
#else
  const auto quarter = [](u32 rows, u32 columns, int2& sums) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(sums.x), "+r"(sums.y)
                 : "r"(rows), "r"(columns));
  };
  quarter(upper.x, b.x, upper_sums);
  quarter(lower.x, b.x, lower_sums);
  quarter(upper.y, b.y, upper_sums);
  quarter(lower.y, b.y, lower_sums);
#endif
}

}  // namespace gpuseg::cuda
