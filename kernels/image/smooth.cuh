// This kernel does all three passes of Gaussian smoothing. A block marches through its tile along z and reads
// each voxel once. The pass along z runs in registers, as a transposed filter whose partial sums move on by
// one at each slice. The passes along x and y run in shared memory, where a thread makes several results from
// one set of loads.
#pragma once

#include "kernels/core/launch.cuh"
#include "kernels/image/smooth.h"

namespace gpuseg::cuda {

template <int kRadius>
struct SmoothingBlock {
  static constexpr int kThreads = 256;
  static constexpr int kSlices = kSmoothingTile / 2;
  static constexpr int kSide = kSmoothingTile + 2 * kRadius;
  // Each thread filters this many columns along z.
  static constexpr int kColumns = ceil_div(kSide * kSide, kThreads);
  static constexpr int kRunX = 8;  // Each thread makes this many results along x.
  static constexpr int kRunY = square(kSmoothingTile) / kThreads;
  // A row of the results along x takes this many words. Its padding spreads the stores of two rows over the
  // memory banks.
  static constexpr int kPitch = kSmoothingTile + 4;

  struct Shared {
    alignas(16) u32 along_z[kSide * kSide];
    alignas(16) u32 along_x[kSide * kPitch];
  };

  /// Returns whether this thread's column number `index` lies within the tile and its halo.
  __device__ static bool has_column(int index) {
    return (index + 1) * kThreads <= kSide * kSide || thread_index() < kSide * kSide - index * kThreads;
  }

  __device__ static void filter_x(const GaussianTaps& taps, Shared& shared) {
    constexpr int kRuns = kSmoothingTile / kRunX;
    if (thread_index() >= kSide * kRuns) return;
    struct alignas(16) Inputs {
      u32 of[kRunX + 2 * kRadius];
    };
    struct alignas(16) Results {
      u32 of[kRunX];
    };
    const int x = thread_index() % kRuns * kRunX;
    const int y = thread_index() / kRuns;
    const Inputs inputs = reinterpret_cast<const Inputs&>(shared.along_z[y * kSide + x]);
    Results results;
    GPUSEG_UNROLL
    for (int i = 0; i < kRunX; ++i)
      results.of[i] = taps.apply<kRadius>([&](int d) { return inputs.of[i + kRadius + d]; });
    reinterpret_cast<Results&>(shared.along_x[y * kPitch + x]) = results;
  }

  template <class Sink>
  __device__ static void filter_y(const GaussianTaps& taps, const Shared& shared, Int3 origin, Int3 size,
                                  const Sink& sink) {
    const Int3 own{lane_index(), thread_index() / kWarpThreads * kRunY, 0};
    const Int3 first = origin + own;
    if (first.x >= size.x) return;
    u32 inputs[kRunY + 2 * kRadius];
    GPUSEG_UNROLL
    for (int i = 0; i < kRunY + 2 * kRadius; ++i) inputs[i] = shared.along_x[(own.y + i) * kPitch + own.x];
    GPUSEG_UNROLL
    for (int i = 0; i < kRunY; ++i) {
      if (first.y + i >= size.y) return;
      sink.row(first.y + i, first.z)(
          first.x, static_cast<int>(taps.apply<kRadius>([&](int d) { return inputs[i + kRadius + d]; })));
    }
  }
};

template <int kRadius, class Source, class Sink>
__global__ void __launch_bounds__(SmoothingBlock<kRadius>::kThreads)
    smooth_kernel(Smoothing<Source, Sink> job) {
  using Block = SmoothingBlock<kRadius>;
  __shared__ typename Block::Shared shared;
  const Int3 origin = tile_origin(job.size, {kSmoothingTile, kSmoothingTile, Block::kSlices});
  if (!job.wants(origin / all_axes(kSmoothingTile))) return;
  job.gaussian.load();
  const Gaussian& gaussian = *job.gaussian;
  const Int3 size = job.source.size;
  const Int3 corner = job.origin + origin - all_axes(kRadius);

  int offsets[Block::kColumns];  // Each of the thread's columns lies at this offset within a slice.
  GPUSEG_UNROLL
  for (int c = 0; c < Block::kColumns; ++c) {
    const int index = c * Block::kThreads + thread_index();
    const Int3 p = clamp_into(corner + Int3{index % Block::kSide, index / Block::kSide, 0}, size);
    offsets[c] = p.y * size.x + p.x;
  }

  // These are the partial sums of the results still to come, with the next result's first.
  u32 sums[Block::kColumns][2 * kRadius] = {};
  GPUSEG_NO_UNROLL
  for (int step = 0; step < min(Block::kSlices, job.size.z - origin.z) + 2 * kRadius; ++step) {
    u32 intensities[Block::kColumns];
    job.source.with_voxels([&](const auto* voxels) {
      voxels += clamp(corner.z + step, 0, size.z - 1) * slice_area(size);
      GPUSEG_UNROLL
      for (int c = 0; c < Block::kColumns; ++c)
        intensities[c] = Block::has_column(c) ? job.source(voxels[offsets[c]]) : 0;
    });
    GPUSEG_UNROLL
    for (int c = 0; c < Block::kColumns; ++c) {
      if (!Block::has_column(c)) continue;
      shared.along_z[c * Block::kThreads + thread_index()] =
          gaussian.z.add(sums[c][0], intensities[c], kRadius);
      GPUSEG_UNROLL
      for (int i = 0; i < 2 * kRadius; ++i) {
        const u32 sum = i + 1 < 2 * kRadius ? sums[c][i + 1] : gaussian.z.start();
        sums[c][i] = gaussian.z.add(sum, intensities[c], kRadius - 1 - i);
      }
    }
    if (step < 2 * kRadius) continue;
    __syncthreads();
    Block::filter_x(gaussian.x, shared);
    __syncthreads();
    Block::filter_y(gaussian.y, shared, origin + Int3{0, 0, step - 2 * kRadius}, job.size, job.sink);
  }
}

template <class Source, class Sink>
void smooth(const Stream& stream, const Smoothing<Source, Sink>& job) {
  using Wide = SmoothingBlock<GaussianTaps::kMaxRadius>;
  launch(job.max_radius <= 2 ? smooth_kernel<2, Source, Sink>
                             : smooth_kernel<GaussianTaps::kMaxRadius, Source, Sink>,
         stream, blocks_for(job.size, {kSmoothingTile, kSmoothingTile, Wide::kSlices}), Wide::kThreads, job);
}

}  // namespace gpuseg::cuda

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define GPUSEG_SMOOTH(Source, Sink) template void cuda::smooth(const Stream&, const Smoothing<Source, Sink>&)
