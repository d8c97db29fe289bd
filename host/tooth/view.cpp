#include "host/tooth/view.h"

#include "embedded_tooth_network.h"
#include "kernels/image/components.h"
#include "kernels/image/intensity_ops.h"
#include "kernels/image/resample.h"
#include "kernels/nn/network.h"
#include "kernels/tooth/cells.h"

namespace gpuseg::tooth {
namespace {

const nn::Network& network() {
  static const nn::Network built_in(embedded::tooth_network());
  return built_in;
}

}  // namespace

CellGrid CellGrid::around(const Box& region, Float3 voxel_sides, float cell, i64 max_cells) {
  constexpr int kMargin = 3;  // cells
  constexpr float kGrowth = 1.02F;
  const int granule = network().granule();
  const Float3 sides = to_float(region.size()) * voxel_sides;
  for (;; cell *= kGrowth) {
    const Int3 size =
        ceil_div(nearest_int(sides * (1 / cell)) + all_axes(2 * kMargin), all_axes(granule)) * granule;
    if (voxel_count(size) > max_cells) continue;
    const Float3 step = along_axes(cell, voxel_sides);
    return {{step, (to_float(region.low + region.high) - to_float(size) * step) * 0.5F}, size, cell};
  }
}

Box CellGrid::in_scan(const Box& cells) const {
  return {nearest_int(to_float(cells.low) * to_scan.scale + to_scan.origin - all_axes(0.5F)),
          nearest_int(to_float(cells.high) * to_scan.scale + to_scan.origin + all_axes(0.5F))};
}

GridMap CellGrid::to(const Overview& overview) const {
  const Float3 bin = to_float(overview.bin);
  return {to_scan.scale / bin, to_scan.origin / bin - to_float(overview.box.low)};
}

NetworkView::NetworkView(const Overview& overview, const CellGrid& cells, float reference, float level)
    : grid(cells), intensities(average_onto(overview.intensities, grid.to(overview), grid.size)) {
  constexpr double kAirQuantile = 0.05;
  Executor& executor = overview.executor();
  const Pending<float> darkest =
      quantile(executor, grid.size, IntensityBin{intensities.view()}, kIntensityBinWidth, kAirQuantile);
  const nn::ToInput normalise{intensities.view(), darkest.parameter(), reference, level};
  probabilities = nn::predict(network(), generate(executor, grid.size, normalise));
  cores = generate(executor, grid.size, CoreTissue{probabilities.view(), intensities.view()});
  const Pending<CoreLevels> medians = core_levels(cores, intensities, darkest.parameter());
  // The network allows for any gain, so it may take a dim mount for another tooth. All teeth share one
  // dentine.
  const Mask candidates = select(executor, grid.size, nn::IsForeground{probabilities.view()});
  const Mask bright =
      intensities_from(intensities, medians.parameter(&CoreLevels::dimmest_tooth), candidates);
  teeth = connected_to(candidates, major_components(bright, kMinToothShare));
  const Pending<MaskMeasures> interior = measure(erode(teeth, 1));

  extent = *measure(teeth);
  thickness =
      static_cast<float>(extent.voxels) / static_cast<float>(max<i64>(extent.voxels - interior->voxels, 1));
  air = *darkest;
  for (int tissue = 0; tissue < kToothLabels; ++tissue) {
    if (medians->of[tissue] >= 0) levels[tissue] = medians->of[tissue];
  }
}

bool NetworkView::shows_tooth() const {
  constexpr int kMinCells = 100;
  return extent.voxels >= kMinCells && levels[kDentine] > air;
}

}  // namespace gpuseg::tooth
