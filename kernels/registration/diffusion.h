// Gaussian smoothing of floats, for any σ. It is done as diffusion, whose variance is exact on a grid even
// where σ is under a voxel. Beyond the grid, all values are 0.
#pragma once

#include "kernels/core/volume.h"
#include "kernels/image/float4.h"

namespace gpuseg {

/// Smooths a volume in place, with a standard deviation of `sigma` voxels along each axis. T is float or
/// Float4. The time grows with the logarithm of σ.
template <class T>
void diffuse(Volume<T>& volume, Float3 sigma);

/// Runs kRadius steps of diffusion along one axis at once. Each step is the filter (t, 1 − 2t, t).
template <int kRadius>
struct Diffuse {
  View<const float> in;
  View<float> out;
  Int3 step;                   // The taps lie this far apart, along one axis.
  float weights[kRadius + 1];  // The weights run from the centre outwards.

  /// A tap that lies beyond the grid along y or z reads the row itself, with the weight 0.
  struct Row {
    const float* taps[2 * kRadius + 1];
    float weights[2 * kRadius + 1];
    float* out;
    int step, width;

    GPUSEG_HD void operator()(Int3 p) const {
      float sum = 0;
      GPUSEG_UNROLL
      for (int i = 0; i <= 2 * kRadius; ++i) {
        const int x = p.x + (i - kRadius) * step;
        sum = fmaf(static_cast<u32>(x) < static_cast<u32>(width) ? taps[i][p.x] : 0.0F, weights[i], sum);
      }
      out[p.x] = sum;
    }
  };

  GPUSEG_HD Row row(int y, int z) const {
    Row own{{}, {}, &out[{0, y, z}], step.x, in.size.x};
    GPUSEG_UNROLL
    for (int i = 0; i <= 2 * kRadius; ++i) {
      const Int3 offset = step * (i - kRadius);
      const bool is_inside = within({0, y + offset.y, z + offset.z}, in.size);
      own.taps[i] = &in[{0, y, z}] + (is_inside ? offset_of(offset, in.size) : 0);
      own.weights[i] = is_inside ? weights[abs(i - kRadius)] : 0;
    }
    return own;
  }
};

}  // namespace gpuseg
