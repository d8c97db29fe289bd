// The two classifiers of Bouchaour and Mazouzi (2020), a multilayer perceptron and Gaussian naive Bayes,
// applied to every voxel of a mask. Their inputs are read from planes: byte volumes with one feature each.
#pragma once

#include <vector>

#include "kernels/core/volume.h"

namespace gpuseg {

inline constexpr int kMaxClasses = 32;
inline constexpr int kMaxInputs = 124;

/// Converts a feature byte to a classifier input in [−2, 2).
GPUSEG_HD float input_of(u8 byte) { return static_cast<float>(byte - 128) * (1.0F / 64); }

/// Says where a classifier reads one of its inputs: from a feature plane, or from a constant.
struct Input {
  /// The plane is in the executor's memory. It is null if the input equals `constant` for every voxel.
  const u8* plane = nullptr;
  Int3 step = {};  // The input is read at this offset from the voxel, within its 3×3×3 window.
  int constant = 0;

  GPUSEG_HD u8 at(i64 voxel, Int3 size) const {
    return plane != nullptr ? plane[voxel + offset_of(step, size)] : static_cast<u8>(constant);
  }
};

inline constexpr int kMaxWindowedPlanes = 4;

/// The inputs and outputs of one classification. Each plane's width must be a multiple of 32 voxels. The
/// spans are in the host's memory.
struct ClassifyJob {
  /// Voxels outside this mask get label 0. If any input is read from a neighbouring voxel, the mask must not
  /// touch the grid's border.
  MaskView mask;
  /// The inputs that are read from neighbouring voxels must come from at most kMaxWindowedPlanes planes.
  std::span<const Input> inputs;
  std::span<const u8> class_labels;
  u8* labels;
  /// Unless this pointer is null, it receives one volume of log odds for each class.
  float* scores;
};

/// A multilayer perceptron with two ReLU hidden layers. A layer is a matrix with a row for each input and a
/// last row of biases; the layers follow each other in `weights`.
struct Perceptron {
  static constexpr int kLayers = 3;
  static constexpr int kFirstWidth = 64;
  static constexpr int kSecondWidth = 32;

  struct Layer {
    int inputs, width, start;
  };
  /// Returns a layer's shape and the index of its first weight. For `index` = kLayers, `start` is the total
  /// number of weights.
  GPUSEG_HD static constexpr Layer layer(int index, int inputs) {
    const int second = (inputs + 1) * kFirstWidth;
    const int third = second + (kFirstWidth + 1) * kSecondWidth;
    if (index < 2)
      return index == 0 ? Layer{inputs, kFirstWidth, 0} : Layer{kFirstWidth, kSecondWidth, second};
    return index == 2 ? Layer{kSecondWidth, kMaxClasses, third}
                      : Layer{0, 0, third + (kSecondWidth + 1) * kMaxClasses};
  }

  int inputs = 0;
  std::vector<float> weights;
};

/// A naive Bayes classifier, which models each input as an independent Gaussian within each class.
struct NaiveBayes {
  std::vector<float> priors;
  std::vector<float> means, deviations;  // Both arrays are indexed as [class][input].
};

/// Labels the mask's voxels with the perceptron, which runs in integers as perceptron.h describes.
void classify(Executor& executor, const Perceptron& perceptron, const ClassifyJob& job);
void classify(Executor& executor, const NaiveBayes& bayes, const ClassifyJob& job);

/// Returns each voxel's softmax probability of class `which`, from 0 to 255. The result is 0 where the label
/// is 0.
Volume<u8> probability_of(int which, const Volume<float>& scores, const Volume<u8>& labels);

}  // namespace gpuseg
