// The intensities of a tooth scan's materials as they vary from place to place, and the width of its edges.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

/// An intensity that varies slowly, held for cubic cells of 2^shift voxels. Cells are 32 bits wide so that
/// vectors can gather them.
struct LevelMapView {
  View<const int> cells;
  int shift;

  GPUSEG_HD int operator[](Int3 p) const { return cells.row(p.y >> shift, p.z >> shift)[p.x >> shift]; }
};

struct LevelMap {
  Volume<int> cells;
  int shift = 0;

  [[nodiscard]] LevelMapView view() const { return {cells.view(), shift}; }
};

/// The mean intensity of the `samples` within a few cells, or `usual` where there are none. It follows
/// cupping.
LevelMap mean_level_map(const Volume<u16>& intensities, const Mask& samples, int shift, int usual);

/// The intensity of the brightest material among the `samples` in a cell and its neighbours, or `usual` where
/// there are none. Cells within `tolerance` of each other hold the same material.
LevelMap brightest_level_map(const Volume<u16>& intensities, const Mask& samples, int shift, int usual,
                             int tolerance);

/// The standard deviation, in voxels, of the Gaussian that best explains edges of at least `min_step`
/// intensities.
float edge_blur(const Volume<u16>& intensities, int min_step);

}  // namespace gpuseg
