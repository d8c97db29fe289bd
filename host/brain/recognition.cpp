#include "host/brain/recognition.h"

#include "embedded_head_network.h"
#include "host/core/memory.h"
#include "kernels/brain/survey.h"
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

/// The bright cells that lie well outside the cavity.
Mask outer_matter(const HeadView& view) {
  constexpr int kMarginCells = 3;
  constexpr float kBright = 0.35F;  // of the view's level
  return intensities_from(view.intensities, nearest_int(kBright * view.level)) -
         dilate(view.cavity, kMarginCells);
}

}  // namespace

void warm_up(Executor& cpu, Int3 scan_size) {
  constexpr i64 kBytesPerVoxel = 6;  // under half of what labelling takes
  constexpr i64 kMaxBytes = 64 << 20;
  static_cast<void>(network().tiles(nn::TileOrder::kVectors));
  Volume<u8> memory(cpu, static_cast<int>(min(kBytesPerVoxel * voxel_count(scan_size), kMaxBytes)));
  touch_pages(memory.data(), memory.bytes());
}

HeadView::HeadView(const Volume<u16>& scan, Float3 voxel_mm) {
  constexpr int kMargin = 2;               // cells
  constexpr double kMinOuterShare = 0.08;  // of the cavity; a head has over 0.3
  Executor& executor = scan.executor();
  const Float3 step = all_axes(kCellMm) / voxel_mm;
  const Int3 size = min(max(nearest_int(to_float(scan.size()) / step), all_axes(1)), all_axes(kMaxSideCells));
  const Float3 origin = (to_float(scan.size()) - to_float(size) * step) * 0.5F;
  const Volume<u16> whole = average_onto(scan, {step, origin}, size);
  const Pending<BrightLevel> bright = bright_level(whole);
  const Box matter =
      measure(major_components(intensities_from(whole, bright.parameter(&BrightLevel::matter)), 0.1F))->box;
  level = bright->level;

  const Box head = (matter.empty() ? Box::whole(size) : matter).grown(kMargin);
  const Int3 cells = ceil_div(head.size(), all_axes(network().granule())) * network().granule();
  const Int3 first = head.low - (cells - head.size()) / all_axes(2);
  to_scan = {step, origin + to_float(first) * step};
  intensities = embed<u16>(executor, whole.view(), Int3{} - first, cells);

  probabilities =
      nn::predict(network(), generate(executor, cells, nn::ToInput{intensities.view(), 0.0F, level}));
  cavity = fill_holes(major_components(select(executor, cells, nn::IsForeground{probabilities.view()}), 1));
  const Pending<MaskMeasures> outer = measure(outer_matter(*this));
  const Pending<DeepGreySums> deep = reduce(executor, cells, SumDeepGrey{probabilities.view()});

  cavity_cells = measure(cavity)->voxels;
  shows_whole_head = static_cast<double>(outer->voxels) > kMinOuterShare * static_cast<double>(cavity_cells);
  if (static_cast<double>(deep->probabilities) / 255 * kCellMl >= kMinDeepGreyMl)
    confidence = static_cast<float>(deep->squares) / static_cast<float>(255 * deep->probabilities);
}

bool HeadView::is_recognised() const { return confidence >= kMinConfidence; }

GridMap HeadView::from_scan(Int3 origin) const {
  return GridMap{to_scan.scale, to_scan.origin - to_float(origin)}.inverse();
}

}  // namespace gpuseg::brain
