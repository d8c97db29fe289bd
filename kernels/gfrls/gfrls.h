// The Gaussian-filtering regularised level set (GFRLS) in 3D (Wang et al. 2016, Algorithm 1).
//
// Between iterations the level set is one bit a voxel, and an iteration reaches 3 voxels. So only tiles near
// a change are visited, and the result is exactly that of visiting every voxel.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

struct GfrlsParameters {
  float alpha;  // This is the speed of the front, α·Δt in Eq. 13.
  float sigma;  // The Gaussian has this standard deviation in voxels, which must be from 0.5 to 1.25.
  /// The level set stops after this many iterations, since a few voxels may flip back and forth for ever.
  int max_iterations;
};

struct GfrlsResult {
  Mask inside;
  /// The level set ran this many iterations, including any last one in which no voxel changed.
  int iterations = 0;
  bool converged = false;
};

/// Evolves the level set from the mask `start` until an iteration changes no voxel. The bright region ends up
/// inside. On a GPU the host waits once at the start, and then once for every 16 iterations.
GfrlsResult gfrls(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters);

/// Evolves the level set on an image that is normalised so that the two regions' mean intensities are 0 and
/// 255. No sums over the image are needed, so a voxel's result depends only on the voxels within
/// `gfrls_reach`, and a volume can be processed in slabs. The function runs all `max_iterations`, and does
/// not wait for the GPU.
Mask gfrls_normalised(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters);
/// Returns the greatest distance, in voxels along an axis, over which one voxel can affect another's result
/// in `gfrls_normalised`.
int gfrls_reach(const GfrlsParameters& parameters);

}  // namespace gpuseg
