// Registers two images of four channels, by an affine transform and then by diffeomorphic demons. Every
// processor finds the same fields, bit for bit.
#pragma once

#include <array>

#include "kernels/image/resample.h"

namespace gpuseg::registration {

/// A deformation leads from the point p of one image's world to affine(p + displacement(p)) in the other's.
/// It never folds.
struct Deformation {
  AffineTransform affine;
  Image<Float4> displacement;

  /// Returns the resampling that brings the other image into this one's world.
  [[nodiscard]] Resampling pulling(Interpolation interpolation) const {
    return {.interpolation = interpolation, .affine = affine, .displacement = &displacement};
  }
};

struct Registration {
  Deformation to_moving, to_fixed;
  std::array<double, Float4::kChannels> overlaps;  // Each channel has this fuzzy Dice score in the end.
};

/// Smooths a field, in its grid's voxels, around its folds until it has none. Waits for the GPU.
void unfold(Volume<Float4>& field);

/// The sides of both images must be multiples of this.
inline constexpr int kGranule = 4;

/// Registers two images whose voxels are cubes of one size, and whose channels are 0 near
/// the faces. The first channel runs from 0 to 1, and it alone decides the affine transform. `start` leads
/// roughly from the fixed image's voxels to the moving one's. The result does not depend on the grids'
/// places. Waits for the GPU.
Registration register_images(const Image<Float4>& fixed, const Image<Float4>& moving,
                             const AffineTransform& start);

}  // namespace gpuseg::registration
