// Applies the overview's decisions to a slab at full resolution.
#pragma once

#include "kernels/core/view.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// Repeats each decision for the scan's voxels along x, so that the loops below load them contiguously.
struct ExpandDecisions {
  View<const Decision> decisions;
  Int3 origin;  // along x in the scan's voxels, and along y and z in the overview's
  int bin;

  GPUSEG_HD Decision operator()(Int3 p) const {
    return decisions.row(origin.y + p.y, origin.z + p.z)[(origin.x + p.x) / bin];
  }
};

/// The decisions and the smoothed intensities of a band: a slab and the halo that its level set needs.
struct Band {
  View<const Decision> decisions;  // from ExpandDecisions
  Int3 phase;                      // the band's origin within a voxel of the overview
  Int3 bin;
  View<const u16> intensities;
  Int3 margin;  // of the intensities, before the band's origin

  /// A row's voxels, from position `x` of the band.
  GPUSEG_HD const Decision* decisions_at(Int3 p) const {
    return &decisions[{p.x, (p.y + phase.y) / bin.y, (p.z + phase.z) / bin.z}];
  }
  GPUSEG_HD const u16* intensities_at(Int3 p) const { return &intensities[p + margin]; }
};

/// The image of the level set: each voxel's share of hard tissue or pulp, which is 128 at the threshold.
struct Hardness {
  Band band;
  int gain;  // in 65,536ths of a level for each intensity unit; at most 2¹⁵

  GPUSEG_HD u8 operator()(Int3 p) const {
    const Decision decision = band.decisions_at({0, p.y, p.z})[p.x];
    const int threshold = decision.hard_threshold();
    const int share = 128 + ((band.intensities_at({0, p.y, p.z})[p.x] - threshold) * gain >> 16);
    // Arithmetic in place of conditions lets the loop vectorise. Each term outweighs those before it.
    const int never = (threshold + 1) >> 16;
    const int always = ((threshold - 1) >> 31 & 1) | int{decision.holds_pulp()};
    return static_cast<u8>(clamp(share - (never << 16) + (always << 18), 0, 255));
  }
};

/// The label by thresholds alone.
GPUSEG_HD int label_of(Decision decision, int intensity, bool hard) {
  return hard ? decision.hard_label(intensity) : decision.holds_pulp() ? kPulp : kOutside;
}

/// Where a part of the band lies in the band and in the slab's labels.
struct SlabPart {
  Band band;
  Int3 in_band;
  View<u8> labels;
  Int3 in_labels;

  GPUSEG_HD Decision decision(Int3 p) const { return band.decisions_at(in_band + Int3{0, p.y, p.z})[p.x]; }
  GPUSEG_HD int intensity(Int3 p) const { return band.intensities_at(in_band + Int3{0, p.y, p.z})[p.x]; }
  GPUSEG_HD u8& label(Int3 p) const { return (&labels[in_labels + Int3{0, p.y, p.z}])[p.x]; }
};

struct LabelByThresholds {
  SlabPart part;

  GPUSEG_HD void operator()(Int3 p) const {
    const Decision decision = part.decision(p);
    const int intensity = part.intensity(p);
    part.label(p) = static_cast<u8>(label_of(decision, intensity, intensity >= decision.hard_threshold()));
  }
};

/// Runs over the voxels of the band that the level set moved across the surface. It may overrule a threshold
/// only as far as noise makes that uncertain, or it would close cracks and wear down thin edges.
struct ApplyLevelSet {
  SlabPart part;
  Int3 size;
  View<const u8> hardness;
  int uncertainty;  // in levels of `hardness`

  GPUSEG_HD void operator()(Int3 in_band) const {
    const Int3 p = in_band - part.in_band;
    if (!within(p, size) || abs(2 * hardness[in_band] - 255) > 2 * uncertainty) return;
    part.label(p) = static_cast<u8>(label_of(part.decision(p), part.intensity(p), hardness[in_band] < 128));
  }
};

/// The stimulus S of the pulse-coupled neural network (PCNN; Wang et al. 2016, Eq. 14), from 0 to 255. Voxels
/// that cannot be pulp get 255.
struct Stimulus {
  SlabPart part;
  float neutral;  // the stimulus at a decision's threshold
  float gain;     // stimulus per intensity unit

  GPUSEG_HD u8 operator()(Int3 p) const {
    const Decision decision = part.decision(p);
    const int threshold = decision.hard_threshold();
    const int level = nearest_int(fmaf(static_cast<float>(part.intensity(p) - threshold), gain, neutral));
    const int stimulus = threshold == Decision::kNever ? 0 : clamp(level, 0, 255);
    return static_cast<u8>(decision.holds_pulp() && threshold != Decision::kAlways ? stimulus : 255);
  }
};

/// Places the pulp's wall by the PCNN's output Y. A thin canal keeps its threshold, since the coupling would
/// narrow it, and more so in slices across it than along it.
struct ApplyPulses {
  SlabPart part;
  View<const u8> pulses;
  int max_pulp_pulse;

  GPUSEG_HD void operator()(Int3 p) const {
    const Decision decision = part.decision(p);
    const int by_pulse = label_of(decision, part.intensity(p), pulses[p] > max_pulp_pulse);
    part.label(p) =
        static_cast<u8>(decision.holds_pulp() && !decision.is_thin_canal() ? by_pulse : part.label(p));
  }
};

}  // namespace gpuseg
