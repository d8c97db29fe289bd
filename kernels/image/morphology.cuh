// This file takes one step of dilation on a GPU. A warp holds consecutive words of a slice and marches along
// z, so it gets most neighbours from its other lanes and from the slice before.
#pragma once

#include "kernels/core/cooperative.cuh"
#include "kernels/image/morphology.h"

namespace gpuseg::cuda {

__device__ __forceinline__ void take_step(CooperativeGrid& threads, const DilationStep& step) {
  constexpr int kSlices = 12;
  // A warp computes this many words of a slice, since its two outer lanes only supply neighbours.
  constexpr int kWords = kWarpThreads - 2;
  const Int3 size = step.in.size;
  const int area = size.x * size.y;
  const int warps = ceil_div(area, kWords);
  const int lane = lane_index();
  for_own(warps * ceil_div(size.z, kSlices) * kWarpThreads, [&](int thread) {
    const int first = thread / kWarpThreads / warps * kSlices;
    const int index = thread / kWarpThreads % warps * kWords + lane - 1;
    const bool exists = index >= 0 && index < area;
    const Int3 w = step.slices.word_at({max(index, 0), 0, 0});
    const u32 valid = step.slices.valid_bits(w);
    const auto along = [&](u32 word) {
      return DilationStep::Along{__shfl_up_sync(kWholeWarp, word, 1) & all_bits_if(w.x > 0), word,
                                 __shfl_down_sync(kWholeWarp, word, 1) & all_bits_if(w.x + 1 < size.x)};
    };
    const auto is_in_warp = [&](int offset) { return static_cast<u32>(lane + offset) < kWarpThreads; };
    const u32 has_before = all_bits_if(exists && w.y > 0);
    const u32 has_after = all_bits_if(exists && w.y + 1 < size.y);
    // Every load is issued before the first is needed. `far` holds the words of the neighbouring rows that no
    // lane of this warp has.
    u32 own[kSlices + 2], far[kSlices + 2];
    const int slices = min(kSlices, size.z - first);
    const u32* word = step.in.row(0, first - 1) + index;
    GPUSEG_UNROLL
    for (int i = 0; i < kSlices + 2; ++i) {
      const auto load = [&](int offset, bool wanted) {
        return wanted && i < slices + 2 ? (word[offset] ^ step.invert) & valid : 0;
      };
      own[i] = load(0, exists);
      far[i] = load(-size.x, has_before != 0 && !is_in_warp(-size.x)) |
               load(size.x, has_after != 0 && !is_in_warp(size.x));
      // Beyond the grid, the nearest slice repeats.
      word += (i > 0 || first > 0) && first + i < size.z ? area : 0;
    }
    const u32 near_before = has_before & all_bits_if(is_in_warp(-size.x));
    const u32 near_after = has_after & all_bits_if(is_in_warp(size.x));
    u32* out = step.out.row(0, first) + index;
    u32 grown = 0;  // This holds the previous slice's result, which still lacks what the current slice adds.
    u32 beside = 0;
    GPUSEG_UNROLL
    for (int i = 0; i < kSlices + 2; ++i) {
      if (i == slices + 2) break;
      const u32 sides = far[i] | (__shfl_sync(kWholeWarp, own[i], lane - size.x) & near_before) |
                        (__shfl_sync(kWholeWarp, own[i], lane + size.x) & near_after);
      const DilationStep::Reach reach = step.reach(along(own[i]), along(sides));
      if (i >= 2 && exists && lane > 0 && lane <= kWords)
        out[int{(i - 2) * area}] = ((grown | reach.beside) ^ step.invert) & valid;
      grown = beside | reach.own;
      beside = reach.beside;
    }
  });
  threads.synchronise();
}

}  // namespace gpuseg::cuda
