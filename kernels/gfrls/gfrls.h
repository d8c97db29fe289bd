// The Gaussian-filtering regularised level set (GFRLS) in 3D (Wang et al. 2016, Algorithm 1).
//
// Between iterations the level set is one bit a voxel, and an iteration reaches 3 voxels. So only tiles near
// a change are visited, and the result is exactly that of visiting every voxel.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

struct GfrlsParameters {
  float alpha;         // α·Δt of Eq. 13
  float sigma;         // of the Gaussian, in voxels, from 0.5 to 1.25
  int max_iterations;  // needed since a few voxels may alternate for ever
};

struct GfrlsResult {
  Mask inside;
  int iterations = 0;  // including the one that changed nothing
  bool converged = false;
};

/// Evolves from `start` until an iteration changes no voxel. The bright region ends up inside. On a GPU this
/// waits once at the start, and then once for every 16 iterations.
GfrlsResult gfrls(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters);

/// The same for an image that is normalised so that the regions' means are 0 and 255. They need no sums then,
/// so a voxel's result depends only on what lies within `gfrls_reach`, and a volume can be done in slabs. It
/// runs all `max_iterations`, and does not wait for the GPU.
Mask gfrls_normalised(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters);
int gfrls_reach(const GfrlsParameters& parameters);

}  // namespace gpuseg
