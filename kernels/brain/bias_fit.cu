// Compiles the bias fit for the GPU, with an expectation step in which four lanes share a cell.
#include "kernels/brain/bias_program.h"
#include "kernels/image/morphology.cuh"

namespace gpuseg {
namespace bias {

/// A lane takes one row of each of the cell's slices, so that a row's samples share most of their polynomial.
__device__ __forceinline__ void sum_residuals(cuda::CooperativeGrid& team, const SumResiduals& step) {
  struct alignas(16) Row {
    Sample of[kCellSide];
  };
  const auto cells = static_cast<int>(voxel_count(step.cells.size));
  cuda::for_own(round_up(cells * kCellSide, cuda::kWarpThreads), [&](int thread) {
    const int cell = thread / kCellSide;
    ResidualSums sums;
    const auto sum = [&](auto constant) {
      const Estimate now = *step.estimate;
      const Int3 first = position_of(cell, step.cells.size) * kCellSide + Int3{0, thread % kCellSide, 0};
      GPUSEG_NO_UNROLL
      for (int z = 0; z < kCellSide; ++z) {
        const Row row = reinterpret_cast<const Row*>(
            step.flat.data)[(cell * kCellSide + z) * kCellSide + thread % kCellSide];
        GPUSEG_UNROLL
        for (int x = 0; x < kCellSide; ++x)
          SumResiduals::add<decltype(constant)::value>(now, row.of[x],
                                                       (first + Int3{x, 0, z}) * step.lattice.stride, sums);
      }
    };
    if (cell < cells && step.has_samples(cell)) step.with_mode(sum);
    GPUSEG_UNROLL
    for (int& part : sums.of) {
      part += __shfl_xor_sync(cuda::kWholeWarp, part, 1);
      part += __shfl_xor_sync(cuda::kWholeWarp, part, 2);
    }
    if (cell < cells && thread % kCellSide == 0) step.cells[cell] = sums;
  });
  team.synchronise();
}

}  // namespace bias

GPUSEG_PROGRAM(bias::FitField);

}  // namespace gpuseg
