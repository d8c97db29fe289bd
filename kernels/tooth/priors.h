// What is known of each cell before the scan's own voxels are looked at: the network's probabilities, and
// each tissue's level (its typical intensity) near the cell. Local levels follow cupping, and tell a mount
// from the air beside it.
#pragma once

#include "kernels/core/volume.h"
#include "kernels/nn/cells.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// A value for each tissue, by its label.
struct PerTissue {
  float of[kToothLabels] = {};
};

/// Three groups of five lanes, so that one vector operation interpolates them all.
template <class Lane>
struct alignas(32) Prior {
  static constexpr int kLanes = 16;
  static constexpr int kSharp = 0;                 // the probabilities, from 0 to kCertain
  static constexpr int kBlurred = kToothLabels;    // the same, blurred by about half a cell
  static constexpr int kLevel = 2 * kToothLabels;  // intensities
  static constexpr int kCertain = 255 * nn::Blurred::kGain;
  Lane lanes[kLanes];

  GPUSEG_HD float sharp(int tissue) const { return lanes[kSharp + tissue] * (1.0F / kCertain); }
  GPUSEG_HD float blurred(int tissue) const { return lanes[kBlurred + tissue] * (1.0F / kCertain); }
  GPUSEG_HD float level(int tissue) const { return lanes[kLevel + tissue]; }
};

struct LevelRules {
  PerTissue typical;  // where a tissue has no core nearby
  /// A local level counts only if it exceeds the typical one by this much. It is -∞ to always take it.
  PerTissue min_excess;
};

/// The priors of the cells in `zone`; the others are undefined. `cores` is from CoreTissue.
Volume<Prior<u16>> make_priors(const Volume<nn::Probabilities>& probabilities, const Volume<u16>& intensities,
                               const Volume<u8>& cores, const Mask& zone, const LevelRules& rules);

}  // namespace gpuseg
