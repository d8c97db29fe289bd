#include "kernels/core/launch.cuh"
#include "kernels/core/probe.h"

namespace gpuseg::cuda {

__global__ void probe_kernel() {}

void launch_probe(const Stream& stream) { launch(probe_kernel, stream, 1, 1); }

}  // namespace gpuseg::cuda
