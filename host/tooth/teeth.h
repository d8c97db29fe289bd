// Splits the hard tissue of a scan into individual teeth.
#pragma once

#include <vector>

#include "kernels/core/volume.h"

namespace gpuseg::tooth {

/// A mask that covers only a box of its grid.
struct CroppedMask {
  Box box;
  Mask mask;

  /// `whole`, cropped to its bounding box plus `margin` voxels, within the grid.
  static CroppedMask of(const Mask& whole, int margin);
  [[nodiscard]] Mask in_grid(Int3 size) const;
};

/// One piece of `solid` for each tooth, largest first, with a margin of `margin` voxels. Debris is left out,
/// and teeth that touch are split at their contact. Throws InputError if there are over 255.
std::vector<CroppedMask> split_teeth(const Mask& solid, int margin);

}  // namespace gpuseg::tooth
