#include "kernels/brain/classify.h"

#include "kernels/brain/classify_ops.h"
#include "kernels/brain/perceptron.h"
#include "kernels/core/loops.h"

namespace gpuseg {

void classify(Executor& executor, const Perceptron& perceptron, const ClassifyJob& job) {
  const perceptron::Quantised quantised = perceptron::quantise(perceptron, job.inputs);
  executor.fill(job.labels, 0, voxel_count(job.mask.size));
  dispatch(
      executor, job.mask.size,
      [&](const auto& stream) { perceptron::apply_on_gpu(stream, executor, quantised, job); },
      [&] { perceptron::apply_on_cpu(executor, quantised, job); });
}

void classify(Executor& executor, const NaiveBayes& bayes, const ClassifyJob& job) {
  const auto inputs = static_cast<int>(job.inputs.size());
  std::vector<float> offsets;
  std::vector<BayesTerm> terms;
  for (const float prior : bayes.priors) {
    offsets.push_back(exact_log(prior));
    for (int i = 0; i < inputs; ++i) {
      const float deviation = bayes.deviations[terms.size()];
      offsets.back() -= exact_log(deviation);
      terms.push_back({bayes.means[terms.size()], -0.5F / square(deviation)});
    }
  }
  const auto device_offsets = Volume<float>::upload(executor, offsets);
  const auto device_terms = Volume<BayesTerm>::upload(executor, terms, {inputs, device_offsets.size().x, 1});
  const auto device_inputs = Volume<Input>::upload(executor, job.inputs);
  const auto class_labels = Volume<u8>::upload(executor, job.class_labels);
  executor.fill(job.labels, 0, voxel_count(job.mask.size));
  for_each(executor, job.mask,
           ApplyBayes{device_inputs.view(),
                      class_labels.view(),
                      device_offsets.view(),
                      device_terms.view(),
                      {job.labels, job.mask.size},
                      job.scores});
}

Volume<u8> probability_of(int which, const Volume<float>& scores, const Volume<u8>& labels) {
  return generate(labels.executor(), labels.size(),
                  Softmax{scores.data(), labels.view(), scores.size().z / labels.size().z, which});
}

}  // namespace gpuseg
