// CUDA implementations of the loops in loops.h, except `reduce`, which is in reduce.cuh.
#pragma once

#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include "kernels/core/grid_index.h"
#include "kernels/core/launch.cuh"
#include "kernels/core/masked_loops.h"

namespace gpuseg::cuda {

inline constexpr int kLoopThreads = 256;
// Most blocks per multiprocessor. Each histogram block clears and merges a whole table, so there are few.
inline constexpr int kSelectBlocksPerMultiprocessor = 32;
inline constexpr int kHistogramBlocksPerMultiprocessor = 4;

/// A grid-stride loop over a 3D grid, for a one-dimensional launch. Consecutive threads take consecutive
/// voxels. Each thread divides once, and then steps by addition with carry.
struct GridWalk {
  Int3 grid;
  Int3 stride;

  GridWalk(Int3 size, int blocks) : grid(size), stride(position_of(blocks * kLoopThreads, size)) {}

  template <class Visit>
  __device__ void operator()(const Visit& visit) const {
    Int3 p = position_of(static_cast<int>(blockIdx.x) * kLoopThreads + thread_index(), grid);
    while (p.z < grid.z) {
      visit(p);
      p = p + stride;
      if (p.x >= grid.x) p.x -= grid.x, ++p.y;
      if (p.y >= grid.y) p.y -= grid.y, ++p.z;
    }
  }
};

inline int loop_blocks(const Stream& stream, Int3 grid, int per_multiprocessor) {
  return static_cast<int>(min<i64>(ceil_div<i64>(voxel_count(grid), kLoopThreads),
                                   i64{per_multiprocessor} * stream.multiprocessors));
}

/// Rows are padded to whole words, so each warp stays together and its ballot is one word of the mask.
template <class Op>
__global__ void __launch_bounds__(kLoopThreads) select_kernel(GridWalk walk, Op op, BitView<u32> out) {
  walk([&](Int3 p) {
    const u32 word = __ballot_sync(kWholeWarp, p.x < out.size.x && op(p));
    if (p.x % kWordBits == 0) out.words[{p.x / kWordBits, p.y, p.z}] = word;
  });
}

/// Each block counts in shared memory. A thread adds a run of equal bins at once, so that a constant
/// background does not contend for one counter. cub::DeviceHistogram counts this many bins in global memory,
/// which touches seven times as many memory sectors.
template <class Op>
__global__ void __launch_bounds__(kLoopThreads) histogram_kernel(GridWalk walk, Op op, View<u32> counts) {
  __shared__ u32 table[kHistogramBins];
  for (int i = thread_index(); i < kHistogramBins; i += kLoopThreads) table[i] = 0;
  __syncthreads();
  int run_bin = 0;
  u32 run = 0;
  walk([&](Int3 p) {
    const int bin = op(p);
    if (bin == kNoBin) return;
    if (bin != run_bin) {
      atomicAdd(&table[run_bin], run);
      run_bin = bin;
      run = 0;
    }
    ++run;
  });
  atomicAdd(&table[run_bin], run);
  __syncthreads();
  for (int i = thread_index(); i < kHistogramBins; i += kLoopThreads) {
    if (table[i] != 0) atomicAdd(&counts[i], table[i]);
  }
}

template <class Op>
void select(const Stream& stream, const Op& op, BitView<u32> out) {
  const Int3 padded = out.words.size * Int3{kWordBits, 1, 1};
  const int blocks = loop_blocks(stream, padded, kSelectBlocksPerMultiprocessor);
  launch(select_kernel<Op>, stream, blocks, kLoopThreads, GridWalk(padded, blocks), op, out);
}

template <class Op>
std::vector<i64> histogram(const Stream& stream, Executor& executor, Int3 grid, const Op& op) {
  auto table = Volume<u32>::zeros(executor, {kHistogramBins, 1, 1});
  const int blocks = loop_blocks(stream, grid, kHistogramBlocksPerMultiprocessor);
  launch(histogram_kernel<Op>, stream, blocks, kLoopThreads, GridWalk(grid, blocks), op, table.view());
  const std::vector<u32> counts = table.download();
  return {counts.begin(), counts.end()};
}

template <class Op>
void for_each(const Stream& stream, Int3 grid, const Op& op) try {
  const CurrentDevice current(stream.device);
  for_index_ranges(grid, op, [&](const auto& op_at, int count) {
    thrust::for_each_n(thrust::cuda::par_nosync.on(stream.handle), thrust::counting_iterator<int>(0), count,
                       op_at);
  });
} catch (const thrust::system_error& error) {
  check(static_cast<cudaError_t>(error.code().value()), "launching a kernel");
}

}  // namespace gpuseg::cuda

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define GPUSEG_FOR_EACH(Op) template void cuda::for_each(const Stream&, Int3, const Op&)
#define GPUSEG_GENERATE(Op) GPUSEG_FOR_EACH(Store<Op>)
#define GPUSEG_SELECT(Op) template void cuda::select(const Stream&, const Op&, BitView<u32>)
#define GPUSEG_HISTOGRAM(Op) \
  template std::vector<i64> cuda::histogram(const Stream&, Executor&, Int3, const Op&)
// NOLINTEND(bugprone-macro-parentheses)
