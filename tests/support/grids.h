// Copies the reference's grids to and from an executor, and makes inputs for tests and benchmarks.
#pragma once

#include "host/tooth/options.h"
#include "kernels/brain/classify.h"
#include "kernels/core/random.h"
#include "kernels/image/intensity.h"
#include "tests/reference/reference.h"

namespace gpuseg::test {

using reference::Bytes;

inline GfrlsParameters default_gfrls() { return tooth::Options().level_set; }
inline PcnnParameters default_pcnn() { return tooth::Options().pcnn; }

template <class T>
Int3 size_of(const reference::Grid<T>& grid) {
  return {grid.nx, grid.ny, grid.nz};
}

template <class T>
Volume<T> upload(Executor& executor, const reference::Grid<T>& grid) {
  return Volume<T>::upload(executor, grid.values, size_of(grid));
}

template <class T, class Value>
reference::Grid<T> make_grid(Int3 size, const Value& value) {
  reference::Grid<T> grid(size.x, size.y, size.z);
  grid.each([&](int x, int y, int z) { grid(x, y, z) = static_cast<T>(value(Int3{x, y, z})); });
  return grid;
}

inline Mask upload_mask(Executor& executor, const Bytes& bytes) {
  const Volume<u8> there = upload(executor, bytes);
  return present_voxels(executor, {there.data(), there.size(), {VoxelType::kU8}, 0});
}

/// Downloads a mask as one byte, 0 or 1, for each voxel.
inline std::vector<u8> download(const Mask& mask) {
  const std::vector<u32> words = mask.download();
  const MaskView view{{words.data(), word_grid(mask.size())}, mask.size()};
  return make_grid<u8>(mask.size(), [&](Int3 p) { return view[p]; }).values;
}

inline Bytes random_mask(Int3 size, float share, u64 seed) {
  Random random(seed);
  return make_grid<u8>(size, [&](Int3) { return random.chance(share); });
}

/// Returns a voxel's scaled distance from the grid's centre, which is 1 on the ellipsoid that touches the
/// grid's faces.
inline float radius_in(Int3 size, Int3 p) {
  return length((to_float(p) * 2 + all_axes(1.0F)) / to_float(size) - all_axes(1.0F));
}

/// Returns an image of a bright, hollow, dented ball on a dark background, with Gaussian noise.
inline Bytes noisy_ball(Int3 size, float noise, u64 seed = 1) {
  Random random(seed);
  return make_grid<u8>(size, [&](Int3 p) {
    const float r = radius_in(size, p);
    const bool solid = r < 0.7F && r > 0.2F && radius_in(size, p + Int3{size.x / 3, 0, 0}) > 0.25F;
    return clamp((solid ? 190.0F : 50.0F) + noise * random.normal(), 0.0F, 255.0F);
  });
}

/// Returns an image of a ball made of slanting layers of three noisy tissues. Voxels outside the ball are 0.
inline Bytes layered_ball(Int3 size, float noise, u64 seed = 1) {
  Random random(seed);
  return make_grid<u8>(size, [&](Int3 p) {
    const float shade = 48.0F + 72 * static_cast<float>((p.x + 2 * p.y + p.z) / 7 % 3);
    return radius_in(size, p) < 1.1F ? clamp(shade + noise * random.normal(), 1.0F, 255.0F) : 0;
  });
}

/// Returns the mask of a cuboid that lies two voxels inside the grid's faces. It spans the whole of any axis
/// that has four voxels or fewer.
inline Bytes inset_cuboid(Int3 size) {
  const Int3 inset{size.x > 4 ? 2 : 0, size.y > 4 ? 2 : 0, size.z > 4 ? 2 : 0};
  return make_grid<u8>(size, [&](Int3 p) { return Box{inset, size - inset}.contains(p); });
}

template <class T>
i64 count_differences(const std::vector<T>& a, const std::vector<T>& b) {
  i64 count = std::abs(std::ssize(a) - std::ssize(b));
  // A NaN counts as different from every value, even from another NaN.
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) count += a[i] == b[i] ? 0 : 1;
  return count;
}

/// Rearranges a perceptron's weights into the form that reference::perceptron takes.
inline std::vector<std::vector<std::vector<double>>> layers_of(const Perceptron& net, int classes) {
  std::vector<std::vector<std::vector<double>>> layers(Perceptron::kLayers);
  for (int l = 0; l < Perceptron::kLayers; ++l) {
    const Perceptron::Layer layer = Perceptron::layer(l, net.inputs);
    for (int row = 0; row <= layer.inputs; ++row) {
      const auto first = net.weights.begin() + layer.start + i64{row} * layer.width;
      layers[l].emplace_back(first, first + (l + 1 < Perceptron::kLayers ? layer.width : classes));
    }
  }
  return layers;
}

}  // namespace gpuseg::test
