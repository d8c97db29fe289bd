// All that is decided on the overview: what the pass at full resolution needs, and no more.
#pragma once

#include "host/tooth/appearance.h"
#include "host/tooth/teeth.h"

namespace gpuseg::tooth {

struct Plan {
  Volume<Decision> decisions;  // over the crop
  Box crop;                    // overview voxels, as are the next two
  Box zone;                    // of all the teeth
  Box pulp;
  int teeth = 0;
  Int3 bin;
  IntensityScale scale;
  float padding = NAN;
  Float3 smoothing;         // the scan's voxels
  float pulp_contrast = 1;  // intensities
  PcnnParameters network;
  float neutral;  // the stimulus at the intensity that divides pulp from dentine

  Estimates estimates;
  std::vector<std::string> warnings;

  Plan(const Overview& overview, const Box& region, const Options& options);

  /// The level set's region.
  Mask find_surface(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters);
  /// Records the levels, noise and blur.
  void describe(const Appearance& look, const Options& options);
  /// Gives the decisions in `tooth`, a piece of the crop, to the next tooth.
  void add_tooth(const Piece& tooth);
  [[nodiscard]] Owners owners() const;
};

/// The default method: surface by the level set, cavity by enclosure, each boundary halfway between its
/// tissues.
Plan plan_default(const Overview& overview, const Options& options, StageTimes& times);
/// The method of Wang et al. (2016), with nothing added.
Plan plan_as_published(const Overview& overview, const Options& options, StageTimes& times);

/// Streams the scan and gives its labels to `sink`.
void carry_out(const Plan& plan, DeviceScan& scan, const Options& options, const LabelSink& sink,
               const Progress& progress);

}  // namespace gpuseg::tooth
