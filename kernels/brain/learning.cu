// Trains the perceptron in one cooperative CUDA kernel, with two grid barriers in each step. First each warp
// takes one example forwards and backwards, with a lane for each unit. Then each thread takes one weight,
// sums its gradient over the batch, and updates it.
#include <cooperative_groups.h>

#include "kernels/brain/learning.h"
#include "kernels/core/walk.cuh"

namespace gpuseg::learning {
namespace {

using cuda::kWarpThreads;
using cuda::lane_index;

constexpr int kThreads = 128;
constexpr int kLayers = Perceptron::kLayers;

/// The activations and errors of one example, from which the weights' gradients are summed.
struct Trace {
  /// Each row holds one layer's inputs, followed by a 1 for its biases. The last row holds the class scores.
  float inputs[kLayers + 1][kMaxInputs + 4];
  float errors[kLayers][Perceptron::kFirstWidth];
};

template <class Op>
__device__ void for_units(int count, const Op& op) {
  for (int unit = lane_index(); unit < count; unit += kWarpThreads) op(unit);
  __syncwarp();
}

__device__ void trace_example(const TrainingJob& job, const float* weights, int example, Trace& trace) {
  for_units(job.rows.size.x + 1, [&](int i) {
    trace.inputs[0][i] = i < job.rows.size.x ? input_of(job.rows[{i, example, 0}]) : 1;
  });
  GPUSEG_UNROLL
  for (int l = 0; l < kLayers; ++l) {
    const Perceptron::Layer layer = job.layer(l);
    if (lane_index() == 0) trace.inputs[l + 1][layer.width] = 1;
    for_units(job.units_in_use(l), [&](int unit) {
      const float* column = weights + layer.start + unit;
      float sum = column[int{layer.inputs * layer.width}];
      for (int i = 0; i < layer.inputs; ++i)
        sum = fmaf(column[int{i * layer.width}], trace.inputs[l][i], sum);
      trace.inputs[l + 1][unit] = l + 1 < kLayers ? max(sum, 0.0F) : sum;
    });
  }
  for_units(kMaxClasses, [&](int c) {
    const float* scores = trace.inputs[kLayers];
    float odds = 0;
    for (int other = 0; other < job.class_count && c < job.class_count; ++other)
      odds += odds_against(scores[c], scores[other]);
    trace.errors[kLayers - 1][c] =
        c < job.class_count ? 1 / odds - (c == job.classes[example] ? 1.0F : 0.0F) : 0;
  });
  GPUSEG_UNROLL
  for (int l = kLayers - 1; l > 0; --l) {
    const Perceptron::Layer layer = job.layer(l);
    for_units(layer.inputs, [&](int i) {
      float sum = 0;
      for (int unit = 0; unit < job.units_in_use(l); ++unit)
        sum = fmaf(weights[layer.start + i * layer.width + unit], trace.errors[l][unit], sum);
      trace.errors[l - 1][i] = trace.inputs[l][i] > 0 ? sum : 0;
    });
  }
}

__device__ void update_weight(const TrainingJob& job, Parameters parameters, int weight, const Trace* traces,
                              float rate) {
  const int l = weight < job.layer(1).start ? 0 : weight < job.layer(2).start ? 1 : 2;
  const Perceptron::Layer layer = job.layer(l);
  const int input = (weight - layer.start) / layer.width;
  const int unit = (weight - layer.start) % layer.width;
  float sums[kShards] = {};
#pragma unroll 4
  for (int i = 0; i < kShardExamples; ++i) {
    GPUSEG_UNROLL
    for (int shard = 0; shard < kShards; ++shard) {
      const Trace& trace = traces[shard * kShardExamples + i];
      sums[shard] = fmaf(trace.inputs[l][input], trace.errors[l][unit], sums[shard]);
    }
  }
  parameters.update(
      weight, [&](int shard) { return sums[shard]; }, rate);
}

__global__ void __launch_bounds__(kThreads, 1)
    learning_kernel(TrainingJob job, Parameters parameters, int begin, int end, Trace* traces) {
  for (int step = begin; step < end; ++step) {
    cuda::for_own(kBatchExamples * kWarpThreads, [&](int thread) {
      trace_example(job, parameters.weights, job.example(step, thread / kWarpThreads),
                    traces[thread / kWarpThreads]);
    });
    cooperative_groups::this_grid().sync();
    cuda::for_own(job.layer(kLayers).start, [&](int weight) {
      update_weight(job, parameters, weight, traces, job.learning_rate(step));
    });
    cooperative_groups::this_grid().sync();
  }
}

}  // namespace

void take_steps_on_gpu(const Stream& stream, Executor& executor, const TrainingJob& job,
                       Parameters parameters, int begin, int end) {
  Volume<Trace> traces(executor, kBatchExamples);
  cuda::launch<cuda::Residency::kAllBlocks>(
      learning_kernel, stream, min(stream.multiprocessors, kBatchExamples * kWarpThreads / kThreads),
      kThreads, job, parameters, begin, end, traces.data());
}

}  // namespace gpuseg::learning
