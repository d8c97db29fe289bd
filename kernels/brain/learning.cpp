// Trains the perceptron on the CPU. Each thread takes one shard, which is a part of the batch, and each
// vector lane takes one example.
#include "kernels/brain/learning.h"

#include <algorithm>

#include "kernels/brain/dense.h"
#include "kernels/core/loops.h"

namespace gpuseg::learning {
namespace {

using dense::kLanes;

class Shard {
 public:
  explicit Shard(const TrainingJob& job)
      : job_(job),
        gradient_(job.layer(Perceptron::kLayers).start + dense::kRowsAtOnce * Perceptron::kFirstWidth) {
    // Each layer gets an extra input that is always 1, which gives the biases their gradient. The rows after
    // that input are 0, so they add nothing.
    for (int l = 0; l < Perceptron::kLayers; ++l)
      std::fill_n(activations_.units[l][job.layer(l).inputs], kLanes, 1.0F);
  }

  void run(const float* weights, int step, int shard) {
    std::ranges::fill(gradient_, 0.0F);
    int chosen[kShardExamples];
    for (int i = 0; i < kShardExamples; ++i) {
      chosen[i] = job_.example(step, shard * kShardExamples + i);
      __builtin_prefetch(&job_.rows[{0, chosen[i], 0}]);
      __builtin_prefetch(&job_.rows[{job_.rows.size.x - 1, chosen[i], 0}]);
      __builtin_prefetch(&job_.classes[chosen[i]]);
    }
    for (const int* block = chosen; block < chosen + kShardExamples; block += kLanes) {
      load_inputs(block);
      dense::forward(weights, job_.rows.size.x, job_.class_count, activations_);
      score_errors(block);
      for (int l = Perceptron::kLayers - 1; l >= 0; --l) backward(weights, l);
    }
  }

  [[nodiscard]] const float* gradient() const { return gradient_.data(); }

 private:
  /// Converts the bytes of 32 examples to the first layer's inputs, with one example in each lane. It moves
  /// four bytes of each example at a time.
  void load_inputs(const int* block) {
    const int inputs = job_.rows.size.x;
    alignas(64) u32 rows[kLanes][ceil_div(kMaxInputs, 4)];
    for (int lane = 0; lane < kLanes; ++lane) {
      rows[lane][(inputs - 1) / 4] = 0;
      memcpy(rows[lane], &job_.rows[{0, block[lane], 0}], inputs);
    }
    for (int first = 0; first < inputs; first += 4) {
      alignas(64) u32 words[kLanes];
      for (int lane = 0; lane < kLanes; ++lane) words[lane] = rows[lane][first / 4];
      for (int i = first; i < min(first + 4, inputs); ++i) {
        GPUSEG_ONE_VECTOR
        for (int lane = 0; lane < kLanes; ++lane)
          activations_.units[0][i][lane] = input_of(static_cast<u8>(words[lane] >> i % 4 * 8));
      }
    }
  }

  /// Computes the gradient of the cross-entropy with respect to the scores, which is the softmax minus the
  /// one-hot label.
  void score_errors(const int* block) {
    const auto& scores = activations_.units[Perceptron::kLayers];
    auto& errors = errors_.units[Perceptron::kLayers];
    for (int c = 0; c < job_.class_count; ++c) {
      float odds[kLanes] = {};
      for (int other = 0; other < job_.class_count; ++other) {
        for (int lane = 0; lane < kLanes; ++lane)
          odds[lane] += odds_against(scores[c][lane], scores[other][lane]);
      }
      for (int lane = 0; lane < kLanes; ++lane) errors[c][lane] = 1 / odds[lane];
    }
    for (int lane = 0; lane < kLanes; ++lane) errors[job_.classes[block[lane]]][lane] -= 1;
  }

  void backward(const float* weights, int l) {
    const Perceptron::Layer layer = job_.layer(l);
    const auto& in = activations_.units[l];
    const auto& errors = errors_.units[l + 1];
    for (int unit = 0; unit < layer.width; unit += kLanes) {
      alignas(64) float by_lane[kLanes][kLanes];
      dense::transpose(errors[unit], by_lane[0]);
      float* to = &gradient_[layer.start + unit];
      const i64 width = layer.width;
      dense::multiply(
          {in[0], kLanes, 1}, layer.inputs + 1, kLanes, by_lane[0], kLanes,
          [&](int row, int j) { return to[row * width + j]; },
          [&](int row, int j, float sum) { to[row * width + j] = sum; });
    }
    if (l == 0) return;
    auto& earlier = errors_.units[l];
    dense::multiply(
        {weights + layer.start, layer.width, 1}, layer.inputs, job_.units_in_use(l), errors[0], kLanes,
        [](int, int) { return 0.0F; },
        [&](int unit, int lane, float sum) { earlier[unit][lane] = in[unit][lane] > 0 ? sum : 0.0F; });
  }

  dense::Activations activations_{};
  dense::Activations errors_{};
  TrainingJob job_;
  std::vector<float> gradient_;
};

}  // namespace

void take_steps_on_cpu(Executor& executor, const TrainingJob& job, Parameters parameters, int begin,
                       int end) {
  std::vector<Shard> shards(kShards, Shard(job));
  std::array<const float*, kShards> gradients{};
  std::ranges::transform(shards, gradients.begin(), &Shard::gradient);
  for (int step = begin; step < end; ++step) {
    executor.parallel_for(kShards, [&](i64 first, i64 last) {
      for (auto s = static_cast<int>(first); s < last; ++s)
        vectorised([&] { shards[s].run(parameters.weights, step, s); });
    });
    vectorised([=, rate = job.learning_rate(step), count = job.layer(Perceptron::kLayers).start] {
      GPUSEG_INDEPENDENT
      for (int i = 0; i < count; ++i)
        parameters.update(
            i, [&](int shard) { return gradients[shard][i]; }, rate);
    });
  }
}

Perceptron train(Executor& executor, const TrainingJob& job, const Perceptron& start,
                 const std::function<void(double)>& progress) {
  constexpr int kStepsAtOnce = 500;
  auto weights = Volume<float>::upload(executor, start.weights);
  auto moments = Volume<float>::zeros(executor, {weights.size().x, 2, 1});
  const Parameters parameters{weights.data(), moments.view().row(0, 0), moments.view().row(1, 0)};
  for (int step = 0; step < job.steps; step += kStepsAtOnce) {
    const int end = min(step + kStepsAtOnce, job.steps);
    dispatch(
        executor, job.rows.size,
        [&](const auto& stream) { take_steps_on_gpu(stream, executor, job, parameters, step, end); },
        [&] { take_steps_on_cpu(executor, job, parameters, step, end); });
    executor.wait();
    progress(static_cast<double>(end) / job.steps);
  }
  return {start.inputs, weights.download()};
}

}  // namespace gpuseg::learning
