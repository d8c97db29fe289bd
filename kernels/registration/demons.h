// The steps of diffeomorphic demons (Vercauteren and others, NeuroImage 2009) for images of four channels.
// A field u lies on the fixed image's grid, and moves the position p to p + u(p), in that grid's voxels.
#pragma once

#include "kernels/image/warp.h"

namespace gpuseg {

/// Returns the moving image's channels at the place to which the field, and then an affine map, lead a voxel.
struct WarpChannels {
  Sampler<> moving;
  View<const Float4> field;
  AffineMap4 to_moving;

  GPUSEG_HD Float4 operator()(Int3 p) const { return moving(to_moving(position_of(p) + field[p])); }
};

/// Returns the step that best lessens a voxel's squared difference, by the mean of both images' gradients.
/// The damping by that difference keeps the step under `max_step` voxels. The grid's faces do not move.
struct DemonsForce {
  View<const Float4> fixed, warped;
  float max_step;

  GPUSEG_HD Float4 operator()(Int3 p) const {
    constexpr float kMinDenominator = 1e-4F;  // Where both images are flat and equal, nothing pulls.
    if (!within(p - all_axes(1), fixed.size - all_axes(2))) return {};
    const Float4 *one = &fixed[p], *other = &warped[p];
    const auto slope = [&](i64 step) {
      return ((one[step] - one[-step]) + (other[step] - other[-step])) * 0.25F;
    };
    const Float4 x = slope(1), y = slope(fixed.size.x), z = slope(slice_area(fixed.size));
    const Float4 residual = *one - *other;
    const Float4 squares = x * x + y * y + z * z + residual * residual * (0.25F / square(max_step));
    return Float4{(residual * x).sum(), (residual * y).sum(), (residual * z).sum()} *
           (1 / (squares.sum() + kMinDenominator));
  }
};

/// Returns the field that applies `update` first, and then `field`.
struct ComposeFields {
  Sampler<> field;
  View<const Float4> update;

  GPUSEG_HD Float4 operator()(Int3 p) const { return update[p] + field(position_of(p) + update[p]); }
};

/// Interpolates on a grid with voxels `scale` times as long, and multiplies the values by `gain`.
struct RescaleChannels {
  Sampler<> voxels;
  float scale, gain;

  GPUSEG_HD Float4 operator()(Int3 p) const {
    return voxels(position_of(p) * scale + Float4::all((scale - 1) / 2)) * gain;
  }
};

/// Returns an image's first channel, from 0 to 1, as an intensity from 0 to kOne.
struct FirstChannel {
  static constexpr int kOne = 1 << 14;
  View<const Float4> voxels;

  GPUSEG_HD u16 operator()(Int3 p) const { return static_cast<u16>(nearest_int(voxels[p].of[0] * kOne)); }
};

/// Whether a field nearly folds at a voxel. The Jacobian determinant is taken at this corner of each of the
/// eight cells that meet there, since central differences can miss a fold.
struct NearlyFolds {
  static constexpr float kMinJacobian = 0.01F;
  View<const Float4> field;

  GPUSEG_HD bool operator()(Int3 p) const {
    Float3 edges[3][2];
    GPUSEG_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step{int{axis == 0}, int{axis == 1}, int{axis == 2}};
      edges[axis][0] = to_float(step) + (field[p] - field.clamped(p - step)).xyz();
      edges[axis][1] = to_float(step) + (field.clamped(p + step) - field[p]).xyz();
    }
    float least = INFINITY;
    GPUSEG_UNROLL
    for (int i = 0; i < 8; ++i)
      least = min(least, dot(edges[0][i & 1], cross(edges[1][i >> 1 & 1], edges[2][i >> 2])));
    return least < kMinJacobian;
  }
};

/// Returns 1 in the voxels of a mask, and 0 elsewhere.
struct MaskWeight {
  MaskView mask;

  GPUSEG_HD float operator()(Int3 p) const { return mask[p] ? 1.0F : 0.0F; }
};

/// Moves a field towards a smoother one, by a share that is `gain` times a weight, and at most 1.
struct RelaxField {
  View<Float4> field;
  View<const Float4> smoother;
  View<const float> weights;
  float gain;

  GPUSEG_HD void operator()(Int3 p) const {
    field[p] = field[p] + (smoother[p] - field[p]) * min(gain * weights[p], 1.0F);
  }
};

/// Returns the inverse field at a voxel, by Newton's method. The usual iteration of a fixed point diverges
/// where the field more than doubles a length, as it does in a wide ventricle.
struct InvertField {
  Sampler<> field;

  GPUSEG_HD Float4 operator()(Int3 p) const {
    constexpr int kMaxIterations = 40;
    constexpr float kTolerance = 0.01F, kDifference = 0.25F, kMaxStep = 1;  // These are in voxels.
    const auto moved = [&](Float3 at) { return at + field(Float4::from(at)).xyz(); };
    const Float3 target = to_float(p);
    Float3 best = target + (target - moved(target));
    Float3 miss = target - moved(best);
    float damping = 1;
    GPUSEG_NO_UNROLL
    for (int i = 0; i < kMaxIterations && dot(miss, miss) > square(kTolerance); ++i) {
      const auto slope = [&](Float3 unit) {
        return (moved(best + unit * kDifference) - (target - miss)) * (1 / kDifference);
      };
      const Float3 x = slope({1, 0, 0}), y = slope({0, 1, 0}), z = slope({0, 0, 1});
      const Float3 step = Float3{dot(miss, cross(y, z)), dot(miss, cross(z, x)), dot(miss, cross(x, y))} *
                          (1 / max(dot(x, cross(y, z)), NearlyFolds::kMinJacobian));
      const Float3 next = best + step * (damping * kMaxStep / max(length(step), kMaxStep));
      const Float3 next_miss = target - moved(next);
      const bool is_better = dot(next_miss, next_miss) < dot(miss, miss);
      damping = is_better ? 1 : damping / 2;
      if (!is_better) continue;
      best = next;
      miss = next_miss;
    }
    return Float4::from(best - target);
  }
};

/// Returns a field's vectors in other coordinates.
struct MapVectors {
  View<const Float4> field;
  AffineMap4 map;

  GPUSEG_HD Float4 operator()(Int3 p) const { return map.vector(field[p]); }
};

/// Sums each channel of two images, and the lesser of the two, in units of 1/kOne.
struct SumOverlap {
  static constexpr int kOne = 1024;
  struct Result {
    i64 shared[Float4::kChannels] = {}, both[Float4::kChannels] = {};

    GPUSEG_HD void merge(const Result& other) {
      for (int k = 0; k < Float4::kChannels; ++k) {
        shared[k] += other.shared[k];
        both[k] += other.both[k];
      }
    }
  };
  View<const Float4> first, second;

  GPUSEG_HD void operator()(Int3 p, Result& sums) const {
    GPUSEG_UNROLL
    for (int k = 0; k < Float4::kChannels; ++k) {
      const int a = nearest_int(first[p].of[k] * kOne), b = nearest_int(second[p].of[k] * kOne);
      sums.shared[k] += min(a, b);
      sums.both[k] += a + b;
    }
  }
};

}  // namespace gpuseg
