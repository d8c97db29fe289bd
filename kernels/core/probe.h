// A test of whether a GPU can run this build's kernels.
#pragma once

#include "kernels/core/executor.h"

namespace gpuseg::cuda {

/// Launches an empty kernel, and does not wait. Throws CudaError if the build has no code for the GPU.
void launch_probe(const Stream& stream);

}  // namespace gpuseg::cuda
