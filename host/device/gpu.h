// These functions find the machine's GPUs and make executors on them, without exposing any CUDA type.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/core/executor.h"

namespace gpuseg {

struct Gpu {
  int index = 0;
  std::string name;
  int major = 0, minor = 0;  // The GPU's compute capability is `major`.`minor`.
  std::size_t memory_bytes = 0;
};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  std::string problem;  // `problem` says why there is no GPU, or why one was left out.
};

/// Lists the machine's GPUs. It makes no CUDA context and throws nothing.
GpuSurvey find_gpus();

/// Makes the GPU's context. Throws CudaError if the GPU is busy, full or faulted, or cannot run this build's
/// kernels.
void probe_gpu(int gpu);

/// Returns an executor with a stream of its own. The calling thread's current device stays unchanged.
std::unique_ptr<Executor> make_cuda_executor(int gpu, int host_threads);

/// Describes one GPU without querying the others. Throws CudaError if there is no such GPU.
Gpu gpu_at(int index);

/// Makes `stream` wait for all the work queued so far on `other`, which is any stream of the same GPU.
void follow(const Stream& stream, void* other);

/// Allocates GPU memory that may outlive every executor. Freeing it waits for the whole GPU, so it is safe to
/// drop while a stream still uses it.
std::shared_ptr<void> allocate_result(int gpu, std::size_t bytes);

}  // namespace gpuseg
