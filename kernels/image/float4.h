// A voxel of four floats, for displacement fields and images of several channels. It is one load on a GPU,
// and one short vector on the CPU.
#pragma once

#include "kernels/core/view.h"

namespace gpuseg {

struct alignas(16) Float4 {
  static constexpr int kChannels = 4;
  // GCC keeps only a vector type in a vector register, and CUDA has no such types. Both have the same layout.
#ifdef __CUDACC__
  float of[kChannels] = {};
#else
  using Lanes [[gnu::vector_size(kChannels * sizeof(float))]] = float;
  Lanes of = {};
#endif

  GPUSEG_HD Float4(float x = 0, float y = 0, float z = 0, float w = 0) : of{x, y, z, w} {}
  GPUSEG_HD static Float4 from(Float3 v) { return {v.x, v.y, v.z}; }
  GPUSEG_HD static Float4 all(float value) { return {value, value, value, value}; }
  GPUSEG_HD Float3 xyz() const { return {of[0], of[1], of[2]}; }
  GPUSEG_HD float sum() const { return (of[0] + of[2]) + (of[1] + of[3]); }

  /// Applies `op` to each channel of two voxels. The CPU calls it once, with two vectors.
  template <class Op>
  GPUSEG_HD static Float4 each(Float4 a, const Float4& b, const Op& op) {
#ifdef __CUDACC__
    GPUSEG_UNROLL
    for (int k = 0; k < kChannels; ++k) a.of[k] = op(a.of[k], b.of[k]);
#else
    a.of = op(a.of, b.of);
#endif
    return a;
  }
  GPUSEG_HD friend Float4 operator+(const Float4& a, const Float4& b) {
    return each(a, b, [](auto x, auto y) { return x + y; });
  }
  GPUSEG_HD friend Float4 operator-(const Float4& a, const Float4& b) {
    return each(a, b, [](auto x, auto y) { return x - y; });
  }
  GPUSEG_HD friend Float4 operator*(const Float4& a, const Float4& b) {
    return each(a, b, [](auto x, auto y) { return x * y; });
  }
  GPUSEG_HD friend Float4 operator*(const Float4& a, float factor) { return a * all(factor); }
  GPUSEG_HD friend Float4 min(const Float4& a, const Float4& b) {
    return each(a, b, [](auto x, auto y) { return x < y ? x : y; });
  }
  GPUSEG_HD friend Float4 max(const Float4& a, const Float4& b) {
    return each(a, b, [](auto x, auto y) { return x > y ? x : y; });
  }
  /// Rounds each channel, which must be under 2²² in size, to the nearest whole number.
  GPUSEG_HD Float4 rounded() const {
    const Float4 shift = all(0x1.8p23F);  // A sum of this size has no bits for a fraction.
    return (*this + shift) - shift;
  }
};

/// An affine transform of the first three channels.
struct AffineMap4 {
  Float4 axes[3], origin;

  GPUSEG_HD Float4 vector(const Float4& v) const {
    return axes[0] * v.of[0] + (axes[1] * v.of[1] + axes[2] * v.of[2]);
  }
  GPUSEG_HD Float4 operator()(const Float4& point) const { return vector(point) + origin; }
};

/// Interpolates all four channels of a volume trilinearly. Beyond the grid, the nearest voxel repeats. The
/// grid must be at least 2 voxels long on every axis, and T must convert to Float4.
template <class T = Float4>
class Sampler {
 public:
  Sampler() = default;
  template <class Voxel>
  Sampler(View<Voxel> voxels)
      : data_(voxels.data),
        row_(voxels.size.x),
        slice_(slice_area(voxels.size)),
        last_(Float4::from(to_float(voxels.size - all_axes(1)))),
        last_cell_(Float4::from(to_float(voxels.size - all_axes(2)))) {}

  GPUSEG_HD bool is_empty() const { return data_ == nullptr; }
  /// Returns the value at a position in the grid's voxels. NaN counts as 0.
  GPUSEG_HD Float4 operator()(const Float4& position) const {
    const Float4 inside = min(max(position, Float4()), last_);
    const Float4 low = min((inside - Float4::all(0.5F)).rounded(), last_cell_);
    const Float4 share = inside - low;
    const T* first = data_ + (static_cast<int>(low.of[0]) + static_cast<int>(low.of[1]) * row_ +
                              static_cast<int>(low.of[2]) * slice_);
    const auto blend = [](const Float4& from, const Float4& to, float part) {
      return from + (to - from) * part;
    };
    const auto along_x = [&](i64 at) { return blend(first[at], first[at + 1], share.of[0]); };
    return blend(blend(along_x(0), along_x(row_), share.of[1]),
                 blend(along_x(slice_), along_x(slice_ + row_), share.of[1]), share.of[2]);
  }

 private:
  const T* data_ = nullptr;
  i64 row_ = 0, slice_ = 0;
  Float4 last_, last_cell_;
};

}  // namespace gpuseg
