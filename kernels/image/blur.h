// This file estimates how far a scan's edges are blurred.
#pragma once

#include "kernels/image/intensity_ops.h"

namespace gpuseg {

/// Returns the standard deviation, in voxels, of the Gaussian blur that best explains edges with a contrast
/// of at least `min_step`.
Deferred<float> edge_blur(const Volume<u16>& intensities, int min_step);

/// This functor bins a measure of blur that does not depend on contrast: an edge's rise over 6 voxels,
/// divided by its rise over 2. It measures at the steepest voxel of edges that face along an axis, on every
/// third row and slice.
struct EdgeRatioBin {
  static constexpr int kStride = 3;
  static constexpr int kBinsPerUnit = 1024;
  View<const u16> intensities;
  int min_step;

  GPUSEG_HD int operator()(Int3 p) const {
    p = p * Int3{1, kStride, kStride};
    const Int3 near = dense_differences(intensities, p);
    const int steepest = max(abs(near.x), max(abs(near.y), abs(near.z)));
    // An edge with a blur of up to 3 voxels rises by at least a quarter of its contrast over 2 voxels, so
    // voxels with a smaller rise are skipped.
    constexpr int kMaxContrastToRise = 4;
    // The edge must face along an axis: the other two differences sum to at most half the steepest.
    constexpr int kMinAxialRatio = 2;
    if (kMaxContrastToRise * steepest < min_step ||
        kMinAxialRatio * (abs(near.x) + abs(near.y) + abs(near.z)) > (kMinAxialRatio + 1) * steepest)
      return kNoBin;
    const Int3 step = abs(near.x) == steepest   ? Int3{1, 0, 0}
                      : abs(near.y) == steepest ? Int3{0, 1, 0}
                                                : Int3{0, 0, 1};
    const auto rise = [&](int from, int to) {
      return abs(intensities.clamped(p + step * to) - intensities.clamped(p + step * from));
    };
    if (rise(0, 2) > steepest || rise(-2, 0) > steepest || rise(-3, 3) < min_step) return kNoBin;
    return min(rise(-3, 3) * kBinsPerUnit / steepest, kHistogramBins - 1);
  }
};

}  // namespace gpuseg
