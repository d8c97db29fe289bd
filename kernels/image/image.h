// An image is a volume that knows its place in the world.
#pragma once

#include "kernels/core/grid.h"
#include "kernels/core/volume.h"

namespace gpuseg {

/// The array that holds an image's voxels. A binary image keeps one bit for each.
template <class T>
using Voxels = std::conditional_t<std::is_same_v<T, bool>, Mask, Volume<T>>;

/// A non-owning view of an image, for voxels that belong to something else, such as a scan's reader.
template <class T>
struct ImageView {
  Executor& executor;
  std::conditional_t<std::is_same_v<T, bool>, MaskView, View<const T>> voxels;
  Grid grid;
};

/// Voxels on a grid of the same size. An image may be passed wherever a Volume or a Mask is taken.
template <class T>
struct Image : Voxels<T> {
  Grid grid;

  Image() = default;
  Image(Voxels<T> voxels, const Grid& on) : Voxels<T>(std::move(voxels)), grid(on) {}
};

template <class T>
Image(Volume<T>, Grid) -> Image<T>;
Image(Mask, Grid)->Image<bool>;

}  // namespace gpuseg
