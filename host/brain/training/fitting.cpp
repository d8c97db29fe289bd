#include "host/brain/training/fitting.h"

#include <algorithm>
#include <array>

#include "kernels/brain/learning.h"

namespace gpuseg::train {
namespace {

using ClassOfLabel = std::array<u8, 256>;

ClassOfLabel class_of_label(const std::vector<Tissue>& tissues) {
  ClassOfLabel classes{};
  for (std::size_t i = 0; i < tissues.size(); ++i) classes[tissues[i].label] = static_cast<u8>(i);
  return classes;
}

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

}  // namespace

Perceptron fit_perceptron(const Examples& examples, const std::vector<Tissue>& tissues,
                          const Schedule& schedule, Executor& executor,
                          const std::function<void(double)>& progress) {
  std::vector<u8> classes(examples.labels.size());
  std::ranges::transform(examples.labels, classes.begin(),
                         [class_of = class_of_label(tissues)](u8 label) { return class_of[label]; });
  const auto rows =
      Volume<u8>::upload(executor, examples.rows, {examples.inputs, static_cast<int>(examples.size()), 1});
  const auto uploaded = Volume<u8>::upload(executor, classes);
  const learning::TrainingJob job{rows.view(), uploaded.data(), static_cast<int>(tissues.size()),
                                  schedule.steps, schedule.seed};
  Random random(schedule.seed);
  return learning::train(executor, job, initial_perceptron(examples.inputs, job.class_count, random),
                         progress);
}

NaiveBayes fit_bayes(const Examples& examples, const std::vector<Tissue>& tissues) {
  // Standard deviations have a floor, since a feature that is constant within a class, as an entropy can be,
  // would otherwise rule that class out at any other value.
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
