// The head network's probabilities, as priors for the voxels of a scan.
#pragma once

#include "kernels/image/grid_map.h"
#include "kernels/nn/cells.h"

namespace gpuseg {

/// The network's classes. The cerebellum's white matter is kWhite, and so is the pallidum.
enum HeadClass : u8 { kExterior, kCsf, kCortex, kWhite, kDeepGrey, kVentricles, kCerebellum, kBrainstem };

/// The cells' probabilities, seen from another grid.
struct PriorsView {
  View<const nn::Probabilities> cells;
  GridMap to_cells;

  struct Values {
    float of[nn::kMaxClasses] = {};  // from 0 to 255
  };

  /// By trilinear interpolation.
  GPUSEG_HD Values operator[](Int3 p) const {
    const Corners corners = to_cells.corners(p, cells.size);
    Values values;
    GPUSEG_UNROLL
    for (int i = 0; i < 8; ++i) {
      const nn::Probabilities& cell = cells[corners.voxel(i)];
      const float weight = corners.weight(i);
      GPUSEG_INDEPENDENT
      for (int k = 0; k < nn::kMaxClasses; ++k)
        values.of[k] = fmaf(weight, static_cast<float>(cell.of[k]), values.of[k]);
    }
    return values;
  }
};

/// The sums from which the network's confidence in deep grey matter follows. It is lower there than anywhere
/// else if the scan is not of a human head.
struct DeepGreySums {
  i64 probabilities = 0, squares = 0;

  GPUSEG_HD void merge(const DeepGreySums& other) {
    probabilities += other.probabilities, squares += other.squares;
  }
};

struct SumDeepGrey {
  using Result = DeepGreySums;
  View<const nn::Probabilities> cells;

  GPUSEG_HD void operator()(Int3 p, Result& sums) const {
    const int probability = cells[p].of[kDeepGrey];
    sums.merge({probability, square(probability)});
  }
};

struct InCavity {
  PriorsView priors;

  GPUSEG_HD bool operator()(Int3 p) const { return priors[p].of[kExterior] < 127.5F; }
};

/// The classifier's priors: fluid, cortex with the cerebellum's, white matter, deep grey and the brainstem.
/// They are blurred, since the scan's own voxels show the detail better.
inline constexpr int kPriorPlanes = 5;

struct MergeClasses {
  View<const nn::Probabilities> cells;
  MaskView cavity;

  GPUSEG_HD nn::Probabilities operator()(Int3 p) const {
    if (!cavity[p] && cells[p].of[kExterior] == 255) return {{255}};
    const nn::Blurred cell(cells, p);
    const auto byte = [](int sum) { return static_cast<u8>(min(sum / nn::Blurred::kGain, 255)); };
    return {{byte(cell.of(kExterior) + cell.of(kCsf) + cell.of(kVentricles)),
             byte(cell.of(kCortex) + cell.of(kCerebellum)), byte(cell.of(kWhite)), byte(cell.of(kDeepGrey)),
             byte(cell.of(kBrainstem))}};
  }
};

struct WritePriorPlanes {
  PriorsView merged;
  View<u8> first;  // the others follow it

  GPUSEG_HD void operator()(Int3 p) const {
    const PriorsView::Values values = merged[p];
    GPUSEG_UNROLL
    for (int k = 0; k < kPriorPlanes; ++k)
      (&first[p])[k * voxel_count(first.size)] = static_cast<u8>(nearest_int(values.of[k]));
  }
};

}  // namespace gpuseg
