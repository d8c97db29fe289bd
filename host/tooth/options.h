// Checks the public settings of the tooth pipeline and its two algorithms, and converts them to parameters.
// Each function throws SettingError at a value that is out of range.
#pragma once

#include "gpuseg/settings.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/pcnn/pcnn.h"

namespace gpuseg::tooth {

/// These convert the settings of GFRLS and of the PCNN. In a message, `prefix` goes before the name of a
/// setting that both have.
GfrlsParameters parameters_of(const LevelSetSettings& settings, const std::string& prefix = "");
PcnnParameters parameters_of(const NetworkSettings& settings, const std::string& prefix = "");

using Levels = ToothLevels;

/// The options of the published method, which PaperSettings explains.
struct PaperOptions {
  std::optional<Int3> seed;
  std::optional<int> radius;
  std::optional<double> enamel_threshold;
  int erosion = PaperSettings().erosion;  // The erosion's radius, in the overview's voxels.
};

struct Options {
  std::optional<PaperOptions> paper;  // It is set if the published method is to run.
  std::optional<Levels> levels;       // Levels in the scan's values, which replace the estimates.
  GfrlsParameters level_set = parameters_of(LevelSetSettings());
  PcnnParameters pcnn = parameters_of(NetworkSettings());

  /// These switches are for ablation studies. False puts a plain threshold in the algorithm's place.
  bool use_level_set = true;
  bool use_pcnn = true;
  bool use_intensities = true;  // False leaves the U-Net's own labels, interpolated.
  bool cracks = false;          // Whether the job also searches the labelled dentine for cracks.

  /// The most voxels that an overview may have. The binning depends on this and the scan alone, never on free
  /// memory, so that results repeat.
  i64 max_overview_voxels = i64{1} << 25;
  /// The voxels in a slab bound the memory of the passes at full resolution, and change no label. A GPU takes
  /// an ordinary scan in one slab, since each slab costs launches and waits.
  i64 slab_voxels = i64{1} << 24;
  i64 gpu_slab_voxels = i64{1} << 28;
};

Options options_of(const ToothSettings& settings);

}  // namespace gpuseg::tooth
