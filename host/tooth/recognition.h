// Finds the teeth in a scan, and which tissue is which. A first pass of the U-Net searches all the matter at
// a coarse scale. Later passes look closely, scaled to the teeth and normalised to their dentine.
#pragma once

#include "host/core/stage_times.h"
#include "host/tooth/options.h"
#include "host/tooth/unet_pass.h"

namespace gpuseg::tooth {

struct Recognition {
  /// The overview holds the box around the teeth, with about three voxels along a cell's side, but it is
  /// never finer than the scan.
  Overview overview;
  UnetPass unet;
  bool settled = false;       // Whether the last pass's scale, gain and place fit what it found.
  bool hard_to_find = false;  // Whether the first search for the teeth found nothing.

  [[nodiscard]] float dentine() const { return unet.levels[kDentine].value_or(0); }
  [[nodiscard]] float contrast() const { return dentine() - unet.air; }
};

/// Finds the teeth. Throws InputError if the scan shows none.
Recognition recognise(OverviewMaker& overviews, const Options& options, StageTimes& times);

}  // namespace gpuseg::tooth
