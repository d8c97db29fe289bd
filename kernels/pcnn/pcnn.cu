// The pulse-coupled neural network (PCNN) in CUDA. The output Y needs the slice's maximum activity ξ, so a
// launch must end after each state update. Each launch therefore computes the previous iteration's Y and then
// the next state, and Y lives only in shared memory until the end.
#include <cub/block/block_reduce.cuh>

#include "kernels/core/launch.cuh"
#include "kernels/pcnn/pcnn_math.h"

namespace gpuseg::neuron {
namespace {

using cuda::thread_index;

constexpr int kTile = 32;
constexpr int kThreads = 256;

enum class Phase { kFirst, kMiddle, kLast };

struct Iteration {
  Network network;
  View<const u8> stimulus;
  float* feeding;
  float* linking;
  float* threshold;
  View<const float> last_activity;
  const int* last_peaks;  // max ξ of each slice, as the float's bits
  float* activity;
  int* peaks;
  View<u8> out;
};

struct Greater {
  __device__ int operator()(int a, int b) const { return max(a, b); }
};

using Outputs = float[kTile + 2][kTile + 2];

/// Y for the tile and one neuron around it.
__device__ void fire_tile(const Iteration& job, Int3 origin, Outputs& outputs) {
  constexpr int kSide = kTile + 4;
  __shared__ float activity[kSide][kSide];
  for (int i = thread_index(); i < kSide * kSide; i += kThreads) {
    activity[i / kSide][i % kSide] =
        job.last_activity.clamped(origin + Int3{i % kSide - 2, i / kSide - 2, 0});
  }
  __syncthreads();
  const PulseGenerator generator = job.network.generator(job.last_peaks[origin.z]);
  for (int i = thread_index(); i < square(kTile + 2); i += kThreads) {
    const Int3 at{i % (kTile + 2), i / (kTile + 2), 0};
    const Int3 p = clamp_into(origin + at - Int3{1, 1, 0}, job.stimulus.size) - origin;
    outputs[at.y][at.x] =
        generator.fire([&](int dx, int dy) { return activity[p.y + 2 + dy][p.x + 2 + dx]; });
  }
  __syncthreads();
}

template <Phase kPhase>
__global__ void __launch_bounds__(kThreads) pcnn_kernel(Iteration job) {
  __shared__ Outputs outputs;
  const Int3 size = job.stimulus.size;
  const Int3 origin = cuda::tile_origin(size, {kTile, kTile, 1});
  if constexpr (kPhase != Phase::kFirst) fire_tile(job, origin, outputs);

  const int x = thread_index() % kTile;
  int max_activity = 0;
  GPUSEG_UNROLL
  for (int pass = 0; pass < kTile * kTile / kThreads; ++pass) {
    const int y = pass * (kThreads / kTile) + thread_index() / kTile;
    if (origin.x + x >= size.x || origin.y + y >= size.y) continue;
    const i64 i = offset_of(origin + Int3{x, y, 0}, size);
    const auto output = [&](int dx, int dy) {
      return kPhase == Phase::kFirst ? 0.0F : outputs[y + 1 + dy][x + 1 + dx];
    };
    if constexpr (kPhase == Phase::kLast) {
      job.out[i] = static_cast<u8>(output(0, 0));
    } else {
      State state =
          kPhase == Phase::kFirst ? State{} : State{job.feeding[i], job.linking[i], job.threshold[i]};
      const float activity = job.network.update_state(state, job.stimulus[i], output);
      job.feeding[i] = state.feeding;
      job.linking[i] = state.linking;
      job.threshold[i] = state.threshold;
      job.activity[i] = activity;
      max_activity = max(max_activity, bits_as<int>(activity));
    }
  }
  if constexpr (kPhase != Phase::kLast) {
    using Reduce = cub::BlockReduce<int, kThreads>;
    __shared__ typename Reduce::TempStorage storage;
    max_activity = Reduce(storage).Reduce(max_activity, Greater{});
    if (thread_index() == 0) atomicMax(&job.peaks[origin.z], max_activity);
  }
}

}  // namespace

void run_on_gpu(const Stream& stream, Executor& executor, const Network& network, View<const u8> stimulus,
                View<u8> out) {
  const Int3 size = stimulus.size;
  Volume<float> feeding(executor, size);
  Volume<float> linking(executor, size);
  Volume<float> threshold(executor, size);
  Volume<float> activity(executor, size);
  Volume<float> last_activity(executor, size);
  auto peaks = Volume<int>::zeros(executor, {size.z, network.iterations, 1});
  for (int i = 0; i <= network.iterations; ++i) {
    const Iteration job{network,
                        stimulus,
                        feeding.data(),
                        linking.data(),
                        threshold.data(),
                        last_activity.view(),
                        peaks.view().row(i - 1, 0),
                        activity.data(),
                        peaks.view().row(i, 0),
                        out};
    const auto kernel = i == 0                   ? pcnn_kernel<Phase::kFirst>
                        : i < network.iterations ? pcnn_kernel<Phase::kMiddle>
                                                 : pcnn_kernel<Phase::kLast>;
    cuda::launch(kernel, stream, cuda::blocks_for(size, {kTile, kTile, 1}), kThreads, job);
    std::swap(activity, last_activity);
  }
}

}  // namespace gpuseg::neuron
