// Formulas and functors behind classify.h.
#pragma once

#include "kernels/brain/classify.h"
#include "kernels/core/exact_math.h"

namespace gpuseg {

/// One multiply-add of a neuron. Every processor starts from the bias and adds the inputs in order, so that
/// rounding is identical.
GPUSEG_HD float accumulate(float sum, float weight, float input) { return fmaf(weight, input, sum); }
GPUSEG_HD float rectify(float sum) { return max(sum, 0.0F); }

/// The first class with the highest score.
struct ArgMax {
  float score = -INFINITY;
  int which = 0;

  GPUSEG_HD void update(int candidate, float candidate_score) {
    which = candidate_score > score ? candidate : which;
    score = max(score, candidate_score);
  }
};

/// Labels one voxel from `score(class)`.
template <class Score>
GPUSEG_HD void label_by_score(const ClassifyJob& job, i64 voxel, const Score& score) {
  ArgMax best;
  for (int c = 0; c < job.class_labels.size.x; ++c) {
    const float value = score(c);
    best.update(c, value);
    if (job.scores != nullptr) job.scores[c * voxel_count(job.planes.size) + voxel] = value;
  }
  job.labels[voxel] = job.class_labels[best.which];
}

struct BayesTerm {
  float mean;
  float exponent_scale;  // −1/(2σ²)
};

struct ApplyBayes {
  ClassifyJob job;
  View<const float> offsets;  // for each class: its log prior, less the logs of its deviations
  View<const BayesTerm> terms;

  GPUSEG_HD void operator()(Int3 p) const {
    const i64 voxel = offset_of(p, job.planes.size);
    if (job.planes[voxel] == 0) return;
    label_by_score(job, voxel, [&](int c) {
      float score = offsets[c];
      for (int i = 0; i < job.taps.size.x; ++i) {
        const BayesTerm term = terms[{i, c, 0}];
        score =
            fmaf(term.exponent_scale, square(input_of(job.planes[voxel + job.taps[i]]) - term.mean), score);
      }
      return score;
    });
  }
};

struct Softmax {
  const float* scores;
  View<const u8> labels;
  int classes, which;

  GPUSEG_HD u8 operator()(Int3 p) const {
    if (labels[p] == 0) return 0;
    const auto score = [&](int c) {
      return scores[c * voxel_count(labels.size) + offset_of(p, labels.size)];
    };
    float odds = 0;
    for (int c = 0; c < classes; ++c) odds += exact_exp(min(score(c) - score(which), kMaxLogOdds));
    return static_cast<u8>(nearest_int(255 / odds));
  }
};

namespace cuda {
void apply_perceptron(const Stream& stream, const ClassifyJob& job, const float* weights);
}

}  // namespace gpuseg
