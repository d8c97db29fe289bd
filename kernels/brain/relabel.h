// Functors that count a brain's labels 1 to 3, to find out which label is which tissue, and that renumber
// them.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

/// Returns a voxel's histogram bin, which combines its label, whether it lies in the mask `deep`, and its
/// normalised intensity as a byte. Only the labels 1 to 3 are counted.
struct LabelIntensityBin {
  static constexpr int kDeep = 256;
  static constexpr int kPerLabel = 2 * kDeep;
  View<const u8> labels;
  View<const u16> normalised;  // The normalised intensities are in 256ths.
  MaskView deep;

  GPUSEG_HD int operator()(Int3 p) const {
    return labels[p] >= 1 && labels[p] <= 3
               ? kPerLabel * labels[p] + (deep[p] ? kDeep : 0) + (normalised[p] >> 8)
               : kNoBin;
  }
};

/// Counts the voxels of grey and white matter outside a box.
struct CountTissueOutside {
  struct Result {
    int voxels = 0;

    GPUSEG_HD void merge(const Result& other) { voxels += other.voxels; }
  };
  View<const u8> labels;
  Box box;

  GPUSEG_HD void operator()(Int3 p, bool /*inside*/, Result& count) const {
    count.voxels += int{labels[p] >= 2} & int{!box.contains(p)};
  }
};

/// Renumbers the labels `from.x`, `from.y` and `from.z` as 1, 2 and 3. Every other label becomes 0.
struct Renumber {
  View<const u8> labels;
  Int3 from;

  GPUSEG_HD u8 operator()(Int3 p) const {
    const int label = labels[p];
    return static_cast<u8>((label == from.x ? 1 : 0) + (label == from.y ? 2 : 0) + (label == from.z ? 3 : 0));
  }
};

}  // namespace gpuseg
