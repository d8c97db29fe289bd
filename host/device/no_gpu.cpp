// Takes the place of the folder cuda/ in a build without nvcc.
#include "host/device/gpu.h"
#include "host/error.h"

namespace gpuseg {

GpuSurvey find_gpus() { return {{}, "this build of gpuseg has no CUDA code, as nvcc was not found"}; }

void probe_gpu(int /*gpu*/) { throw Error("{}", find_gpus().problem); }

std::unique_ptr<Executor> make_cuda_executor(int /*gpu*/, int /*host_threads*/) {
  throw Error("{}", find_gpus().problem);
}

}  // namespace gpuseg
