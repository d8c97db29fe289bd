// This file tests whether a GPU can run this build's kernels.
#pragma once

namespace gpuseg::cuda {

/// Throws CudaError if the build has no code for this GPU, or if the GPU cannot launch cooperative kernels.
/// The GPU must be the current one.
void check_kernels_run(int gpu);

}  // namespace gpuseg::cuda
