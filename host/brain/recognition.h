// Runs the head's U-Net, which finds the intracranial cavity and the probability of each structure. Its
// voxels are cubes of 2 mm, and are called cells.
#pragma once

#include "kernels/brain/priors.h"
#include "kernels/image/image.h"
#include "kernels/image/intensity.h"
#include "kernels/nn/network.h"

namespace gpuseg::brain {

/// What the U-Net found in a head. All the volumes lie on one grid.
struct HeadAnatomy {
  static constexpr float kCellMm = 2;
  static constexpr double kCellMl = 0.008;

  Image<u16> intensities;
  IntensityScale scale;  // Converts between the scan's values and these intensities.
  float level = 0;       // The mean intensity of the brighter cells.
  nn::Logits logits;
  Volume<nn::Probabilities> probabilities;
  Mask matter;  // These cells are bright enough to be tissue or scalp.
  Mask cavity;
  i64 cavity_cells = 0;
  /// The mean probability of deep grey matter, weighted by itself. It is about 0.8 in a human head, and 0 if
  /// there is too little deep grey matter to tell.
  float confidence = 0;
  double ventricles_ml = 0;
  /// Whether the scan shows a skull and a scalp, which appear as much bright matter well outside the cavity.
  bool shows_whole_head = false;

  [[nodiscard]] const Grid& grid() const { return intensities.grid; }
  /// Whether a scalp lies around a cavity of a person's size, however deformed the brain in it is.
  [[nodiscard]] bool has_human_skull() const;
  /// Whether the ventricles are wide enough to explain a low confidence in the deep grey matter.
  [[nodiscard]] bool has_very_wide_ventricles() const;
  /// Whether the probabilities are good enough to serve as priors.
  [[nodiscard]] bool is_recognised() const;
  /// Returns the probabilities as seen from the voxels of another grid with parallel axes.
  [[nodiscard]] PriorsView seen_from(const Grid& voxels) const {
    return {probabilities.view(), GridMap::between(voxels, grid())};
  }
};

/// Runs the U-Net on cells whose sides are multiples of 16. `level` is the head's typical intensity.
nn::Logits head_logits(const Image<u16>& cells, float level);

/// Runs the U-Net on a scan whose intensities, on `scale`, are proportional to the MR signal. Waits for the
/// GPU.
HeadAnatomy recognise_head(const Image<u16>& scan, IntensityScale scale, Float3 voxel_mm);

/// Does the part of labelling on the CPU that needs no voxels, so that it can run while a scan is read. It
/// packs the U-Net's weights and fills the memory pool.
void warm_up(Executor& cpu, Int3 scan_size);

}  // namespace gpuseg::brain
