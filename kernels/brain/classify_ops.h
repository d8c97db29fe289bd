// Formulas and functors behind classify.h.
#pragma once

#include "kernels/brain/classify.h"
#include "kernels/core/exact_math.h"

namespace gpuseg {

/// A unit starts from its bias and takes its inputs in order, on every processor.
GPUSEG_HD float accumulate(float sum, float weight, float input) { return fmaf(weight, input, sum); }
GPUSEG_HD float rectify(float sum) { return max(sum, 0.0F); }

/// The first class with the highest score.
struct Winner {
  float score = -INFINITY;
  int which = 0;

  GPUSEG_HD void offer(int candidate, float candidate_score) {
    which = candidate_score > score ? candidate : which;
    score = max(score, candidate_score);
  }
};

/// Labels one voxel from `score(class)`.
template <class Score>
GPUSEG_HD void decide(const ClassifyJob& job, i64 voxel, const Score& score) {
  Winner winner;
  for (int c = 0; c < job.class_labels.size.x; ++c) {
    const float value = score(c);
    winner.offer(c, value);
    if (job.scores != nullptr) job.scores[c * voxel_count(job.planes.size) + voxel] = value;
  }
  job.labels[voxel] = job.class_labels[winner.which];
}

struct BayesTerm {
  float mean;
  float sharpness;  // −1/2σ²
};

struct ApplyBayes {
  ClassifyJob job;
  View<const float> offsets;  // for each class: its log prior, less the logs of its deviations
  View<const BayesTerm> terms;

  GPUSEG_HD void operator()(Int3 p) const {
    const i64 voxel = offset_of(p, job.planes.size);
    if (job.planes[voxel] == 0) return;
    decide(job, voxel, [&](int c) {
      float score = offsets[c];
      for (int i = 0; i < job.taps.size.x; ++i) {
        const BayesTerm term = terms[{i, c, 0}];
        score = fmaf(term.sharpness, square(input_of(job.planes[voxel + job.taps[i]]) - term.mean), score);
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
    for (int c = 0; c < classes; ++c) odds += exact_exp(min(score(c) - score(which), 20.0F));
    return static_cast<u8>(nearest_int(255 / odds));
  }
};

namespace cuda {
void apply_perceptron(const Stream& stream, const ClassifyJob& job, const float* weights);
}

}  // namespace gpuseg
