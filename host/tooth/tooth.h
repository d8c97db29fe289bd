// Enamel, dentine, pulp and fillings in a CT scan of one or more extracted teeth.
//
// Everything global is decided on an overview of bounded size. The scan is then streamed once more, slab by
// slab, to place the boundaries at full resolution. A small scan is its own overview.
#pragma once

#include <optional>
#include <span>

#include "host/core/stage_times.h"
#include "host/tooth/overview.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/pcnn/pcnn.h"
#include "kernels/tooth/decision.h"

namespace gpuseg::tooth {

/// The typical value of each material.
struct Levels {
  double background = 0;
  double pulp = 0;
  double dentine = 0;
  std::optional<double> enamel;
  std::optional<double> filling;

  /// From three to five values in the order above. An Error unless they rise as the materials do.
  static Levels from(const std::vector<double>& values);
};

struct PaperOptions {
  std::optional<Int3> seed;                // voxels; by default the tooth's centre
  std::optional<int> radius;               // voxels; by default enough to hold the tooth
  std::optional<double> enamel_threshold;  // by default halfway between dentine and enamel
  int erosion = 1;                         // overview voxels
};

struct Options {
  std::optional<PaperOptions> paper;  // set for the published method
  std::optional<Levels> levels;       // in the scan's values; by default they are estimated
  GfrlsParameters level_set;
  PcnnParameters network;

  /// For measuring what each algorithm earns: false puts a plain threshold in its place.
  bool use_level_set = true;
  bool use_network = true;

  /// The binning depends on this and the scan alone, never on free memory, so that results repeat.
  i64 max_overview_voxels = i64{1} << 25;
  /// Changes no label.
  i64 slab_voxels = i64{1} << 24;
};

struct Estimates {
  Levels levels;     // in the scan's values
  double noise = 0;  // the overview's standard deviation, in the scan's values
  double blur = 0;   // the edges' standard deviation, in the scan's voxels
  Int3 bin;          // voxels in one of the overview's
  Box crop;
  int level_set_iterations = 0;
};

/// Which tooth each voxel belongs to.
struct Owners {
  int teeth = 0;
  Int3 bin = all_axes(1);
  Box box;                  // in blocks of `bin`
  std::vector<u8> numbers;  // from 1, for each block of the box; empty if all is one tooth

  [[nodiscard]] int at(Int3 voxel) const { return numbers[offset_of(voxel / bin - box.low, box.size())]; }
};

struct Result {
  Overview overview;
  Owners owners;
  Estimates estimates;
  std::vector<std::string> warnings;
};

/// Receives all the scan's labels, in order, some whole slices at a time.
using LabelSink = std::function<void(std::span<const u8>)>;

/// Throws an Error if the scan shows no tooth.
Result segment(DeviceScan& scan, const Options& options, const LabelSink& sink, const Progress& progress,
               StageTimes& times);

}  // namespace gpuseg::tooth
