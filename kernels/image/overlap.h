// Functors for comparing two label maps: the overlap of each label, and the labels' surface voxels.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

/// The histogram bin of a voxel: its label, plus kAgreeing if `other` has the same. The background is left
/// out.
struct AgreementBin {
  static constexpr int kAgreeing = 256;  // added to the label
  View<const u8> labels, other;

  GPUSEG_HD int operator()(Int3 p) const {
    const int label = labels[p];
    return label == 0 ? kNoBin : label + (other[p] == label ? kAgreeing : 0);
  }
};

/// Whether a labelled voxel has a face against another label, the background or the side of the grid. The
/// slab has one more slice at either end than the grid that this runs over.
struct OnSurface {
  View<const u8> slab;

  GPUSEG_HD bool operator()(Int3 p) const {
    const auto at = [&](int dy, int dz) { return slab.row(p.y + dy, p.z + 1 + dz); };
    const int label = at(0, 0)[p.x];
    const int differences = (at(0, 0)[p.x - 1] ^ label) | (at(0, 0)[p.x + 1] ^ label) |
                            (at(-1, 0)[p.x] ^ label) | (at(1, 0)[p.x] ^ label) | (at(0, -1)[p.x] ^ label) |
                            (at(0, 1)[p.x] ^ label);
    const bool on_side = p.x == 0 || p.y == 0 || p.x + 1 == slab.size.x || p.y + 1 == slab.size.y;
    return label != 0 && (on_side || differences != 0);
  }
};

}  // namespace gpuseg
