// Spatial entropy (Bouchaour and Mazouzi 2020): each voxel's 3×3×3 window is split into three clusters by
// k-means, and each cluster gives the entropy of the Gaussian densities of its voxels.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

inline constexpr int kClusters = 3;
/// Entropies are stored as bytes, with this many steps for each bit. The largest entropy, log₂ 27 bits, is
/// stored as 228.
inline constexpr int kEntropyStepsPerBit = 48;

struct EntropyJob {
  /// An intensity of 0 marks a voxel outside the mask. Such voxels, and those beyond the grid, belong to no
  /// cluster, and their own entropies are 0.
  View<const u8> image;
  /// Every window's k-means starts from these centres, which are the scan's tissue intensities in rising
  /// order.
  float centres[kClusters];
  /// The three clusters' entropy volumes are written here, one after another, darkest cluster first.
  u8* out;
};

void spatial_entropy(Executor& executor, const EntropyJob& job);

namespace cuda {
void spatial_entropy(const Stream& stream, const EntropyJob& job);
}

}  // namespace gpuseg
