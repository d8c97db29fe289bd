// Functors that correct the per-voxel decisions to agree with the segmented teeth and pulp cavities, and that
// make the decisions of the published method.
#pragma once

#include "kernels/tooth/decision.h"
#include "kernels/tooth/levels.h"

namespace gpuseg {

struct FinaliseDecision {
  MaskView hard;          // enamel, dentine and fillings
  MaskView pulp_zone;     // the cavity and its wall
  MaskView surface_zone;  // both sides of the outer surface
  MaskView canals;        // canals thinner than the blur
  MaskView enamel_zone;
  MaskView filling_zone;
  View<const u16> intensities;
  LevelMapView dentine;
  int pulp;         // the pulp's intensity
  int uncertainty;  // intensity units: at the surface, `hard` decides voxels this close to the threshold
  View<Decision> decisions;

  GPUSEG_HD int label_within_zone(int label, Int3 p) const {
    if (label == kFilling && !filling_zone[p]) label = kEnamel;
    return label == kEnamel && !enamel_zone[p] ? kDentine : label;
  }
  GPUSEG_HD Decision corrected(Int3 p) const {
    // A thin canal's threshold lies above its own intensity by the dentine–pulp contrast over this, since
    // blur keeps it from reaching the usual threshold.
    constexpr int kCanalMarginDivisor = 4;
    const Decision initial = decisions[p];
    const int brighter = label_within_zone(initial.brighter(), p);
    if (initial.darker() != kOutside)
      return Decision::between(label_within_zone(initial.darker(), p), brighter, initial.threshold());
    if (canals[p])
      return Decision::between(kPulp, brighter, intensities[p] + (dentine[p] - pulp) / kCanalMarginDivisor);
    if (pulp_zone[p])
      return Decision::between(kPulp, brighter,
                               brighter == kDentine ? (pulp + dentine[p]) / 2 : initial.threshold());
    if (surface_zone[p])
      return Decision::between(kOutside, brighter,
                               initial.threshold() + (hard[p] ? -uncertainty : uncertainty));
    return Decision::between(brighter, brighter, 0);
  }
  GPUSEG_HD void operator()(Int3 p) const { decisions[p] = corrected(p); }
};

/// Writes a tooth's number into its decisions. Runs over the tooth's mask, which begins at `origin`.
struct NumberTooth {
  Int3 origin;
  u32 number;
  View<Decision> decisions;

  GPUSEG_HD void operator()(Int3 p) const { decisions[origin + p] = decisions[origin + p].in_tooth(number); }
};

struct ToothNumber {
  View<const Decision> decisions;

  GPUSEG_HD u8 operator()(Int3 p) const { return static_cast<u8>(decisions[p].tooth()); }
};

/// The decisions of Wang et al. (2016): inside the level set, enamel by a threshold, and pulp or dentine by
/// the pulse-coupled neural network (PCNN).
struct DecideAsPublished {
  MaskView inside;
  View<const u16> intensities;
  int pulp, dentine, enamel_threshold;

  GPUSEG_HD Decision operator()(Int3 p) const {
    if (!inside[p]) return {};
    const bool bright = intensities[p] > min(dentine, enamel_threshold);
    return bright ? Decision::between(kDentine, kEnamel, enamel_threshold)
                  : Decision::between(kPulp, kDentine, (pulp + dentine) / 2);
  }
};

struct HighByte {
  View<const u16> intensities;

  GPUSEG_HD u8 operator()(Int3 p) const { return static_cast<u8>(intensities[p] >> 8); }
};

}  // namespace gpuseg
