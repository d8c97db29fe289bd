// A cell's priors are what is known before the scan's own voxels are examined: the U-Net's probabilities, and
// each tissue's level, which is its typical intensity near the cell. Local levels follow the cupping
// artefact, and tell a mount from the air beside it.
#pragma once

#include "kernels/core/volume.h"
#include "kernels/nn/cells.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// PerTissue holds one value for each tissue, indexed by its label.
struct PerTissue {
  float of[kToothLabels] = {};
};

/// A Prior stores three groups of five values in one vector, so that one operation interpolates them all.
template <class Lane>
struct alignas(32) Prior {
  static constexpr int kLanes = 16;
  static constexpr int kSharp = 0;  // The probabilities start here, and run from 0 to kCertain.
  // The probabilities after a blur of about half a cell start here.
  static constexpr int kBlurred = kToothLabels;
  static constexpr int kLevel = 2 * kToothLabels;  // The tissues' levels start here, in intensities.
  static constexpr int kCertain = 255 * nn::Blurred::kGain;
  Lane lanes[kLanes];

  GPUSEG_HD float sharp(int tissue) const { return lanes[kSharp + tissue] * (1.0F / kCertain); }
  GPUSEG_HD float blurred(int tissue) const { return lanes[kBlurred + tissue] * (1.0F / kCertain); }
  GPUSEG_HD float level(int tissue) const { return lanes[kLevel + tissue]; }
};

struct LevelRules {
  /// Each tissue's typical intensity is used wherever no nearby cell lies well inside that tissue.
  PerTissue typical;
  /// A local level is used only if it exceeds the typical level by this many intensities. With −∞ it is
  /// always used.
  PerTissue min_excess;
};

/// Returns the priors of the cells in `zone`, and leaves the other cells undefined. `cores` comes from
/// CoreTissue.
Volume<Prior<u16>> make_priors(const Volume<nn::Probabilities>& probabilities, const Volume<u16>& intensities,
                               const Volume<u8>& cores, const Mask& zone, const LevelRules& rules);

}  // namespace gpuseg
