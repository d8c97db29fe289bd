// Set algebra, morphology and measures on masks, 32 voxels at a time. Operands share a grid and an executor.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

Mask operator&(const Mask& a, const Mask& b);
Mask operator|(const Mask& a, const Mask& b);
/// The voxels of `a` that are not in `b`.
Mask operator-(const Mask& a, const Mask& b);
Mask operator^(const Mask& a, const Mask& b);
Mask operator~(const Mask& a);

Mask bytes_at_least(const Volume<u8>& bytes, int threshold);
Mask box_mask(Executor& executor, Int3 size, const Box& box);
/// The voxels on the six faces of the grid.
Mask border_mask(Executor& executor, Int3 size);
/// The part of `mask` in `box`, which may reach beyond the grid.
Mask crop(const Mask& mask, const Box& box);

/// Binary dilation by an approximate ball of `radius` voxels: 6- and 18-connected steps alternate.
Mask dilate(const Mask& mask, int radius);
/// Binary erosion by the same ball. Voxels beyond the grid count as set.
Mask erode(const Mask& mask, int radius);
/// The erosion if it keeps over a tenth of the voxels, and otherwise the mask itself. Waits for the GPU.
Mask erode_unless_thin(const Mask& mask, int radius);
Mask opening(const Mask& mask, int radius);
Mask closing(const Mask& mask, int radius);
/// Geodesic dilation: grows `seed` by `steps` voxels along paths that stay in `allowed`.
Mask grow_within(const Mask& seed, const Mask& allowed, int steps);

struct MaskMeasures {
  i64 voxels = 0;
  Box box;

  GPUSEG_HD void merge(const MaskMeasures& other) {
    voxels += other.voxels;
    box.merge(other.box);
  }
};

/// The voxel count and bounding box. Waits for the GPU.
MaskMeasures measure(const Mask& mask);
/// The bounding box of each slice's voxels. Waits for the GPU.
std::vector<Box> slice_boxes(const Mask& mask);

}  // namespace gpuseg
