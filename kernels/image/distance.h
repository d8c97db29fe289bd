// The exact Euclidean distance transform, and the morphology with true balls that it gives. All arithmetic is
// in integers. Nothing here waits for the GPU.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

/// The longest distance that `squared_distances` can measure. The sum of two squares must fit an int.
inline constexpr int kLongestDistance = 32000;

/// For each voxel of `region`, returns the squared distance from its centre to that of the nearest voxel of
/// the mask. The region is in the mask's voxels, and may reach beyond them.
///
/// Lengths are in the unit in which a voxel has the whole sides `sides`. A voxel that is further than
/// `max_distance` from the mask gets max_distance² + 1. The time for each voxel grows with its distance.
Volume<int> squared_distances(const Mask& mask, const Box& region, int max_distance, Int3 sides = {1, 1, 1});

/// Returns the voxels that no ball of `radius` voxels can cover without covering a voxel of the mask. All
/// space beyond the grid is free for the ball. The time grows with the grid, so crop the mask first.
Mask closing_by_ball(const Mask& mask, int radius);

}  // namespace gpuseg
