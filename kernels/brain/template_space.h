// Functors that prepare a brain for its registration to a template, and carry its tissues there.
#pragma once

#include "kernels/brain/features.h"
#include "kernels/brain/priors.h"
#include "kernels/core/atomics.h"
#include "kernels/image/warp.h"

namespace gpuseg {

/// Returns an intensity that is alike in every T1 scan. It is 1 in CSF and outside the brain, and 1 + kOne in
/// white matter.
struct Tone {
  static constexpr int kOne = 256 * (kNormalisedBright - kNormalisedDark);
  View<const u8> labels;
  View<const u16> normalised;

  GPUSEG_HD u16 operator()(Int3 p) const {
    // Dura and vessels are labelled CSF, and may be bright. They must not pull like cortex.
    constexpr int kGrey = 256 * (kNormalisedMiddle - kNormalisedDark);
    const int tone = clamp(normalised[p] - 256 * kNormalisedDark, 0, kOne);
    return static_cast<u16>(1 + (labels[p] > 1 ? tone : labels[p] == 1 && tone < kGrey / 2 ? tone : 0));
  }
};

/// Returns the channels by which a brain is registered: its tone, and the U-Net's probabilities of three
/// parts that the tone alone would not tell from their surroundings.
struct BrainChannels {
  enum Channel : u8 { kTone, kVentricleShare, kDeepGreyShare, kHindbrainShare };
  View<const u16> tones;
  PriorsView priors;

  GPUSEG_HD Float4 operator()(Int3 p) const {
    constexpr float kWeight = 1.25F / 255;  // A sure part weighs a little more than white matter.
    const PriorsView::Values prior = priors[p];
    const float tone = static_cast<float>(max(tones[p] - 1, 0)) / Tone::kOne;
    return {tone, prior.of[kVentricles] * kWeight, prior.of[kDeepGrey] * kWeight,
            (prior.of[kCerebellum] + prior.of[kBrainstem]) * kWeight};
  }
};

/// Writes a displacement for every voxel of a grid, as NIfTI stores vectors: all of x, then of y, then of z.
struct WriteDisplacements {
  /// Displacements are rounded to 1/64 mm, which makes their files a quarter as large.
  static constexpr float kStepsPerMm = 64;
  SourcePosition displacement;
  View<float> components;

  GPUSEG_HD void operator()(Int3 p) const {
    const Float4 vector = (displacement(position_of(p)) * kStepsPerMm).rounded() * (1 / kStepsPerMm);
    GPUSEG_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      components[p + Int3{0, 0, components.size.z / 3 * axis}] = vector.of[axis];
  }
};

/// The shares of a voxel that CSF, grey and white matter fill, from 0 to 255.
struct TissueShares {
  u32 bytes;

  GPUSEG_HD operator Float4() const {
    const auto share = [&](int tissue) {
      return static_cast<float>(static_cast<int>(bytes >> 8 * tissue & 0xFF));
    };
    return {share(0), share(1), share(2), share(3)};
  }
};

struct InterleaveShares {
  View<const u8> csf, grey, white;

  GPUSEG_HD TissueShares operator()(Int3 p) const {
    return {csf[p] | u32{grey[p]} << 8 | u32{white[p]} << 16};
  }
};

/// Gives each of a template's voxels the shares of the tissues in the part of the scan that it covers.
struct CarryTissues {
  SourcePosition to_scan;
  Sampler<TissueShares> shares;
  Box brain;     // No share lies outside this box of the scan.
  Int3 samples;  // A template's voxel that is larger than the scan's is sampled this often along each axis.
  Float4 apart;  // The samples lie this far apart.
  View<u8> csf, grey, white;

  GPUSEG_HD void operator()(Int3 p) const {
    const Float4 first = position_of(p) + (apart - Float4::all(1)) * 0.5F;
    Float4 sum;
    for (Int3 i; i.z < samples.z; ++i.z) {
      for (i.y = 0; i.y < samples.y; ++i.y) {
        for (i.x = 0; i.x < samples.x; ++i.x) {
          const Float4 at = to_scan(first + position_of(i) * apart);
          if (brain.contains(nearest_int(at.xyz()))) sum = sum + shares(at);
        }
      }
    }
    const Int3 mean = nearest_int((sum * (apart.of[0] * apart.of[1] * apart.of[2])).xyz());
    const i64 at = offset_of(p, csf.size);
    csf[at] = static_cast<u8>(mean.x);
    grey[at] = static_cast<u8>(mean.y);
    white[at] = static_cast<u8>(mean.z);
  }
};

/// Returns the factor by which a field from WriteDisplacements multiplies the volume of a voxel, by central
/// differences. It runs over the voxels that do not lie on the grid's faces.
struct JacobianDeterminant {
  View<const float> components;
  AffineMap to_world;  // This leads from the voxels to the world of the displacements.
  float per_volume;    // This is 1 over that map's determinant.

  GPUSEG_HD float operator()(Int3 inner) const {
    const i64 apart = voxel_count(components.size) / 3;
    const float* at = &components[inner + all_axes(1)];
    const auto edge = [&](Float3 step_mm, i64 step) {
      const auto rise = [&](i64 start) { return at[start + step] - at[start - step]; };
      return step_mm + Float3{rise(0), rise(apart), rise(2 * apart)} * 0.5F;
    };
    return fabsf(per_volume *
                 dot(edge(to_world.axes[0], 1), cross(edge(to_world.axes[1], components.size.x),
                                                      edge(to_world.axes[2], slice_area(components.size)))));
  }
};

/// Rounds a map's values to 1/1,024, so that its file compresses well.
struct RoundMap {
  View<const float> values;

  GPUSEG_HD static float rounded(float value) {
    constexpr float kSteps = 1024;
    return rintf(value * kSteps) / kSteps;
  }
  GPUSEG_HD float operator()(Int3 p) const { return rounded(values[p]); }
};

/// Returns a tissue's share times the Jacobian determinant, so that the map's integral is the tissue's
/// volume.
struct Modulate {
  View<const u8> shares;
  View<const float> jacobian;  // A voxel on the grid's faces takes the value of its inner neighbour.

  GPUSEG_HD float operator()(Int3 p) const {
    if (shares[p] == 0) return 0;
    return RoundMap::rounded(static_cast<float>(shares[p]) * jacobian.clamped(p - all_axes(1)) *
                             (1.0F / 255));
  }
};

/// Adds each voxel's share of a tissue to the sum of its region.
struct SumRegions {
  View<const u16> regions;
  View<const u8> shares;
  View<unsigned long long> sums;

  GPUSEG_HD void operator()(Int3 p) const {
    if (shares[p] != 0) atomic_add<unsigned long long>(sums[regions[p]], shares[p]);
  }
};

}  // namespace gpuseg
