// The multilayer perceptron in one CUDA kernel: a thread takes a voxel from its inputs to its label in
// registers. The weights sit in shared memory, where a warp reads four at a time as a broadcast.
#include "kernels/brain/classify_ops.h"
#include "kernels/core/loops.cuh"

namespace gpuseg {

GPUSEG_FOR_EACH(ApplyBayes);
GPUSEG_GENERATE(Softmax);

namespace cuda {
namespace {

constexpr int kMaxWeights = Perceptron::layer(Perceptron::kLayers, kMaxInputs).start;
constexpr int kBlocksPerMultiprocessor = 4;  // few, since each block copies the weights to shared memory

template <int kWidth>
struct LayerSums {
  float sums[kWidth];

  __device__ explicit LayerSums(const float4* biases) {
    GPUSEG_UNROLL
    for (int i = 0; i < kWidth; i += 4) {
      const float4 four = biases[i / 4];
      sums[i] = four.x, sums[i + 1] = four.y, sums[i + 2] = four.z, sums[i + 3] = four.w;
    }
  }
  __device__ void add_input(const float4* row, float input) {
    GPUSEG_UNROLL
    for (int i = 0; i < kWidth; i += 4) {
      const float4 four = row[i / 4];
      sums[i] = accumulate(sums[i], four.x, input);
      sums[i + 1] = accumulate(sums[i + 1], four.y, input);
      sums[i + 2] = accumulate(sums[i + 2], four.z, input);
      sums[i + 3] = accumulate(sums[i + 3], four.w, input);
    }
  }
};

__device__ void label_voxel(const ClassifyJob& job, const float4* weights, i64 voxel) {
  const int inputs = job.taps.size.x;
  const auto row = [&](int layer, int input) {
    const Perceptron::Layer shape = Perceptron::layer(layer, inputs);
    return weights + (shape.start + input * shape.width) / 4;
  };
  LayerSums<Perceptron::kFirstWidth> first(row(0, inputs));
  for (int i = 0; i < inputs; ++i) first.add_input(row(0, i), input_of(job.planes[voxel + job.taps[i]]));

  LayerSums<Perceptron::kSecondWidth> second(row(1, Perceptron::kFirstWidth));
  GPUSEG_UNROLL
  for (int i = 0; i < Perceptron::kFirstWidth; ++i) second.add_input(row(1, i), rectify(first.sums[i]));

  label_by_score(job, voxel, [&](int c) {
    const auto weight = [&](int input) { return reinterpret_cast<const float*>(row(2, input))[c]; };
    float score = weight(Perceptron::kSecondWidth);
    GPUSEG_UNROLL
    for (int i = 0; i < Perceptron::kSecondWidth; ++i)
      score = accumulate(score, weight(i), rectify(second.sums[i]));
    return score;
  });
}

/// Each block loads the weights once and then runs a grid-stride loop.
__global__ void __launch_bounds__(kLoopThreads)
    perceptron_kernel(GridWalk walk, ClassifyJob job, const float* weights) {
  __shared__ float4 own_weights[kMaxWeights / 4];
  const int count = Perceptron::layer(Perceptron::kLayers, job.taps.size.x).start / 4;
  for (int i = thread_index(); i < count; i += kLoopThreads)
    own_weights[i] = reinterpret_cast<const float4*>(weights)[i];
  __syncthreads();
  walk([&](Int3 p) {
    if (job.planes[p] != 0) label_voxel(job, own_weights, offset_of(p, job.planes.size));
  });
}

}  // namespace

void apply_perceptron(const Stream& stream, const ClassifyJob& job, const float* weights) {
  const int blocks = loop_blocks(stream, job.planes.size, kBlocksPerMultiprocessor);
  launch(perceptron_kernel, stream, blocks, kLoopThreads, GridWalk(job.planes.size, blocks), job, weights);
}

}  // namespace cuda
}  // namespace gpuseg
