// Enamel, dentine, pulp and fillings in a CT scan of one or more extracted teeth.
//
// A network says what is what, on a grid of about 0.25 mm. Each voxel of an overview of bounded size then
// gets a decision, and the scan is streamed once more, slab by slab, to place the boundaries at full
// resolution.
#pragma once

#include <optional>

#include "host/core/stage_times.h"
#include "host/labels/label_runs.h"
#include "host/tooth/options.h"
#include "host/tooth/overview.h"
#include "kernels/tooth/decision.h"

namespace gpuseg::tooth {

struct Estimates {
  Levels levels;     // in the scan's values
  double noise = 0;  // the overview's standard deviation, in the scan's values
  double blur = 0;   // the edges' standard deviation, in the scan's voxels
  Int3 bin = {};     // voxels in one of the overview's
  Box crop = {};
  int level_set_iterations = 0;
};

struct Result {
  LabelRuns labels;
  Overview overview;
  Estimates estimates;
  std::vector<std::string> failed_checks;
};

/// `in_place` is null, or a zeroed volume of the scan's size on its executor, which gets the labels too.
/// Throws an InputError if the scan shows no tooth.
Result segment(DeviceScan& scan, const Options& options, const Progress& progress, StageTimes& times,
               View<u8> in_place = {});

}  // namespace gpuseg::tooth
