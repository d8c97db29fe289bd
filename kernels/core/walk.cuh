// A walk shares a domain among the threads of a launch. Neighbouring threads take neighbouring voxels, and a
// thread takes several voxels of one row, so that it computes the row's addresses only once.
#pragma once

#include "kernels/core/divisor.h"
#include "kernels/core/domain.h"
#include "kernels/core/launch.cuh"

namespace gpuseg::cuda {

/// Calls `visit(index)` for this thread's share of [0, count), in a grid-stride loop.
template <class Visit>
__device__ __forceinline__ void for_own(u32 count, const Visit& visit) {
  GPUSEG_NO_UNROLL
  for (u32 index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x)
    visit(static_cast<int>(index));
}

/// A GridWalk gives each row of a grid to one warp. A long row gets several warps, and a short row gets only
/// one thread for each position.
class GridWalk {
 public:
  GPUSEG_HD explicit GridWalk(Int3 grid)
      : width_(grid.x),
        threads_(
            max({min(grid.x, kWarpThreads * ceil_div(grid.x, kWarpVoxels)), grid.y, grid.z}, all_axes(1))),
        count_(is_empty(grid) ? 0 : static_cast<u32>(voxel_count(threads_.size))) {}

  GPUSEG_HD u32 threads() const { return count_; }

  template <class Visit>
  __device__ __forceinline__ void operator()(const Visit& visit) const {
    for_own(count_, [&](int index) {
      Int3 p = threads_(index);
      const auto& in_own_row = in_row(visit, p.y, p.z);
      GPUSEG_NO_UNROLL
      do {
        in_own_row(p);
      } while ((p.x += threads_.size.x) < width_);
    });
  }

 private:
  static constexpr int kWarpVoxels = 8 * kWarpThreads;

  int width_;
  GridIndex threads_;
  u32 count_;
};

/// A WordWalk gives each warp up to 32 words of one row of a mask. The lanes load one word each, and the warp
/// then skips the words that are 0.
template <class Domain>
class WordWalk {
 public:
  GPUSEG_HD explicit WordWalk(Domain domain)
      : domain_(domain),
        spans_(max(ceil_div(grid_of(domain), {kWordBits * kWarpThreads, 1, 1}), all_axes(1))),
        count_(is_empty(grid_of(domain)) ? 0 : static_cast<u32>(voxel_count(spans_.size))) {}

  GPUSEG_HD u32 threads() const { return count_ * kWarpThreads; }

  /// Calls `visit(row, p, inside, is_own)` in the whole warp for each word that is not 0, and then calls
  /// `finish(w)` in the lane that owns word w. `row` is the functor of `op` for that row. `p` may lie past
  /// the end of the row, in which case `inside` is false.
  template <class Op, class Visit, class Finish>
  __device__ __forceinline__ void by_words(const Op& op, const Visit& visit, const Finish& finish) const {
    const int lane = lane_index();
    const int width = grid_of(domain_).x;
    for_own(threads(), [&](int thread) {
      const Int3 own =
          spans_(static_cast<int>(static_cast<u32>(thread) / kWarpThreads)) * Int3{kWarpThreads, 1, 1} +
          Int3{lane, 0, 0};
      const int first = (own.x - lane) * kWordBits + lane;
      const bool owns = own.x * kWordBits < width;
      if constexpr (std::is_same_v<Domain, Int3>) {
        GPUSEG_NO_UNROLL
        for (int x = first, end = min(width + lane, first + kWarpThreads * kWordBits); x < end;
             x += kWordBits)
          visit(op, Int3{x, own.y, own.z}, x < width, x == own.x * kWordBits + lane);
      } else {
        const u32 word = owns ? mask().words[own] : 0;
        if (u32 left = __ballot_sync(kWholeWarp, word != 0); left != 0) {
          const auto& row = in_row(op, own.y, own.z);
          GPUSEG_NO_UNROLL
          do {
            const int owner = highest_bit(left);
            left ^= 1U << owner;
            visit(row, Int3{first + owner * kWordBits, own.y, own.z},
                  (__shfl_sync(kWholeWarp, word, owner) & 1U << lane) != 0, owner == lane);
          } while (left != 0);
        }
      }
      if (owns) finish(own);
    });
  }

  template <class Op>
  __device__ __forceinline__ void operator()(const Op& op) const {
    const auto visit_voxel = [&](const auto& visit, Int3 p, bool inside, bool /*is_own*/) {
      if constexpr (std::is_same_v<Domain, MaskWords>) {
        if (p.x < domain_.mask.size.x) visit(p, inside);
      } else {
        if (inside) visit(p);
      }
    };
    by_words(op, visit_voxel, [](Int3 /*w*/) {});
  }

 private:
  __device__ MaskView mask() const {
    if constexpr (std::is_same_v<Domain, MaskView>) {
      return domain_;
    } else {
      return domain_.mask;
    }
  }

  Domain domain_;
  GridIndex spans_;
  u32 count_;
};

template <class Domain>
using Walk = std::conditional_t<std::is_same_v<Domain, Int3>, GridWalk, WordWalk<Domain>>;

/// Fills masks from a functor, with one warp ballot for each word. The lane that owns a word keeps it until
/// the end, so that the warp stores all its words in one instruction.
template <class Domain, class Op, int kCount>
__device__ __forceinline__ void select_words(const WordWalk<Domain>& walk, const Op& op,
                                             const MaskSet<kCount>& out) {
  u32 words[kCount] = {};
  walk.by_words(
      op,
      [&](const auto& row, Int3 p, bool inside, bool is_own) {
        const auto flags = inside ? row(p) : decltype(row(p))();
        GPUSEG_UNROLL
        for (int bit = 0; bit < kCount; ++bit) {
          const u32 word = __ballot_sync(kWholeWarp, (flags >> bit & 1) != 0);
          words[bit] = is_own ? word : words[bit];
        }
      },
      [&](Int3 w) {
        GPUSEG_UNROLL
        for (int bit = 0; bit < kCount; ++bit) {
          out.of[bit].words[w] = words[bit];
          words[bit] = 0;
        }
      });
}

}  // namespace gpuseg::cuda
