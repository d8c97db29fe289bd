// Spatial entropy in CUDA. The kernel is compute-bound. A thread holds its window in registers, as floats for
// the densities and as packed bytes for k-means, whose sums are then dot products of four voxels at a time.
#include "kernels/core/quads.cuh"
#include "kernels/entropy/entropy_math.h"

namespace gpuseg::cuda {
namespace {

constexpr int kThreads = 128;

class RegisterWindow {
 public:
  /// Loads the 3×3×3 window around voxel `p` of the tile into registers.
  __device__ RegisterWindow(const HaloTile& tile, Int3 p) {
    const u32* corner = tile.words + HaloTile::word_of(p - all_axes(1));
    // Each word holds one row of the window, and a fourth voxel that lies outside the window.
    u32 rows[kRows];
    GPUSEG_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const u32* row = corner + (i / 3 * HaloTile::kSliceWords + i % 3 * HaloTile::kRowWords);
      rows[i] = __funnelshift_r(row[0], row[1], 8 * ((p.x - 1) & 3));
      GPUSEG_UNROLL
      for (int x = 0; x < 3; ++x)
        intensities_[3 * i + x] = static_cast<float>(__byte_perm(rows[i], 0, 0x4440 + x));
    }
    // The last two rows' voxels replace the unused fourth bytes of the other rows, so that the window fits in
    // seven words.
    GPUSEG_UNROLL
    for (int i = 0; i < kWords - 1; ++i)
      words_[i] = __byte_perm(rows[i], rows[kWords + i / 3], 0x4210 + (i % 3 << 12));
    words_[kWords - 1] = rows[kWords - 1] & 0xFFFFFF;
  }

  __device__ float operator()(int i) const { return intensities_[i]; }

  /// Returns the count, sum and sum of squares of the intensities above `bound`. A byte exceeds the bound if
  /// adding 255 − bound to it produces a carry.
  __device__ entropy::Moments moments_above(float bound, bool with_squares) const {
    constexpr u32 kTopBits = 0x80808080;
    const u32 addend = (255 - static_cast<u32>(bound)) * 0x01010101;
    u32 count = 0, sum = 0, squares = 0;
    GPUSEG_UNROLL
    for (const u32 word : words_) {
      const u32 above = majority(word, addend, (word & ~kTopBits) + (addend & ~kTopBits)) & kTopBits;
      count = __dp4a(above, 0x01010101U, count);
      sum = __dp4a(above, word, sum);
      if (with_squares) squares = __dp4a(word & (above >> 7) * 255, word, squares);
    }
    return {static_cast<float>(count >> 7), static_cast<float>(sum >> 7), static_cast<float>(squares)};
  }

 private:
  static constexpr int kRows = 9;
  static constexpr int kWords = 7;

  /// Returns the bits that are set in at least two of the three words.
  __device__ static u32 majority(u32 a, u32 b, u32 c) {
    u32 bits;
    asm("lop3.b32 %0, %1, %2, %3, 0xE8;" : "=r"(bits) : "r"(a), "r"(b), "r"(c));
    return bits;
  }

  float intensities_[kWindowVoxels];
  u32 words_[kWords];
};

__global__ void __launch_bounds__(kThreads) entropy_kernel(EntropyJob job, GridIndex tiles) {
  __shared__ HaloTile tile;
  __shared__ QuadList list;
  const Int3 size = job.image.size;
  const Int3 origin = tiles(static_cast<int>(blockIdx.x)) * quad_tile();
  if (thread_index() == 0) list.count = 0;
  tile.load(job.image, origin);
  __syncthreads();
  list.add([&](Int3 p) { return tile.words[HaloTile::word_of(p)] != 0; });
  __syncthreads();

  GPUSEG_NO_UNROLL
  for (u32 i = threadIdx.x; i < list.count * kQuadVoxels; i += kThreads) {
    const Int3 p =
        HaloTile::position(list.quads[i / kQuadVoxels]) + Int3{static_cast<int>(i % kQuadVoxels), 0, 0};
    if (origin.x + p.x >= size.x) continue;
    const RegisterWindow window(tile, p);
    const Int3 steps = entropy::window_entropies(
        window, entropy::fit_clusters(window, {job.centres[0], job.centres[1], job.centres[2]}));
    GPUSEG_UNROLL
    for (int c = 0; c < kClusters; ++c)
      job.out[c * voxel_count(size) + offset_of(origin + p, size)] = static_cast<u8>(steps[c]);
  }
}

}  // namespace

void spatial_entropy(const Stream& stream, const EntropyJob& job) {
  launch(entropy_kernel, stream, blocks_for(job.image.size, quad_tile()), kThreads, job,
         GridIndex(ceil_div(job.image.size, quad_tile())));
}

}  // namespace gpuseg::cuda
