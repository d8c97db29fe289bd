// Finds which two materials meet at each voxel of a tooth's overview.
//
// Blur (the partial-volume effect) gives the edge between air and enamel the intensity of dentine, and the
// edge of a filling that of enamel. So a voxel on an edge is classified by the intensities at the two ends of
// the edge's profile, found by following the gradient up and down.
#pragma once

#include "kernels/image/intensity_ops.h"
#include "kernels/tooth/decision.h"
#include "kernels/tooth/levels.h"

namespace gpuseg {

template <class T>
GPUSEG_HD T by_rank(int rank, T darkest, T dark, T bright, T brightest) {
  const T low = rank == 0 ? darkest : dark;
  const T high = rank == 2 ? bright : brightest;
  return rank < 2 ? low : high;
}

/// Materials in order of intensity. The dark one, rank 0, is whatever lies around or inside the hard tissue.
struct Materials {
  LevelMapView dark;
  LevelMapView dentine;
  int count;               // 2 with dentine alone
  float above_dentine[2];  // each brighter material's level minus dentine's
  int labels[2];

  GPUSEG_HD int label(int rank) const { return by_rank<int>(rank, kOutside, kDentine, labels[0], labels[1]); }
};

/// The materials' intensities at one place.
struct LocalIntensities {
  float dark, dentine, second, third;
  int count;

  GPUSEG_HD LocalIntensities(const Materials& m, Int3 p)
      : dark(static_cast<float>(m.dark[p])),
        dentine(static_cast<float>(m.dentine[p])),
        second(dentine + m.above_dentine[0]),
        third(dentine + m.above_dentine[1]),
        count(m.count) {}

  GPUSEG_HD float of(int rank) const { return by_rank(rank, dark, dentine, second, third); }
  GPUSEG_HD float halfway(int a, int b) const { return (of(a) + of(b)) / 2; }
  GPUSEG_HD int nearest(float intensity) const {
    return min(count - 1, (intensity > halfway(0, 1) ? 1 : 0) + (intensity > halfway(1, 2) ? 1 : 0) +
                              (intensity > halfway(2, 3) ? 1 : 0));
  }
  /// The darker of the two materials whose intensities lie on either side.
  GPUSEG_HD int below(float intensity) const {
    return min(count - 2, (intensity > dentine ? 1 : 0) + (intensity > second ? 1 : 0));
  }
};

/// Chooses each voxel's two materials from its own intensity alone.
struct ClassifyByIntensity {
  View<const u16> intensities;
  Materials materials;
  View<Decision> decisions;
  View<u8> hardness;  // the voxel's fraction of hard tissue, from 0 to 255

  GPUSEG_HD void set_decision(Int3 p, const LocalIntensities& local, int darker, int brighter) const {
    decisions[p].bits = Decision::between(materials.label(darker), materials.label(brighter),
                                          static_cast<int>(local.halfway(darker, brighter)))
                            .bits;
    const float share =
        (static_cast<float>(intensities[p]) - local.dark) / max(1.0F, local.of(brighter) - local.dark);
    hardness[p] = static_cast<u8>(max(nearest_int(255 * clamp(share, 0.0F, 1.0F)), 255 * min(darker, 1)));
  }
  GPUSEG_HD void operator()(Int3 p) const {
    const LocalIntensities local(materials, p);
    const int darker = local.below(static_cast<float>(intensities[p]));
    set_decision(p, local, darker, darker + 1);
  }
};

/// Reclassifies a voxel whose edge profile skips a material, as one from air to enamel skips dentine.
struct ClassifyByEdgeProfile {
  ClassifyByIntensity by_intensity;
  View<const u16> presmoothed;  // smoothed more strongly, for the gradient's direction
  int reach;                    // the most steps to follow the gradient, in voxels

  /// The intensity at the end of the slope from `p`: where it flattens or turns. `sign` is 1 for uphill.
  GPUSEG_HD float profile_end(Int3 p, Float3 uphill, int sign) const {
    constexpr int kSteepestToFlat = 5;  // a step of under a fifth of the steepest so far ends the slope
    int intensity = by_intensity.intensities[p];
    int steepest = 0;
    for (int i = 1; i <= reach; ++i) {
      const int next =
          by_intensity.intensities.clamped(p + nearest_int(uphill * static_cast<float>(sign * i)));
      const int rise = sign * (next - intensity);
      if (rise > 0) intensity = next;
      if (rise * kSteepestToFlat < steepest || rise < 0) break;
      steepest = max(steepest, rise);
    }
    return static_cast<float>(intensity);
  }

  GPUSEG_HD void operator()(Int3 p) const {
    const LocalIntensities local(by_intensity.materials, p);
    Float3 uphill = to_float(differences(presmoothed, p));
    uphill = uphill * (1 / max(1.0F, max(fabsf(uphill.x), max(fabsf(uphill.y), fabsf(uphill.z)))));
    const int bottom = local.nearest(profile_end(p, uphill, -1));
    if (bottom + 2 >= local.count) return;
    const int top = local.nearest(profile_end(p, uphill, 1));
    if (top - bottom > 1) by_intensity.set_decision(p, local, bottom, top);
  }
};

/// Whether a voxel's decision gives it `label` at the overview's own intensity.
struct HasLabel {
  View<const u16> intensities;
  View<const Decision> decisions;
  int label;

  GPUSEG_HD bool operator()(Int3 p) const {
    const Decision decision = decisions[p];
    return (intensities[p] > decision.threshold() ? decision.brighter() : decision.darker()) == label;
  }
};

}  // namespace gpuseg
