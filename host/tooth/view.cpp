#include "host/tooth/view.h"

#include "embedded_tooth_network.h"
#include "kernels/image/components.h"
#include "kernels/image/resample.h"
#include "kernels/nn/network.h"
#include "kernels/tooth/cells.h"

namespace gpuseg::tooth {
namespace {

const nn::Network& network() {
  static const nn::Network built_in(embedded::tooth_network());
  return built_in;
}

std::array<std::optional<float>, kToothLabels> core_medians(const Volume<u8>& cores,
                                                            const Volume<u16>& intensities, float air) {
  constexpr double kBrightQuantile = 0.95;
  constexpr int kMinCoreCells = 8;
  const std::vector<i64> counts =
      histogram(cores.executor(), cores.size(), CoreBin{cores.view(), intensities.view()});
  std::array<std::optional<float>, kToothLabels> medians;
  for (i64 tissue = 0; tissue < kToothLabels; ++tissue) {
    const auto first = counts.begin() + tissue * CoreBin::kBinsPerTissue;
    IntensityHistogram core({first, first + CoreBin::kBinsPerTissue}, CoreBin::kBinWidth);
    if (tissue == kDentine) core = core.between((air + core.quantile(kBrightQuantile)) / 2, INFINITY);
    if (core.total() >= kMinCoreCells) medians[tissue] = core.median();
  }
  return medians;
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

NetworkView::NetworkView(const Overview& overview, const CellGrid& cells,
                         const std::function<float(float)>& dentine)
    : grid(cells), intensities(average_onto(overview.intensities, grid.to(overview), grid.size)) {
  constexpr double kAirQuantile = 0.05;
  constexpr float kDimmestTooth = 0.55F;  // of dentine's contrast
  Executor& executor = overview.executor();
  air = IntensityHistogram(intensities, intensities_between(intensities, 1)).quantile(kAirQuantile);
  const nn::ToInput normalise{intensities.view(), air, 1 / max(dentine(air) - air, 1.0F)};
  probabilities = nn::predict(network(), generate(executor, grid.size, normalise));
  cores = generate(executor, grid.size, CoreTissue{probabilities.view(), intensities.view()});
  levels = core_medians(cores, intensities, air);
  // The network allows for any gain, so it may take a dim mount for another tooth. All teeth share one
  // dentine.
  const Mask candidates = select(executor, grid.size, nn::IsForeground{probabilities.view()});
  const Mask bright = intensities_between(
      intensities, nearest_int(air + kDimmestTooth * (levels[kDentine].value_or(air) - air)));
  teeth = connected_to(candidates, major_components(candidates & bright, kMinToothShare));
  extent = measure(teeth);
}

bool NetworkView::shows_tooth() const {
  constexpr int kMinCells = 100;
  return extent.voxels >= kMinCells && levels[kDentine] > air;
}

float NetworkView::thickness() const {
  return static_cast<float>(extent.voxels) /
         static_cast<float>(max<i64>(extent.voxels - measure(erode(teeth, 1)).voxels, 1));
}

}  // namespace gpuseg::tooth
