// Brings the decisions at the edges into line with the shapes that were found: the teeth and their cavities.
#pragma once

#include "kernels/tooth/decision.h"
#include "kernels/tooth/levels.h"

namespace gpuseg {

struct FinaliseDecision {
  MaskView hard;          // the level set's tooth
  MaskView pulp_zone;     // the cavity and its wall
  MaskView surface_zone;  // both sides of the outer surface
  MaskView canals;        // thinner than the blur
  MaskView enamel_zone;
  MaskView filling_zone;
  View<const u16> intensities;
  LevelMapView dentine;
  int pulp;
  int doubt;  // intensities: so close to the threshold, the level set has the last word
  View<Decision> decisions;

  GPUSEG_HD int allowed(int label, Int3 p) const {
    if (label == kFilling && !filling_zone[p]) label = kEnamel;
    return label == kEnamel && !enamel_zone[p] ? kDentine : label;
  }
  GPUSEG_HD Decision settled(Int3 p) const {
    const Decision read = decisions[p];
    const int brighter = allowed(read.brighter(), p);
    if (read.darker() != kOutside)
      return Decision::between(allowed(read.darker(), p), brighter, read.threshold());
    if (canals[p]) return Decision::between(kPulp, brighter, intensities[p] + (dentine[p] - pulp) / 4);
    if (pulp_zone[p])
      return Decision::between(kPulp, brighter,
                               brighter == kDentine ? (pulp + dentine[p]) / 2 : read.threshold());
    if (surface_zone[p])
      return Decision::between(kOutside, brighter, read.threshold() + (hard[p] ? -doubt : doubt));
    return Decision::between(brighter, brighter, 0);
  }
  GPUSEG_HD void operator()(Int3 p) const { decisions[p] = settled(p); }
};

/// Runs over a tooth's mask, which begins at `origin`.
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

/// The published method's decisions: in the level set's region, enamel by a threshold and the rest by the
/// PCNN.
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
