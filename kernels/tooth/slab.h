// Applies the overview's decisions to a slab at full resolution. These functors run over a grid that has the
// overview's columns and the scan's rows and slices, so a decision is loaded once for the voxels along x
// that share it.
#pragma once

#include "kernels/core/view.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// A volume that covers part of the scan, addressed by the scan's own positions.
template <class T>
struct Placed {
  View<T> view;
  Int3 origin;

  GPUSEG_HD T& operator[](Int3 p) const { return view[p - origin]; }
};

/// The voxels of `box`, which starts on a whole overview voxel along x, as runs that share a decision.
struct DecisionRuns {
  Placed<const Decision> decisions;  // in overview voxels
  Int3 bin;
  Box box;

  GPUSEG_HD Int3 grid() const { return ceil_div(box.size(), {bin.x, 1, 1}); }
  GPUSEG_HD Int3 first(Int3 run) const { return box.low + run * Int3{bin.x, 1, 1}; }
  GPUSEG_HD int length(Int3 run) const { return min(bin.x, box.high.x - first(run).x); }
  GPUSEG_HD Decision decision(Int3 run) const {
    return (&decisions[(box.low + Int3{0, run.y, run.z}) / bin])[run.x];
  }
};

/// The stimulus S of the pulse-coupled neural network (PCNN; Wang et al. 2016, Eq. 14), from 0 to 255. Voxels
/// that cannot be pulp get 255.
struct ComputeStimulus {
  DecisionRuns runs;
  Placed<const u16> intensities;
  float neutral;  // the stimulus at a decision's threshold
  float gain;     // stimulus per intensity unit
  Placed<u8> stimulus;

  GPUSEG_HD void operator()(Int3 run) const {
    const Decision decision = runs.decision(run);
    const u16* intensity = &intensities[runs.first(run)];
    u8* out = &stimulus[runs.first(run)];
    for (int i = 0, count = runs.length(run); i < count; ++i) {
      const float level = fmaf(static_cast<float>(intensity[i] - decision.threshold()), gain, neutral);
      out[i] = static_cast<u8>(decision.darker() == kPulp && decision.tooth() != 0
                                   ? nearest_int(clamp(level, 0.0F, 255.0F))
                                   : 255);
    }
  }
};

/// Gives each voxel its decision's darker or brighter label: by the PCNN's output where the darker is pulp,
/// and otherwise by the threshold.
struct LabelTeeth {
  DecisionRuns runs;
  Placed<const u16> intensities;
  Placed<const u8> pulses;  // the PCNN's output Y; null to use the threshold for the pulp too
  int max_pulp_pulse;
  Placed<u8> labels;

  GPUSEG_HD void operator()(Int3 run) const {
    const Decision decision = runs.decision(run);
    if (decision.tooth() == 0) return;
    const Int3 first = runs.first(run);
    const u8* pulse = decision.darker() == kPulp && pulses.view.data != nullptr ? &pulses[first] : nullptr;
    const u16* intensity = &intensities[first];
    u8* out = &labels[first];
    for (int i = 0, count = runs.length(run); i < count; ++i) {
      const bool brighter =
          pulse != nullptr ? pulse[i] > max_pulp_pulse : intensity[i] > decision.threshold();
      out[i] = static_cast<u8>(brighter ? decision.brighter() : decision.darker());
    }
  }
};

}  // namespace gpuseg
