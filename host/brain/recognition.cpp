#include "host/brain/recognition.h"

#include "embedded_head_network.h"
#include "kernels/core/loops.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"
#include "kernels/nn/network.h"

namespace gpuseg::brain {
namespace {

constexpr float kMinConfidence = 0.58F;
constexpr double kMinDeepGreyMl = 8;  // of about 35
constexpr int kMaxSideCells = 256;

const nn::Network& network() {
  static const nn::Network built_in(embedded::head_network());
  return built_in;
}

/// The mean of the brighter cells, with outliers capped, as training/head/views.py takes it.
float bright_level(const IntensityHistogram& histogram, i64 cells) {
  constexpr double kDimmest = 0.4;
  constexpr double kCap = 1.5;
  const auto sums_above = [&](double floor, double cap) {
    std::pair<double, double> sums;
    for (double intensity = IntensityHistogram::kBinWidth / 2.0; const i64 count : histogram.counts()) {
      if (intensity > floor)
        sums.first += static_cast<double>(count) * min(intensity, cap),
            sums.second += static_cast<double>(count);
      intensity += IntensityHistogram::kBinWidth;
    }
    return sums;
  };
  const auto mean_above = [&](double floor, double cap) {
    const auto [sum, count] = sums_above(floor, cap);
    return sum / max(count, 1.0);
  };
  const double first = mean_above(sums_above(0, INFINITY).first / static_cast<double>(cells), INFINITY);
  return static_cast<float>(max(mean_above(kDimmest * first, kCap * first), 1.0));
}

}  // namespace

HeadView::HeadView(const Volume<u16>& scan, Float3 voxel_mm) {
  constexpr float kMatter = 0.4F;  // of the level
  constexpr int kMargin = 2;       // cells
  Executor& executor = scan.executor();
  const Float3 step = all_axes(kCellMm) / voxel_mm;
  const Int3 size = min(max(nearest_int(to_float(scan.size()) / step), all_axes(1)), all_axes(kMaxSideCells));
  const Float3 origin = (to_float(scan.size()) - to_float(size) * step) * 0.5F;
  const Volume<u16> whole = average_onto(scan, {step, origin}, size);
  level = bright_level({whole, intensities_between(whole, 1)}, voxel_count(size));

  const Box matter =
      measure(major_components(intensities_between(whole, nearest_int(kMatter * level)), 0.1F)).box;
  const Box head = (matter.empty() ? Box::whole(size) : matter).grown(kMargin);
  const Int3 cells = ceil_div(head.size(), all_axes(network().granule())) * network().granule();
  const Int3 first = head.low - (cells - head.size()) / all_axes(2);
  to_scan = {step, origin + to_float(first) * step};
  intensities = embed<u16>(executor, whole.view(), Int3{} - first, cells);

  probabilities =
      nn::predict(network(), generate(executor, cells, nn::ToInput{intensities.view(), 0, 1 / level}));
  cavity = fill_holes(major_components(select(executor, cells, nn::IsForeground{probabilities.view()}), 1));
  cavity_cells = measure(cavity).voxels;
  const DeepGreySums deep = reduce(executor, cells, SumDeepGrey{probabilities.view()});
  if (static_cast<double>(deep.probabilities) / 255 * kCellMl >= kMinDeepGreyMl)
    confidence = static_cast<float>(deep.squares) / static_cast<float>(255 * deep.probabilities);
}

bool HeadView::is_recognised() const { return confidence >= kMinConfidence; }

GridMap HeadView::from_scan(Int3 origin) const {
  return GridMap{to_scan.scale, to_scan.origin - to_float(origin)}.inverse();
}

}  // namespace gpuseg::brain
