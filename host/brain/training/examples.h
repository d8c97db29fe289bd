// Labelled voxels, with their features, for a classifier to learn from.
#pragma once

#include "host/brain/features.h"
#include "kernels/core/random.h"

namespace gpuseg::train {

struct Examples {
  int inputs = 0;
  std::vector<u8> rows;  // Each example has one row of `inputs` bytes.
  std::vector<u8> labels;

  [[nodiscard]] i64 size() const { return std::ssize(labels); }
  [[nodiscard]] const u8* row(i64 example) const { return &rows[example * inputs]; }
  /// Appends the voxels' features and labels. Gaussian noise is added to the inputs that are constant over a
  /// scan, since a classifier would otherwise learn to tell the scans apart by them.
  void add(const brain::FeaturePlanes& features, const std::vector<int>& voxels,
           const std::vector<u8>& voxel_labels, Random& random);
};

/// The labelled voxels inside one scan's brain. `places` holds their offsets in the prepared brain's box.
struct LabelledVoxels {
  std::vector<int> places;
  std::vector<u8> labels;

  /// Lists the voxels of the mask `brain` whose label is not 0, which means unlabelled.
  static LabelledVoxels find(const Mask& brain, const Volume<u8>& labels);
  /// Removes and returns a validation set, which is a random tenth of the blocks of 8³ voxels. Neighbouring
  /// voxels share most of their window, so holding out single voxels would overstate the accuracy.
  LabelledVoxels hold_out(Int3 box_size, u64 seed);
  /// Keeps a random sample of about `count` voxels, and drops the others.
  void subsample(i64 count, Random& random);
};

}  // namespace gpuseg::train
