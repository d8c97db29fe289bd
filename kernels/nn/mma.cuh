// Functions with which a warp multiplies matrices of bytes on tensor cores.
#pragma once

#include "kernels/core/portable.h"

namespace gpuseg::cuda {

/// Adds the product A·B to the sums, where A is 16×32 and signed, and B is 32×8 and unsigned. Lane 4g + t
/// holds rows g and g + 8 of A, at k = 4t to 4t + 3, in `a.x` and `a.y`, and column g of B at those k in
/// `b.x`. The words `a.z`, `a.w` and `b.y` hold the same entries at k + 16. `upper` and `lower` are the sums
/// of the two rows in columns 2t and 2t + 1.
__device__ inline void multiply_add(uint4 a, uint2 b, int2& upper, int2& lower) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
      "{%0, %1, %2, %3};"
      : "+r"(upper.x), "+r"(upper.y), "+r"(lower.x), "+r"(lower.y)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
  const auto quarter = [](u32 rows, u32 columns, int2& sums) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+r"(sums.x), "+r"(sums.y)
                 : "r"(rows), "r"(columns));
  };
  quarter(a.x, b.x, upper);
  quarter(a.y, b.x, lower);
  quarter(a.z, b.y, upper);
  quarter(a.w, b.y, lower);
#endif
}

/// Returns A·B + C, where A is 16×16 and unsigned, and B is 16×8 and signed. Lane 4g + t holds rows g and
/// g + 8 of A and column g of B, at k = 4t to 4t + 3. Its `c` holds columns 2t and 2t + 1 of row g, and then
/// of row g + 8.
__device__ inline int4 multiply_add(uint2 a, u32 b, int4 c) {
  int4 d;
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%7, %8, %9, %10};"
      : "=r"(d.x), "=r"(d.y), "=r"(d.z), "=r"(d.w)
      : "r"(a.x), "r"(a.y), "r"(b), "r"(c.x), "r"(c.y), "r"(c.z), "r"(c.w));
#else
  const auto half = [b](u32 rows, int first, int second, int& first_out, int& second_out) {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0, %1}, {%2}, {%3}, {%4, %5};"
                 : "=r"(first_out), "=r"(second_out)
                 : "r"(rows), "r"(b), "r"(first), "r"(second));
  };
  half(a.x, c.x, c.y, d.x, d.y);
  half(a.y, c.z, c.w, d.z, d.w);
#endif
  return d;
}

}  // namespace gpuseg::cuda
