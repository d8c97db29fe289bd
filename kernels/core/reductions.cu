// This file compiles the one histogram and the one prefix sum that all callers share, from CUB and Thrust.

// Thrust would otherwise also compile its kernels for 64-bit indices, which no caller needs.
#define THRUST_FORCE_32_BIT_OFFSET_TYPE

#include <thrust/scan.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <cub/device/device_histogram.cuh>

#include "kernels/core/reductions.h"
#include "kernels/core/temporary_storage.cuh"

namespace gpuseg::cuda {
namespace {

/// This allocator gives Thrust its temporary storage from an executor's pool. Thrust's own would call
/// cudaMalloc and cudaFree, which wait for the whole GPU.
struct ExecutorAllocator {
  using value_type = char;
  Executor* executor;

  char* allocate(std::ptrdiff_t bytes) const { return static_cast<char*>(executor->allocate(bytes)); }
  void deallocate(char* memory, std::size_t /*bytes*/) const noexcept { executor->release(memory); }
};

}  // namespace

void count_bins(const Stream& stream, const Volume<i16>& bins, u32* counts) {
  constexpr i16 kCounts = kHistogramBins + 1;
  const auto samples = static_cast<int>(voxel_count(bins.size()));
  with_temporary_storage(bins.executor(), "queueing a histogram", [&](void* storage, std::size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(storage, bytes, bins.data(), counts, kCounts + 1, i16{0},
                                               kCounts, samples, stream.handle);
  });
}

void exclusive_scan(const Stream& stream, Volume<u32>& values) {
  const CurrentDevice current(stream.device);
  ExecutorAllocator allocator{&values.executor()};
  try {
    thrust::exclusive_scan(thrust::cuda::par_nosync(allocator).on(stream.handle), values.data(),
                           values.data() + voxel_count(values.size()), values.data());
  } catch (const thrust::system_error& error) {
    check(static_cast<cudaError_t>(error.code().value()), "queueing a prefix sum");
  }
}

}  // namespace gpuseg::cuda
