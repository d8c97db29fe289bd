// Partial-volume correction: how much of the voxels along each boundary between a brain's three tissues
// belongs to the other side.
#pragma once

#include "kernels/brain/features.h"

namespace gpuseg {

/// The sum, over the voxels on both sides of a boundary, of normalised intensity minus that of the voxel's
/// own tissue, in 256ths. Divided by the contrast between the two tissues, it is the volume in voxels that
/// the brighter one gains. `dark` is for the boundary of labels 1 and 2, and `bright` for that of 2 and 3.
struct BoundaryExcess {
  i64 dark = 0;
  i64 bright = 0;

  GPUSEG_HD void merge(const BoundaryExcess& other) {
    dark += other.dark;
    bright += other.bright;
  }
};

/// Runs over the grid without its outer layer, which holds no label.
struct SumBoundaryExcess {
  using Result = BoundaryExcess;
  View<const u8> labels;
  View<const u16> normalised;

  GPUSEG_HD void operator()(Int3 p, Result& sum) const {
    const i64 at = offset_of({1, p.y + 1, p.z + 1}, labels.size) + p.x;
    const i64 steps[] = {1, labels.size.x, slice_area(labels.size)};
    const int label = labels[at];
    int beside = 0;  // a bit for each label
    GPUSEG_UNROLL
    for (const i64 step : steps) beside |= 1 << (labels[at - step] & 3) | 1 << (labels[at + step] & 3);
    const int typical = label == 1 ? kNormalisedDark : label == 2 ? kNormalisedMiddle : kNormalisedBright;
    const int excess = normalised[at] - 256 * typical;
    // Only the excess towards the other tissue counts. Noise then errs equally on the two sides.
    const int up = beside >> (label + 1) != 0 ? max(excess, 0) : 0;
    const int down = (beside & ((1 << label) - 2)) != 0 ? min(excess, 0) : 0;
    sum.dark += label == 1 ? up : label == 2 ? down : 0;
    sum.bright += label == 2 ? up : label == 3 ? down : 0;
  }
};

}  // namespace gpuseg
