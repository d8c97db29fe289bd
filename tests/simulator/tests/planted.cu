#include <cooperative_groups.h>

#include <cub/util_device.cuh>

#include "kernels/core/launch.cuh"
#include "tests/simulator/tests/planted.h"

namespace gpuseg::planted {
namespace {

using cuda::launch;
using cuda::thread_index;

__global__ void reverse_kernel(int* values, bool with_barrier) {
  __shared__ int tile[kThreads];
  tile[thread_index()] = values[thread_index()];
  if (with_barrier) __syncthreads();
  values[thread_index()] = tile[kThreads - 1 - thread_index()];
}

__global__ void count_kernel(int* total, bool atomically) {
  __shared__ int counter;
  if (thread_index() == 0) counter = 0;
  __syncthreads();
  if (atomically) {
    atomicAdd(&counter, 1);
  } else {
    ++counter;
  }
  __syncthreads();
  if (thread_index() == 0) *total = counter;
}

__global__ void swap_kernel(int* values, bool with_warp_barrier) {
  __shared__ int tile[kThreads];
  tile[thread_index()] = values[thread_index()];
  if (with_warp_barrier) __syncwarp();
  values[thread_index()] = tile[thread_index() ^ 1];
}

__global__ void read_shared_kernel(int* out, int index) {
  __shared__ int tile[4];
  tile[thread_index()] = 7;
  *out = tile[index];
}

__global__ void copy_kernel(const int* from, int* to, int stride) {
  const i64 i = i64{blockIdx.x} * blockDim.x + threadIdx.x;
  to[i] = from[i * stride];
}

__global__ void copy_wide_kernel(const int4* from, int4* to) { *to = *from; }

__global__ void divide_kernel(int* value, int divisor) { *value /= divisor; }

__global__ void part_ways_kernel(int* values, int first_stray, bool vote) {
  int& own = values[thread_index()];
  if (thread_index() >= first_stray) {
    own = 1;
    __syncthreads();
    atomicMax(&own, 2);
  } else if (vote) {
    own = static_cast<int>(__ballot_sync(cuda::kWholeWarp, own > 0));
  } else {
    __syncthreads();
    own = 3;
  }
}

__global__ void diverge_kernel(volatile int* values) {
  for (int i = 0; i < thread_index(); ++i) values[thread_index()] = i;
  values[thread_index()] = static_cast<int>(__activemask());
}

__global__ void pass_on_kernel(int* values, bool with_barrier) {
  if (threadIdx.x == 0) values[blockIdx.x] = static_cast<int>(blockIdx.x);
  if (with_barrier) cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) values[gridDim.x + blockIdx.x] = values[(blockIdx.x + 1) % gridDim.x];
}

}  // namespace

void reverse(const Stream& stream, int* values, bool with_barrier) {
  launch(reverse_kernel, stream, 1, kThreads, values, with_barrier);
}
void count(const Stream& stream, int* total, int threads, bool atomically) {
  launch(count_kernel, stream, 1, threads, total, atomically);
}
void swap_neighbours(const Stream& stream, int* values, bool with_warp_barrier) {
  launch(swap_kernel, stream, 1, kThreads, values, with_warp_barrier);
}
void read_shared(const Stream& stream, int* out, int index) {
  launch(read_shared_kernel, stream, 1, 1, out, index);
}
void copy(const Stream& stream, const int* from, int* to, unsigned blocks, unsigned threads, int stride) {
  launch(copy_kernel, stream, blocks, threads, from, to, stride);
}
void copy_wide(const Stream& stream, const int* from, int* to) {
  launch(copy_wide_kernel, stream, 1, 1, reinterpret_cast<const int4*>(from), reinterpret_cast<int4*>(to));
}
void divide(const Stream& stream, int* value, int divisor) {
  launch(divide_kernel, stream, 1, 1, value, divisor);
}
void part_ways(const Stream& stream, int* values, int first_stray, bool vote) {
  launch(part_ways_kernel, stream, 1, kThreads, values, first_stray, vote);
}
void diverge_and_meet(const Stream& stream, int* values) {
  launch(diverge_kernel, stream, 1, cuda::kWarpThreads, values);
}
void pass_on(const Stream& stream, int* values, unsigned blocks, bool with_barrier) {
  launch<cuda::Residency::kAllBlocks>(pass_on_kernel, stream, blocks, kThreads, values, with_barrier);
}

int count_devices_in_cub() { return cub::DeviceCount(); }

}  // namespace gpuseg::planted
