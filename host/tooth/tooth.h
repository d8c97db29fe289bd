// Enamel, dentine, pulp and fillings in a CT scan of one or more extracted teeth.
//
// Everything global is decided on an overview of bounded size. The scan is then streamed once more, slab by
// slab, to place the boundaries at full resolution. A small scan is its own overview.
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
  Int3 bin;          // voxels in one of the overview's
  Box crop;
  int level_set_iterations = 0;
};

/// Which tooth each voxel belongs to.
struct ToothIndexMap {
  int teeth = 0;
  Int3 bin = all_axes(1);
  Box box;                  // in blocks of `bin`
  std::vector<u8> numbers;  // from 1, for each block of the box; empty if all is one tooth

  [[nodiscard]] int at(Int3 voxel) const { return numbers[offset_of(voxel / bin - box.low, box.size())]; }
};

struct Result {
  Overview overview;
  ToothIndexMap owners;
  Estimates estimates;
  std::vector<std::string> warnings;
};

/// Receives all the scan's labels, in order, some whole slices at a time.
using LabelSink = std::function<void(std::span<const u8>)>;

/// Throws an InputError if the scan shows no tooth.
Result segment(DeviceScan& scan, const Options& options, const LabelSink& sink, const Progress& progress,
               StageTimes& times);

}  // namespace gpuseg::tooth
