// Finds the teeth in a scan and what is what in them. The network first searches a coarse view of all the
// matter. It then takes a close view, scaled to the teeth and normalised to their dentine.
#pragma once

#include "host/core/stage_times.h"
#include "host/tooth/options.h"
#include "host/tooth/view.h"

namespace gpuseg::tooth {

struct Recognition {
  Overview overview;  // around the teeth, at about three voxels to a cell, or the scan's own
  NetworkView view;
  bool settled = false;       // whether the view's scale, gain and place fit what it shows
  bool hard_to_find = false;  // the first search found nothing

  [[nodiscard]] float dentine() const { return view.levels[kDentine].value_or(0); }
  [[nodiscard]] float contrast() const { return dentine() - view.air; }
};

/// Throws InputError if there is no tooth.
Recognition recognise(OverviewMaker& overviews, const Options& options, StageTimes& times);

}  // namespace gpuseg::tooth
