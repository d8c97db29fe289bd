// These helpers serve kernels that spend hundreds of instructions on each voxel of a mask. A quad is four
// voxels along x. A block lists the quads of its tile that have work and shares them among its threads, so
// its warps stay full where the mask is ragged.
#pragma once

#include "kernels/core/divisor.h"
#include "kernels/core/launch.cuh"

namespace gpuseg::cuda {

inline constexpr int kQuadVoxels = 4;
inline constexpr int kRowQuads = kWordBits / kQuadVoxels;
GPUSEG_HD constexpr Int3 quad_tile() { return {kWordBits, 8, 4}; }
inline constexpr int kTileQuads = voxel_count(quad_tile()) / kQuadVoxels;

/// A HaloTile holds a tile of bytes in shared memory, packed in words, with a halo of one voxel. Each row has
/// a whole word of halo at either end.
struct HaloTile {
  static constexpr int kRowWords = kRowQuads + 2;
  static constexpr int kSliceWords = kRowWords * (quad_tile().y + 2);
  static constexpr int kWords = kSliceWords * (quad_tile().z + 2);
  u32 words[kWords];

  /// Returns the position of a quad's first voxel, relative to the tile.
  __device__ static Int3 position(u32 quad) {
    return {static_cast<int>(quad % kRowQuads * kQuadVoxels),
            static_cast<int>(quad / kRowQuads % quad_tile().y),
            static_cast<int>(quad / kRowQuads / quad_tile().y)};
  }
  /// Returns the index of the word that holds a voxel of the tile or of its halo.
  GPUSEG_HD static int word_of(Int3 p) {
    return (p.z + 1) * kSliceWords + (p.y + 1) * kRowWords + (p.x + kQuadVoxels) / kQuadVoxels;
  }

  /// Loads the tile at `origin`, with zeros beyond the grid. All the block's threads must call this function.
  __device__ void load(View<const u8> image, Int3 origin) {
    const bool aligned = (image.size.x | reinterpret_cast<std::uintptr_t>(image.data)) % kQuadVoxels == 0;
    GPUSEG_NO_UNROLL
    for (u32 i = threadIdx.x; i < kWords; i += blockDim.x) {
      const Int3 p = origin + Int3{static_cast<int>(i % kRowWords - 1) * kQuadVoxels,
                                   static_cast<int>(i % kSliceWords / kRowWords) - 1,
                                   static_cast<int>(i / kSliceWords) - 1};
      u32 word = 0;
      if (within(p, image.size) && aligned) {
        word = *reinterpret_cast<const u32*>(&image[p]);
      } else if (within(p, image.size)) {
        for (int x = 0; x < min(kQuadVoxels, image.size.x - p.x); ++x) word |= u32{(&image[p])[x]} << 8 * x;
      }
      words[i] = word;
    }
  }
};

/// A QuadList lives in shared memory. The block must zero `count` and pass a barrier before it adds quads.
struct QuadList {
  int count;
  u8 quads[kTileQuads];

  /// Lists the quads for which `wanted` is true. All the block's threads must call this function. A warp's
  /// quads stay in order, so that neighbouring lanes mostly share a row.
  template <class Wanted>
  __device__ void add(const Wanted& wanted) {
    GPUSEG_NO_UNROLL
    for (u32 quad = threadIdx.x; quad < kTileQuads; quad += blockDim.x) {
      const bool own = wanted(HaloTile::position(quad));
      const u32 all = __ballot_sync(kWholeWarp, own);
      const int first =
          __shfl_sync(kWholeWarp, lane_index() == 0 ? atomicAdd(&count, count_bits(all)) : 0, 0);
      if (own) quads[first + count_bits(all & ((1U << lane_index()) - 1))] = static_cast<u8>(quad);
    }
  }
};

}  // namespace gpuseg::cuda
