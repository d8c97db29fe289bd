// Estimates each material's level (its typical intensity) as it varies across a tooth scan, and the blur of
// the scan's edges.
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

/// The Gaussian-weighted local mean of the `samples` (normalised convolution), or `fallback` where there are
/// none. It follows the cupping that beam hardening causes.
LevelMap mean_level_map(const Volume<u16>& intensities, const Mask& samples, int shift, int fallback);

/// The intensity of the brightest material among the `samples` in a cell and its neighbours, or `fallback`
/// where there are none. Cells within `tolerance` of each other hold the same material.
LevelMap brightest_level_map(const Volume<u16>& intensities, const Mask& samples, int shift, int fallback,
                             int tolerance);

/// The standard deviation, in voxels, of the Gaussian blur that best explains edges with a contrast of at
/// least `min_step`. Waits for the GPU.
float edge_blur(const Volume<u16>& intensities, int min_step);

}  // namespace gpuseg
