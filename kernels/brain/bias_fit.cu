// This file compiles the bias fit for the GPU, with an expectation step in which four lanes share a block of
// samples.
#include "kernels/brain/bias_program.h"
#include "kernels/image/morphology.cuh"

namespace gpuseg {
namespace bias {

/// Sums the residuals of every block of samples. A lane takes one row from each of the block's slices, so
/// that its samples share most of their polynomial.
__device__ __forceinline__ void sum_residuals(cuda::CooperativeGrid& threads, const SumResiduals& step) {
  struct alignas(16) Row {
    Sample of[kBlockSide];
  };
  const auto blocks = static_cast<int>(voxel_count(step.blocks.size));
  cuda::for_own(round_up(blocks * kBlockSide, cuda::kWarpThreads), [&](int thread) {
    const int block = thread / kBlockSide;
    ResidualSums sums;
    const auto sum = [&](auto constant) {
      const Estimate now = *step.estimate;
      const Int3 first = position_of(block, step.blocks.size) * kBlockSide + Int3{0, thread % kBlockSide, 0};
      GPUSEG_NO_UNROLL
      for (int z = 0; z < kBlockSide; ++z) {
        const Row row = reinterpret_cast<const Row*>(
            step.flat.data)[(block * kBlockSide + z) * kBlockSide + thread % kBlockSide];
        GPUSEG_UNROLL
        for (int x = 0; x < kBlockSide; ++x)
          SumResiduals::add<decltype(constant)::value>(now, row.of[x],
                                                       (first + Int3{x, 0, z}) * step.lattice.stride, sums);
      }
    };
    if (block < blocks && step.has_samples(block)) step.with_mode(sum);
    GPUSEG_UNROLL
    for (int& part : sums.of) {
      part += __shfl_xor_sync(cuda::kWholeWarp, part, 1);
      part += __shfl_xor_sync(cuda::kWholeWarp, part, 2);
    }
    if (block < blocks && thread % kBlockSide == 0) step.blocks[block] = sums;
  });
  threads.synchronise();
}

}  // namespace bias

GPUSEG_PROGRAM(bias::FitField);

}  // namespace gpuseg
