// Resampling between grids that cover the same field of view, masking, and padding into a larger grid.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

/// By trilinear interpolation.
Volume<u16> resample(const Volume<u16>& intensities, Int3 size);
/// By the nearest voxel.
Mask resample(const Mask& mask, Int3 size);

/// The intensities inside the mask, and 0 elsewhere. Those inside are at least 1, so that 0 means outside.
Volume<u16> masked(const Volume<u16>& intensities, const Mask& mask);
/// `intensity` inside the mask and 0 elsewhere.
Volume<u16> mask_to_intensities(const Mask& mask, u16 intensity);
/// 1 inside the mask and 0 elsewhere.
void to_bytes(const Mask& mask, View<u8> out);

/// A grid of `size` that holds `part` from `origin`, and 0 elsewhere.
Volume<u8> embed(Executor& executor, View<const u8> part, Int3 origin, Int3 size);

}  // namespace gpuseg
