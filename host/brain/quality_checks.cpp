#include "host/brain/quality_checks.h"

#include <fmt/format.h>

#include "kernels/brain/relabel.h"
#include "kernels/brain/structures.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

constexpr struct {
  float confidence = 0.67F;  // real T1 scans have 0.7 to 0.9
  double cut_mm2 = 1000;     // of tissue on the scan's faces; the cord and a pole that just touches have less
  /// A lesion is brighter than white matter by this share of its level, and by the step from grey matter at
  /// least; or it is darker than halfway from grey matter to CSF.
  float brightness = 0.2F;
  int surface_cells = 3;  // enhancing dura and sinuses lie nearer the surface than this
  double lesion_ml = 4;
} kLimits;

Deferred<double> cut_area_mm2(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  const Float3 mm = brain.voxel_mm;
  if (within(brain.box.low, brain.scan_size) && within(brain.box.high - all_axes(1), brain.scan_size))
    return [] { return 0.0; };
  const Box inner = Box::whole(brain.scan_size).grown(-1).moved(Int3{} - brain.box.low);
  return [mm, cut = reduce(labels.executor(), MaskWords{brain.mask.view()},
                           CountTissueOutside{labels.view(), inner})] {
    return static_cast<double>(cut->voxels) * mm.x * mm.y * mm.z / max(mm.x, max(mm.y, mm.z));
  };
}

/// The volume of what is too thick for a vessel, and has no tissue's intensity.
Deferred<double> lesion_ml(const PreprocessedBrain& brain) {
  if (!brain.priors) return [] { return 0.0; };
  const Priors& priors = *brain.priors;
  const HeadView& view = priors.view;
  const auto [csf, grey, white] = brain.tissue_intensities;
  const auto in_view = [&](float intensity) {
    return static_cast<float>(priors.scale.intensity_of(brain.scale.value_of(intensity)));
  };
  const GridMap to_box = priors.to_cells.inverse();
  const Mask inside = erode(resample(brain.mask, to_box, view.cavity.size()), kLimits.surface_cells);
  const Mask misfits =
      select(inside, IsMisfit{view.intensities.view(), view.probabilities.view(), to_box, brain.field,
                              in_view((csf + grey) / 2),
                              in_view(white + max(kLimits.brightness * white, (white - grey) * 0.6F))});
  return [lesion = measure(opening(misfits, 1))] {
    return static_cast<double>(lesion->voxels) * HeadView::kCellMl;
  };
}

std::vector<std::string> list_doubts(const PreprocessedBrain& brain, double lesion, double cut_mm2) {
  std::vector<std::string> doubts;
  if (!brain.priors) {
    doubts.emplace_back(
        "no whole human brain was recognised, so the labels follow the intensities alone; look at the deep "
        "grey matter and the brain's edge");
  } else if (brain.priors->view.confidence < kLimits.confidence) {
    doubts.emplace_back(
        "the anatomy was hard to recognise; check that this is a T1 scan of an adult or an older child, and "
        "look at all the labels");
  }
  if (lesion > kLimits.lesion_ml)
    doubts.push_back(
        fmt::format("{:.0f} mL fit no healthy tissue in a T1 scan; look for a lesion, whose labels mean "
                    "nothing, and check that it is not FLAIR",
                    lesion));
  if (cut_mm2 > kLimits.cut_mm2)
    doubts.emplace_back(
        "the field of view cuts the brain, so its volumes are too small; look at the scan's edges");
  return doubts;
}

}  // namespace

Deferred<std::vector<std::string>> check_quality(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  return [&brain, lesion = lesion_ml(brain), cut = cut_area_mm2(brain, labels)] {
    return list_doubts(brain, lesion(), cut());
  };
}

}  // namespace gpuseg::brain
