// Trains the perceptron by minimising the cross-entropy with Adam, in floats. Every sum has a fixed order, so
// the weights are the same on every processor and for any number of threads.
#pragma once

#include <functional>

#include "kernels/brain/classify.h"
#include "kernels/core/exact_math.h"
#include "kernels/core/random.h"

namespace gpuseg::learning {

/// A batch is split into this many shards. Each shard sums the gradient over its examples in order, and the
/// batch's gradient is the sum of the shards' gradients.
inline constexpr int kShards = 4;
inline constexpr int kShardExamples = 128;
inline constexpr int kBatchExamples = kShards * kShardExamples;

struct TrainingJob {
  View<const u8> rows;  // Each row holds all the inputs of one example.
  const u8* classes;    // This array holds each example's true class.
  int class_count;
  int steps;
  u64 seed;

  /// Returns the index of the randomly drawn example at position `place` in the batch of a step.
  GPUSEG_HD int example(int step, int place) const {
    return static_cast<int>((Random(seed, u64{kBatchExamples} * step + place).bits() >> 32) * rows.size.y >>
                            32);
  }
  /// Returns a step's learning rate. The rate rises briefly at first, which replaces Adam's bias correction,
  /// and then falls linearly to 0.
  GPUSEG_HD float learning_rate(int step) const {
    constexpr float kPeakRate = 6e-3F;
    constexpr float kWarmUp = 0.02F;  // The rate rises during this fraction of the steps.
    const float done = static_cast<float>(step + 1) / static_cast<float>(steps);
    return kPeakRate * min(done / kWarmUp, 1 - done);
  }
  GPUSEG_HD Perceptron::Layer layer(int index) const { return Perceptron::layer(index, rows.size.x); }
  GPUSEG_HD int units_in_use(int index) const {
    return index + 1 < Perceptron::kLayers ? layer(index).width : class_count;
  }
};

/// Returns exp(other_score − score). The sum of this over all classes is the inverse of the softmax
/// probability of the class with `score`.
GPUSEG_HD float odds_against(float score, float other_score) {
  return exact_exp(clamp(other_score - score, -kMaxLogOdds, kMaxLogOdds));
}

/// The perceptron's weights, and Adam's first and second moments of each weight's gradient.
struct Parameters {
  float *weights, *first_moments, *second_moments;

  /// Updates weight `i` by one step of Adam, with β₁ = 0.9 and β₂ = 0.99. `gradient(shard)` returns the
  /// weight's gradient in one shard of the batch.
  template <class Gradient>
  GPUSEG_HD void update(int i, const Gradient& gradient, float rate) const {
    // The sum starts just above 0, so that an inactive unit's moments never become denormal numbers, which
    // are slow.
    float sum = 1e-12F;
    GPUSEG_UNROLL
    for (int shard = 0; shard < kShards; ++shard) sum += gradient(shard);
    first_moments[i] += 0.1F * (sum - first_moments[i]);
    second_moments[i] += 0.01F * (square(sum) - second_moments[i]);
    weights[i] -= rate * first_moments[i] / (sqrtf(second_moments[i]) + 1e-3F);
  }
};

/// Trains a perceptron from the weights of `start`, and returns it. The job's examples must be in the
/// executor's memory. `progress` receives the fraction of the steps that is done.
Perceptron train(Executor& executor, const TrainingJob& job, const Perceptron& start,
                 const std::function<void(double)>& progress);

/// These functions run the training steps from `begin` up to, but not including, `end`.
void take_steps_on_cpu(Executor& executor, const TrainingJob& job, Parameters parameters, int begin, int end);
void take_steps_on_gpu(const Stream& stream, Executor& executor, const TrainingJob& job,
                       Parameters parameters, int begin, int end);

}  // namespace gpuseg::learning
