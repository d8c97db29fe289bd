#include "kernels/brain/classify.h"

#include "kernels/brain/dense.h"
#include "kernels/core/loops.h"

namespace gpuseg {
namespace {

using dense::kLanes;

/// Packs runs of masked voxels into full vector batches for the perceptron, so that no arithmetic is spent
/// outside the mask.
class Batcher {
 public:
  Batcher(const ClassifyJob& job, const float* weights) : job_(job), weights_(weights) {}

  void add_run(i64 voxel, int length) {
    while (length > 0) {
      const int count = min(length, kLanes - filled_);
      const bool room =
          voxel + job_.planes.size.x + slice_area(job_.planes.size) + kLanes < voxel_count(job_.planes.size);
      for (int i = 0; i < job_.taps.size.x; ++i) {
        const u8* from = &job_.planes[voxel + job_.taps[i]];
        room ? memcpy(&bytes_[i][filled_], from, kLanes)
             : memcpy(&bytes_[i][filled_], from, count);  // a fixed size is one instruction
      }
      for (int i = 0; i < count; ++i) voxels_[filled_++] = voxel++;
      length -= count;
      if (filled_ == kLanes) flush();
    }
  }

  void flush() {
    for (int i = 0; i < job_.taps.size.x; ++i) {
      for (int lane = 0; lane < kLanes; ++lane) activations_.units[0][i][lane] = input_of(bytes_[i][lane]);
    }
    dense::forward(weights_, job_.taps.size.x, job_.class_labels.size.x, activations_);
    const ClassifyJob job = job_;
    for (int lane = 0; lane < filled_; ++lane)
      label_by_score(job, voxels_[lane],
                     [&](int c) { return activations_.units[Perceptron::kLayers][c][lane]; });
    filled_ = 0;
  }

 private:
  dense::Activations activations_{};
  u8 bytes_[kMaxInputs][2 * kLanes] = {};
  i64 voxels_[kLanes] = {};
  ClassifyJob job_;
  const float* weights_;
  int filled_ = 0;
};

void apply_on_cpu(Executor& executor, const ClassifyJob& job, const float* weights) {
  const Int3 size = job.planes.size;
  executor.parallel_for(cpu::row_count(size), [&](i64 begin, i64 end) {
    Batcher batcher(job, weights);
    vectorised([&] {
      const u8* normalised = job.planes.data;
      for (i64 voxel = begin * size.x, stop = end * size.x; voxel < stop;) {
        while (voxel < stop && normalised[voxel] == 0) ++voxel;
        const i64 first = voxel;
        while (voxel < stop && normalised[voxel] != 0) ++voxel;
        batcher.add_run(first, static_cast<int>(voxel - first));
      }
      batcher.flush();
    });
  });
}

}  // namespace

void classify(Executor& executor, const Perceptron& perceptron, const ClassifyJob& job) {
  const auto weights = Volume<float>::upload(executor, perceptron.weights);
  executor.fill(job.labels, 0, voxel_count(job.planes.size));
  dispatch(
      executor, job.planes.size,
      [&](const auto& stream) { cuda::apply_perceptron(stream, job, weights.data()); },
      [&] { apply_on_cpu(executor, job, weights.data()); });
}

void classify(Executor& executor, const NaiveBayes& bayes, const ClassifyJob& job) {
  const int inputs = job.taps.size.x;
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
  const auto device_terms = Volume<BayesTerm>::upload(executor, terms, {inputs, job.class_labels.size.x, 1});
  executor.fill(job.labels, 0, voxel_count(job.planes.size));
  for_each(executor, job.planes.size, ApplyBayes{job, device_offsets.view(), device_terms.view()});
}

Volume<u8> probability_of(int which, const Volume<float>& scores, const Volume<u8>& labels) {
  return generate(labels.executor(), labels.size(),
                  Softmax{scores.data(), labels.view(), scores.size().z / labels.size().z, which});
}

}  // namespace gpuseg
