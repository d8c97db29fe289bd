// These functions combine, grow, shrink and measure masks, 32 voxels at a time. The operands must share a
// grid and an executor. None of the functions waits for the GPU.
#pragma once

#include "kernels/core/pending.h"

namespace gpuseg {

Mask operator&(const Mask& a, const Mask& b);
Mask operator|(const Mask& a, const Mask& b);
/// Returns the voxels of `a` that are not in `b`.
Mask operator-(const Mask& a, const Mask& b);
Mask operator^(const Mask& a, const Mask& b);
Mask operator~(const Mask& a);

/// Returns the mask of the voxels whose byte lies from `low` to `high`, inclusive.
Mask bytes_between(const Volume<u8>& bytes, int low, int high = 255);
Mask box_mask(Executor& executor, Int3 size, const Box& box);
/// Beyond says whether a position outside a mask's grid is empty or repeats the nearest voxel on the grid.
enum class Beyond { kNothing, kNearest };
/// Returns the part of `mask` that lies in `box`. The box may reach beyond the grid.
Mask crop(const Mask& mask, const Box& box, Beyond beyond = Beyond::kNothing);

/// Dilates a mask by an approximate ball of `radius` voxels, in which 6- and 18-connected steps alternate.
Mask dilate(const Mask& mask, int radius);
/// Erodes a mask by an approximate ball of `radius` voxels. Voxels beyond the grid count as set.
Mask erode(const Mask& mask, int radius);
Mask opening(const Mask& mask, int radius);
Mask closing(const Mask& mask, int radius);
/// Grows `seed` by `steps` voxels along paths that stay in `allowed`, which is a geodesic dilation.
Mask grow_within(const Mask& seed, const Mask& allowed, int steps);

struct MaskMeasures {
  i64 voxels = 0;
  Box box;

  GPUSEG_HD void merge(const MaskMeasures& other) {
    voxels += other.voxels;
    box.merge(other.box);
  }
};

/// Returns the number of a mask's voxels and their bounding box.
Pending<MaskMeasures> measure(const Mask& mask);
/// Returns the bounding box of the mask's voxels in each slice.
Pending<Box> slice_boxes(const Mask& mask);

}  // namespace gpuseg
