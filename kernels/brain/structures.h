// Functors that divide a brain's tissues into its main structures, and that find possible lesions.
#pragma once

#include "kernels/brain/bias.h"
#include "kernels/brain/priors.h"

namespace gpuseg {

enum Structure : u8 {
  kVentricleRegion = 1,
  kDeepGreyRegion,
  kCortexRegion,
  kCerebellumRegion,
  kBrainstemRegion,
  kWhiteRegion,
  kOuterCsfRegion
};

/// Gives each of the U-Net's voxels, called cells, a vote. It is above kNeutral in the cerebellum's grey
/// matter, and below it in the cerebrum's.
struct CerebellumVote {
  static constexpr int kNeutral = 1 << 15;
  View<const nn::Probabilities> cells;

  GPUSEG_HD u16 operator()(Int3 p) const {
    const nn::Probabilities cell = cells[p];
    return static_cast<u16>(kNeutral - 64 +
                            100 * (cell.of[kCerebellum] - cell.of[kCortex] - cell.of[kDeepGrey]));
  }
};

/// Assigns each voxel to a structure, from its tissue (1 CSF, 2 grey, 3 white matter) and the priors. White
/// matter belongs to the cerebellum if the nearby grey matter does.
struct AssignStructure {
  View<const u8> labels;
  PriorsView priors;
  View<const u16> votes;  // The result of CerebellumVote, blurred.
  View<u8> structures;

  GPUSEG_HD Structure structure(Int3 p) const {
    const PriorsView::Values values = priors[p];
    const float* prior = values.of;
    const bool hindbrain = votes.clamped(nearest_int(priors.to_cells(p))) > CerebellumVote::kNeutral;
    if (labels[p] == 1)
      return prior[kVentricles] > prior[kCsf] + prior[kExterior] ? kVentricleRegion : kOuterCsfRegion;
    if (prior[kBrainstem] > max(prior[kWhite] + prior[kDeepGrey], prior[kCortex] + prior[kCerebellum]))
      return kBrainstemRegion;
    if (labels[p] == 3) return hindbrain ? kCerebellumRegion : kWhiteRegion;
    if (prior[kDeepGrey] > prior[kCortex] + prior[kCerebellum]) return kDeepGreyRegion;
    return (prior[kCerebellum] == prior[kCortex] ? hindbrain : prior[kCerebellum] > prior[kCortex])
               ? kCerebellumRegion
               : kCortexRegion;
  }
  GPUSEG_HD void operator()(Int3 p) const { structures[p] = structure(p); }
};

/// Whether a cell's intensity, corrected for the bias, fits no healthy tissue. It is either brighter than
/// `brightest`, or darker than `darkest` where the U-Net expects no fluid.
struct IsMisfit {
  View<const u16> intensities;
  View<const nn::Probabilities> cells;
  GridMap to_brain;
  BiasField field;
  float darkest, brightest;

  GPUSEG_HD bool operator()(Int3 p) const {
    const float intensity = static_cast<float>(intensities[p]) * field.correction(nearest_int(to_brain(p)));
    const nn::Probabilities cell = cells[p];
    return intensity > brightest ||
           (intensity < darkest && cell.of[kExterior] + cell.of[kCsf] + cell.of[kVentricles] < 128);
  }
};

}  // namespace gpuseg
