// This file lists the machine's GPUs, and tests whether one can take work now.
#include <fmt/format.h>

#include "host/device/cuda/gpu_memory.h"
#include "host/device/gpu.h"
#include "kernels/core/cuda_check.h"
#include "kernels/core/current_device.h"
#include "kernels/core/probe.h"

namespace gpuseg {

GpuSurvey find_gpus() {
  constexpr int kLeastDriver = CUDART_VERSION >= 13000 ? 580 : 525;
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    cudaGetLastError();
    // CUDA reports a missing driver as one that is too old.
    if (status != cudaErrorInsufficientDriver) return {{}, cudaGetErrorString(status)};
    return {{},
            fmt::format("no NVIDIA driver for CUDA {} is installed; that takes version {} or later",
                        CUDART_VERSION / 1000, kLeastDriver)};
  }
  GpuSurvey survey{{}, count == 0 ? "no CUDA device was found" : ""};
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    if (const cudaError_t status = cudaGetDeviceProperties(&properties, index); status != cudaSuccess) {
      survey.problem =
          fmt::format("cuda:{} cannot be queried: {}", index, cudaGetErrorString(cudaGetLastError()));
    } else {
      survey.gpus.push_back(
          {index, properties.name, properties.major, properties.minor, properties.totalGlobalMem});
    }
  }
  return survey;
}

void probe_gpu(int gpu) {
  // A GPU with less free memory than this counts as full. Labelling a brain at 1 mm takes about this much.
  constexpr std::size_t kMinFreeBytes = 256 << 20;
  const cuda::CurrentDevice current(gpu);
  if (const std::size_t bytes = GpuMemory::of(gpu).available_bytes(); bytes < kMinFreeBytes)
    throw GpuOutOfMemory(fmt::format("its memory is full, with {} MiB free", bytes >> 20));
  cuda::check_kernels_run(gpu);
}

}  // namespace gpuseg
