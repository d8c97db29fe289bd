// The Gaussian-filtering regularised level set in 3D (Wang et al. 2016, Algorithm 1).
//
// Between iterations the level set is one bit a voxel, and an iteration reaches 3 voxels. So only tiles near
// a change are visited, and the result is exactly that of visiting every voxel.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

struct GfrlsParameters {
  float alpha = 25;          // α·Δt of Eq. 13
  float sigma = 1;           // of the Gaussian, in voxels, from 0.5 to 1.25
  int max_iterations = 200;  // a few voxels may flip to and fro for ever
};

struct GfrlsResult {
  Mask inside;
  int iterations = 0;  // including the one that changed nothing
  bool converged = false;
};

/// Evolves from `start` until an iteration changes no voxel. The bright region ends up inside.
GfrlsResult gfrls(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters);

}  // namespace gpuseg
