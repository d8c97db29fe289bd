// Set algebra, morphology and measures on masks, 32 voxels at a time. Operands share a grid and an executor.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

Mask operator&(const Mask& a, const Mask& b);
Mask operator|(const Mask& a, const Mask& b);
/// The voxels of `a` that are not in `b`.
Mask operator-(const Mask& a, const Mask& b);
Mask operator~(const Mask& a);

Mask bytes_at_least(const Volume<u8>& bytes, int least);
Mask box_mask(Executor& executor, Int3 size, const Box& box);
/// The voxels on the six faces of the grid.
Mask border_mask(Executor& executor, Int3 size);
/// The part of `mask` in `box`, which may reach beyond the grid.
Mask crop(const Mask& mask, const Box& box);

/// Grows by an approximate ball: steps to 6 and to 18 neighbours alternate.
Mask dilate(const Mask& mask, int radius);
/// The grid's edge does not erode.
Mask erode(const Mask& mask, int radius);
/// The erosion, unless under a tenth of the mask would be left; then the mask itself.
Mask core_of(const Mask& mask, int radius);
Mask opening(const Mask& mask, int radius);
Mask closing(const Mask& mask, int radius);
/// Grows `seed` by `steps` voxels along paths that stay in `allowed`.
Mask grow_within(const Mask& seed, const Mask& allowed, int steps);

struct MaskMeasures {
  i64 voxels = 0;
  Box box;

  GPUSEG_HD void merge(const MaskMeasures& other) {
    voxels += other.voxels;
    box.merge(other.box);
  }
};

MaskMeasures measure(const Mask& mask);

}  // namespace gpuseg
