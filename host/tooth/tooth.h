// Enamel, dentine, pulp and fillings in a CT scan of one or more extracted teeth.
//
// A network says what is what, on a grid of about 0.25 mm. Each voxel of an overview of bounded size then
// gets a decision, and the scan is streamed once more, slab by slab, to place the boundaries at full
// resolution.
#pragma once

#include <optional>
#include <span>

#include "host/core/stage_times.h"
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
  Overview overview;
  Estimates estimates;
  std::vector<std::string> doubts;  // reasons to look at the labels
};

/// Receives all the scan's labels, in order, some whole slices at a time.
using LabelSink = std::function<void(std::span<const u8>)>;

/// Throws an InputError if the scan shows no tooth.
Result segment(DeviceScan& scan, const Options& options, const LabelSink& sink, const Progress& progress,
               StageTimes& times);

}  // namespace gpuseg::tooth
