// Functors behind classify.h: naive Bayes, and the softmax of either classifier's scores.
#pragma once

#include "kernels/brain/classify.h"
#include "kernels/core/exact_math.h"

namespace gpuseg {

struct BayesTerm {
  float mean;
  float exponent_scale;  // The squared distance from the mean is multiplied by this factor, −1/(2σ²).
};

/// Gives a voxel the label of the class with the highest naive Bayes score. The first class wins a tie.
struct ApplyBayes {
  View<const Input> inputs;
  View<const u8> class_labels;
  /// A class's offset is the log of its prior, minus the logs of its standard deviations.
  View<const float> offsets;
  View<const BayesTerm> terms;
  View<u8> labels;
  float* scores;

  GPUSEG_HD void operator()(Int3 p) const {
    const i64 voxel = offset_of(p, labels.size);
    float highest = -INFINITY;
    int best = 0;
    for (int c = 0; c < class_labels.size.x; ++c) {
      float score = offsets[c];
      for (int i = 0; i < inputs.size.x; ++i) {
        const BayesTerm term = terms[{i, c, 0}];
        score =
            fmaf(term.exponent_scale, square(input_of(inputs[i].at(voxel, labels.size)) - term.mean), score);
      }
      if (score > highest) {
        highest = score;
        best = c;
      }
      if (scores != nullptr) scores[c * voxel_count(labels.size) + voxel] = score;
    }
    labels[voxel] = class_labels[best];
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

}  // namespace gpuseg
