#include "host/brain/training/fitting.h"

#include <array>

#include "kernels/brain/dense.h"
#include "kernels/core/vectorised.h"

namespace gpuseg::train {
namespace {

using dense::kLanes;

constexpr int kShards = 4;  // fixed, so that the order of summation does not depend on the thread count
constexpr int kBlocksInShard = 4;

using ClassOfLabel = std::array<u8, 256>;

ClassOfLabel class_of_label(const std::vector<Tissue>& tissues) {
  ClassOfLabel classes{};
  for (std::size_t i = 0; i < tissues.size(); ++i) classes[tissues[i].label] = static_cast<u8>(i);
  return classes;
}

/// The gradient over a part of a batch.
class Shard {
 public:
  Shard(const Examples& examples, const std::vector<Tissue>& tissues)
      : examples_(examples), class_of_(class_of_label(tissues)), classes_(static_cast<int>(tissues.size())) {
    // A unit that is always 1 gives the biases their gradient. The rows after it are 0, so they add nothing.
    for (int l = 0; l < Perceptron::kLayers; ++l)
      std::fill_n(activations_.units[l][Perceptron::layer(l, examples.inputs).inputs], kLanes, 1.0F);
  }

  void run(const Perceptron& perceptron, Random random) {
    gradient_.assign(perceptron.weights.size() + i64{dense::kRowsAtOnce} * Perceptron::kFirstWidth, 0.0F);
    i64 chosen[kBlocksInShard][kLanes];
    for (auto& block : chosen) {
      for (i64& example : block) {
        example = random.below(examples_.size());
        __builtin_prefetch(examples_.row(example));
        __builtin_prefetch(&examples_.labels[example]);
      }
    }
    for (const auto& block : chosen) {
      for (int lane = 0; lane < kLanes; ++lane) {
        for (int i = 0; i < perceptron.inputs; ++i)
          activations_.units[0][i][lane] = input_of(examples_.row(block[lane])[i]);
      }
      dense::forward(perceptron.weights.data(), perceptron.inputs, classes_, activations_);
      score_errors(block);
      for (int l = Perceptron::kLayers - 1; l >= 0; --l) backward(perceptron, l);
    }
  }

  [[nodiscard]] const float* gradient() const { return gradient_.data(); }

 private:
  /// The gradient of the cross-entropy with respect to the scores: the softmax minus the one-hot label.
  void score_errors(const i64 (&block)[kLanes]) {
    const auto& scores = activations_.units[Perceptron::kLayers];
    auto& errors = errors_.units[Perceptron::kLayers];
    for (int c = 0; c < classes_; ++c) {
      float odds[kLanes] = {};
      for (int other = 0; other < classes_; ++other) {
        for (int lane = 0; lane < kLanes; ++lane)
          odds[lane] += exact_exp(clamp(scores[other][lane] - scores[c][lane], -20.0F, 20.0F));
      }
      for (int lane = 0; lane < kLanes; ++lane) errors[c][lane] = 1 / odds[lane];
    }
    for (int lane = 0; lane < kLanes; ++lane) errors[class_of_[examples_.labels[block[lane]]]][lane] -= 1;
  }

  void backward(const Perceptron& perceptron, int l) {
    const Perceptron::Layer layer = Perceptron::layer(l, perceptron.inputs);
    const int used = l + 1 < Perceptron::kLayers ? layer.width : classes_;
    const auto& in = activations_.units[l];
    const auto& errors = errors_.units[l + 1];
    alignas(64) float by_lane[kLanes][Perceptron::kFirstWidth] = {};
    for (int unit = 0; unit < used; ++unit) {
      for (int lane = 0; lane < kLanes; ++lane) by_lane[lane][unit] = errors[unit][lane];
    }
    for (int unit = 0; unit < layer.width; unit += kLanes) {
      float* to = &gradient_[layer.start + unit];
      const i64 width = layer.width;
      dense::multiply(
          {in[0], kLanes, 1}, layer.inputs + 1, kLanes, &by_lane[0][unit], Perceptron::kFirstWidth,
          [&](int row, int j) { return to[row * width + j]; },
          [&](int row, int j, float sum) { to[row * width + j] = sum; });
    }
    if (l == 0) return;
    auto& earlier = errors_.units[l];
    dense::multiply(
        {&perceptron.weights[layer.start], layer.width, 1}, layer.inputs, used, errors[0], kLanes,
        [](int, int) { return 0.0F; },
        [&](int unit, int lane, float sum) { earlier[unit][lane] = in[unit][lane] > 0 ? sum : 0.0F; });
  }

  dense::Activations activations_{};
  dense::Activations errors_{};
  const Examples& examples_;
  ClassOfLabel class_of_;
  int classes_;
  std::vector<float> gradient_;
};

Perceptron initial_perceptron(int inputs, int classes, Random& random) {
  Perceptron perceptron{inputs, std::vector<float>(Perceptron::layer(Perceptron::kLayers, inputs).start)};
  for (int l = 0; l < Perceptron::kLayers; ++l) {
    const Perceptron::Layer layer = Perceptron::layer(l, inputs);
    const int used = l + 1 < Perceptron::kLayers ? layer.width : classes;
    for (int i = 0; i < (layer.inputs + 1) * layer.width; ++i) {
      if (i % layer.width < used)
        perceptron.weights[layer.start + i] =
            random.normal() * sqrtf(1.0F / static_cast<float>(layer.inputs + 1));
    }
  }
  return perceptron;
}

/// The Adam optimiser, with β₁ = 0.9 and β₂ = 0.99. Learning-rate warm-up replaces its bias correction.
class Optimiser {
 public:
  explicit Optimiser(std::size_t weights) : first_moment_(weights), second_moment_(weights) {}

  void step(std::vector<float>& weights, const std::vector<Shard>& shards, float rate) {
    constexpr float kTiny = 1e-12F;  // keeps an inactive unit's moments from becoming denormal, which is slow
    std::array<const float*, kShards> parts{};
    for (int s = 0; s < kShards; ++s) parts[s] = shards[s].gradient();
    float* weight = weights.data();
    float* first_moment = first_moment_.data();
    float* second_moment = second_moment_.data();
    const std::size_t count = weights.size();
    GPUSEG_INDEPENDENT
    for (std::size_t i = 0; i < count; ++i) {
      float gradient = kTiny;
      for (const float* part : parts) gradient += part[i];
      first_moment[i] += 0.1F * (gradient - first_moment[i]);
      second_moment[i] += 0.01F * (square(gradient) - second_moment[i]);
      weight[i] -= rate * first_moment[i] / (sqrtf(second_moment[i]) + 1e-3F);
    }
  }

 private:
  std::vector<float> first_moment_, second_moment_;
};

}  // namespace

Perceptron fit_perceptron(const Examples& examples, const std::vector<Tissue>& tissues,
                          const Schedule& schedule, Executor& threads,
                          const std::function<void(double)>& progress) {
  constexpr float kPeakRate = 4e-3F;
  constexpr float kWarmUp = 0.02F;  // of the steps
  Random random(schedule.seed);
  Perceptron perceptron = initial_perceptron(examples.inputs, static_cast<int>(tissues.size()), random);
  std::vector<Shard> shards(kShards, Shard(examples, tissues));
  Optimiser optimiser(perceptron.weights.size());
  for (int step = 0; step < schedule.steps; ++step) {
    const u64 batch = random.bits();
    threads.parallel_for(kShards, [&](i64 begin, i64 end) {
      for (i64 s = begin; s < end; ++s) vectorised([&] { shards[s].run(perceptron, Random(batch, s)); });
    });
    const float done = static_cast<float>(step + 1) / static_cast<float>(schedule.steps);
    vectorised(
        [&] { optimiser.step(perceptron.weights, shards, kPeakRate * min(done / kWarmUp, 1 - done)); });
    progress(done);
  }
  return perceptron;
}

NaiveBayes fit_bayes(const Examples& examples, const std::vector<Tissue>& tissues) {
  // A feature that is constant in a class, as an entropy can be, must not veto that class alone.
  constexpr double kMinDeviation = 1.0 / 32;
  const ClassOfLabel class_of = class_of_label(tissues);
  std::vector<double> counts(tissues.size());
  std::vector<double> sums(tissues.size() * examples.inputs);
  std::vector<double> squares(sums.size());
  for (i64 e = 0; e < examples.size(); ++e) {
    const int c = class_of[examples.labels[e]];
    ++counts[c];
    for (int i = 0; i < examples.inputs; ++i) {
      const double input = input_of(examples.row(e)[i]);
      sums[c * examples.inputs + i] += input;
      squares[c * examples.inputs + i] += square(input);
    }
  }
  NaiveBayes bayes;
  for (const double count : counts)
    bayes.priors.push_back(static_cast<float>(count / static_cast<double>(examples.size())));
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const double count = counts[i / examples.inputs];
    bayes.means.push_back(static_cast<float>(sums[i] / count));
    bayes.deviations.push_back(static_cast<float>(
        std::sqrt(max(squares[i] / count - square(sums[i] / count), square(kMinDeviation)))));
  }
  return bayes;
}

}  // namespace gpuseg::train
