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

/// One voxel's excess towards the darker and the brighter tissue beside it. It is not on the grid's border.
struct VoxelExcess {
  int label, down, up;

  GPUSEG_HD VoxelExcess(View<const u8> labels, View<const u16> normalised, i64 at) : label(labels[at]) {
    const i64 steps[] = {1, labels.size.x, slice_area(labels.size)};
    int beside = 0;  // a bit for each label
    GPUSEG_UNROLL
    for (const i64 step : steps) beside |= 1 << (labels[at - step] & 3) | 1 << (labels[at + step] & 3);
    const int typical = label == 1 ? kNormalisedDark : label == 2 ? kNormalisedMiddle : kNormalisedBright;
    const int excess = normalised[at] - 256 * typical;
    // Only the excess towards the other tissue counts. Noise then errs equally on the two sides.
    up = beside >> (label + 1) != 0 ? max(excess, 0) : 0;
    down = (beside & ((1 << label) - 2)) != 0 ? min(excess, 0) : 0;
  }

  GPUSEG_HD int dark() const { return label == 1 ? up : label == 2 ? down : 0; }
  GPUSEG_HD int bright() const { return label == 2 ? up : label == 3 ? down : 0; }
};

/// Runs over the grid without its outer layer, which holds no label.
struct SumBoundaryExcess {
  using Result = BoundaryExcess;
  View<const u8> labels;
  View<const u16> normalised;

  GPUSEG_HD void operator()(Int3 p, Result& sum) const {
    const VoxelExcess excess(labels, normalised, offset_of({1, p.y + 1, p.z + 1}, labels.size) + p.x);
    sum.merge({excess.dark(), excess.bright()});
  }
};

/// The share of each voxel that the tissue `label` fills, from 0 to 255.
struct PartialVolume {
  View<const u8> labels;
  View<const u16> normalised;
  int label;

  GPUSEG_HD u8 operator()(Int3 p) const {
    if (labels[p] == 0) return 0;
    const VoxelExcess excess(labels, normalised, offset_of(p, labels.size));
    const int to_grey = clamp(excess.dark() / (kNormalisedMiddle - kNormalisedDark), -255, 255);
    const int to_white = clamp(excess.bright() / (kNormalisedBright - kNormalisedMiddle), -255, 255);
    const int gain = label == 1 ? -to_grey : label == 2 ? to_grey - to_white : to_white;
    return static_cast<u8>((excess.label == label ? 255 : 0) + gain);
  }
};

}  // namespace gpuseg
