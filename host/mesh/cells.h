// Labels on a grid of any cell size, with each tissue's volume kept.
#pragma once

#include "host/labels/label_runs.h"

namespace gpuseg::mesh {

inline constexpr i64 kMaxCells = i64{1} << 26;

/// Its outer layer is background.
struct Cells {
  Int3 size;
  Float3 step;    // voxels in a cell
  Float3 corner;  // of the first cell, in voxels
  std::vector<u8> labels;

  /// How many cells of that step there would be.
  static double count_for(const Box& box, Float3 step);

  /// A vote in each cell would lose the thin tissues to the thick. So each tissue, from the smallest, takes
  /// as many cells as its volume fills, those in which it has the largest share. With `one_piece`, cells that
  /// are not joined to the bulk by faces are dropped first.
  Cells(const LabelRuns& runs, Float3 cell_step, bool one_piece);

  [[nodiscard]] Vec3<int> strides() const { return {1, size.x, size.x * size.y}; }
  [[nodiscard]] double cells_of(i64 voxels) const {
    return static_cast<double>(voxels) / step.x / step.y / step.z;
  }
  /// From cells, counted from `corner`, to voxels.
  [[nodiscard]] Float3 in_voxels(Float3 p) const { return corner + p * step; }
};

/// The labels that are present, from the largest tissue to the smallest.
std::vector<u8> by_volume(const LabelRuns& runs);

}  // namespace gpuseg::mesh
