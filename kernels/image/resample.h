// Resamples an image onto any grid, through an affine transform or a displacement field.
#pragma once

#include "kernels/image/image.h"
#include "kernels/image/mask.h"
#include "kernels/image/warp.h"

namespace gpuseg {

enum class Interpolation {
  /// Takes the nearest voxel.
  kNearest,
  /// Interpolates trilinearly. Integers are rounded, and a mask is set where the result is at least ½.
  kLinear,
  /// Averages the intensities that each new voxel covers. Intensity 0 means no data, and a voxel that mostly
  /// covers no data gets 0. This needs 16-bit intensities, and grids whose axes point the same ways.
  kAverage,
};

/// How `resample` finds each new voxel's value. As in ITK, the transforms pull: they lead from the new grid's
/// world to the image's. The voxel at the point p gets the image's value at affine(p + displacement(p)).
struct Resampling {
  Interpolation interpolation = Interpolation::kNearest;
  Beyond beyond = Beyond::kNothing;
  AffineTransform affine = {};
  /// The field holds vectors of the world. It may have any grid of at least 2³ voxels, and is interpolated
  /// linearly.
  const Image<Float4>* displacement = nullptr;
};

/// Returns the function that leads a position in `onto` to one in the grid of the image.
SourcePosition source_position(const Grid& image, const Grid& onto, const Resampling& how);

/// Returns the image on the grid `onto`. T is bool, u8, u16 or float. It does not wait for the GPU.
///
///     resample(scan, scan.grid.cropped(box))                  // crops or pads
///     resample(scan, scan.grid.reoriented())                  // permutes and mirrors the axes
///     resample(after, before.grid, {.interpolation = Interpolation::kLinear, .affine = before_to_after})
///
/// Voxels that only move are copied, and grids with parallel axes have kernels of their own.
template <class T>
Image<T> resample(const ImageView<T>& image, const Grid& onto, const Resampling& how = {});

template <class T>
Image<T> resample(const Image<T>& image, const Grid& onto, const Resampling& how = {}) {
  return resample(ImageView<T>{image.executor(), image.view(), image.grid}, onto, how);
}

/// Returns a volume that holds `intensity` inside the mask, and 0 elsewhere.
Volume<u16> mask_to_intensities(const Mask& mask, u16 intensity);
/// Returns a volume that holds 1 inside the mask, and 0 elsewhere.
Volume<u8> to_bytes(const Mask& mask);

}  // namespace gpuseg
