// Resamples a label map onto a grid of cells of any size, preserving each tissue's volume.
#pragma once

#include "host/labels/label_runs.h"

namespace gpuseg::mesh {

inline constexpr i64 kMaxCells = i64{1} << 26;

/// The resampled labels, padded with one layer of background cells.
struct Cells {
  Int3 size;
  Float3 step;    // the size of a cell, in voxels
  Float3 corner;  // the lowest corner of the first cell, in voxel coordinates
  std::vector<u8> labels;

  /// The number of cells, padding included, that `box` needs at this step.
  static double cell_count(const Box& box, Float3 step);

  /// A majority vote would lose thin tissues. Instead each tissue, smallest first, takes as many cells as its
  /// volume fills, in order of its volume fraction in them. `one_piece` keeps only the largest face-connected
  /// component. `runs` must hold a labelled voxel.
  Cells(const LabelRuns& runs, Float3 cell_step, bool one_piece);

  [[nodiscard]] Vec3<int> strides() const { return {1, size.x, size.x * size.y}; }
  [[nodiscard]] double volume_in_cells(i64 voxels) const {
    return static_cast<double>(voxels) / step.x / step.y / step.z;
  }
  /// Converts cell coordinates, whose origin is `corner`, to voxel coordinates.
  [[nodiscard]] Float3 in_voxels(Float3 p) const { return corner + p * step; }
};

/// The labels that are present, from the largest tissue to the smallest.
std::vector<u8> labels_by_volume(const LabelRuns& runs);

}  // namespace gpuseg::mesh
