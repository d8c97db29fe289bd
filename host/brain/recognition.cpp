#include "host/brain/recognition.h"

#include "embedded_head_network.h"
#include "host/brain/shading.h"
#include "host/core/memory.h"
#include "kernels/brain/survey.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

constexpr float kMinConfidence = 0.58F;
/// A head is not recognised if the U-Net finds less deep grey matter than this. A human brain has about 35
/// mL.
constexpr double kMinDeepGreyMl = 8;
constexpr int kMaxSideCells = 256;

const nn::Unet& unet() {
  static const nn::Unet built_in(embedded::head_network());
  return built_in;
}

/// Averages the scan onto the U-Net's 2 mm voxels, called cells, and crops those to the head with a margin.
/// Sets the intensities and their level.
void frame_head(const Image<u16>& scan, Float3 voxel_mm, HeadAnatomy& head) {
  constexpr int kMarginCells = 2;
  const Float3 step = all_axes(HeadAnatomy::kCellMm) / voxel_mm;
  const Int3 size = min(max(nearest_int(to_float(scan.size()) / step), all_axes(1)), all_axes(kMaxSideCells));
  const Image<u16> whole = resample(scan, scan.grid.centred(size, step), {Interpolation::kAverage});
  const Pending<BrightLevel> bright = bright_level(whole);
  const Box matter =
      measure(major_components(intensities_from(whole, bright.parameter(&BrightLevel::matter)), 0.1F))->box;
  const Box needed = (matter.empty() ? Box::whole(size) : matter).grown(kMarginCells);
  const Int3 cells = ceil_div(needed.size(), all_axes(unet().granule())) * unet().granule();
  const Grid grid =
      whole.grid.cropped(Box::whole(cells).moved(needed.low - (cells - needed.size()) / all_axes(2)));
  head.intensities = resample(whole, grid);
  head.level = bright->level;
}

/// Sets how large the cavity is, whether a skull and a scalp lie around it, and how sure the U-Net was.
void assess(HeadAnatomy& head) {
  constexpr int kMarginCells = 3;
  // Matter outside the cavity may be scalp if it has at least this share of the head's typical intensity.
  constexpr float kBright = 0.35F;
  // A scan shows a whole head if the bright matter outside the cavity exceeds this share of the cavity's
  // volume. Real heads have over 0.3.
  constexpr double kMinOuterShare = 0.08;
  head.matter = intensities_from(head.intensities, nearest_int(kBright * head.level));
  const Pending<MaskMeasures> outer = measure(head.matter - dilate(head.cavity, kMarginCells));
  const Pending<DeepGreySums> deep =
      reduce(head.cavity.executor(), head.grid().size, SumDeepGrey{head.probabilities.view()});
  head.cavity_cells = measure(head.cavity)->voxels;
  head.ventricles_ml = static_cast<double>(deep->ventricles) / 255 * HeadAnatomy::kCellMl;
  head.shows_whole_head =
      static_cast<double>(outer->voxels) > kMinOuterShare * static_cast<double>(head.cavity_cells);
  if (static_cast<double>(deep->probabilities) / 255 * HeadAnatomy::kCellMl >= kMinDeepGreyMl)
    head.confidence = static_cast<float>(deep->squares) / static_cast<float>(255 * deep->probabilities);
}

}  // namespace

void warm_up(Executor& cpu, Int3 scan_size) {
  // The pool is filled with this many bytes for each of the scan's voxels, up to kMaxBytes. That is under
  // half of what labelling takes.
  constexpr i64 kBytesPerVoxel = 6;
  constexpr i64 kMaxBytes = 64 << 20;
  static_cast<void>(unet().tiles(nn::TileOrder::kVectors));
  Volume<u8> memory(cpu, static_cast<int>(min(kBytesPerVoxel * voxel_count(scan_size), kMaxBytes)));
  touch_pages(memory.data(), memory.bytes());
}

nn::Logits head_logits(const Image<u16>& cells, float level) {
  return nn::logits_of(unet(), without_shading(cells, level));
}

HeadAnatomy recognise_head(const Image<u16>& scan, IntensityScale scale, Float3 voxel_mm) {
  Executor& executor = scan.executor();
  HeadAnatomy head;
  head.scale = scale;
  frame_head(scan, voxel_mm, head);
  head.logits = head_logits(head.intensities, head.level);
  head.probabilities = nn::probabilities_of(head.logits);
  head.cavity = fill_holes(
      major_components(select(executor, head.grid().size, nn::IsForeground{head.probabilities.view()}), 1));
  assess(head);
  return head;
}

bool HeadAnatomy::has_human_skull() const {
  constexpr double kHumanCavityMl = 900;
  return shows_whole_head && static_cast<double>(cavity_cells) * kCellMl >= kHumanCavityMl;
}

bool HeadAnatomy::has_very_wide_ventricles() const {
  constexpr double kVeryWideMl = 150;
  return has_human_skull() && ventricles_ml > kVeryWideMl;
}

bool HeadAnatomy::is_recognised() const { return confidence >= kMinConfidence || has_very_wide_ventricles(); }

}  // namespace gpuseg::brain
