#include "host/brain/quality_checks.h"

#include <fmt/format.h>

#include "kernels/brain/relabel.h"
#include "kernels/brain/structures.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

/// A scan gets the status `check` when it passes one of these limits.
constexpr struct {
  /// A scan needs a check if the U-Net's confidence is below this. Real T1 scans have 0.7 to 0.9.
  float confidence = 0.67F;
  /// A scan needs a check if its faces cut through more than this area of tissue. The spinal cord, or a pole
  /// that just touches a face, has less.
  double cut_mm2 = 1000;
  /// A bright lesion exceeds white matter by this share of its level, and by most of the step from grey
  /// matter. A dark lesion is darker than halfway from grey matter to CSF.
  float brightness = 0.2F;
  /// Lesions are sought only below this depth, in the U-Net's 2 mm voxels, which leaves out bright dura and
  /// sinuses.
  int surface_cells = 3;
  double lesion_ml = 4;
} kLimits;

/// Returns the area in which the scan's faces cut through grey or white matter.
double cut_area_mm2(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  const Box field = covering(brain.scan, brain.grid);
  if (field.encloses(Box::whole(brain.extent))) return 0;
  const auto cut = *reduce(labels.executor(), MaskWords{brain.mask.view()},
                           CountTissueOutside{labels.view(), field.grown(-1)});
  const Float3 mm = brain.voxel_mm;
  return static_cast<double>(cut.voxels) * mm.x * mm.y * mm.z / largest(mm);
}

/// Returns the volume of what is too thick for a vessel, and has no healthy tissue's intensity.
double lesion_ml(const PreprocessedBrain& brain) {
  if (!brain.priors) return 0;
  const HeadAnatomy& head = *brain.priors;
  const auto [csf, grey, white] = brain.tissue_intensities;
  const auto in_cells = [&](float intensity) {
    return static_cast<float>(head.scale.intensity_of(brain.scale.value_of(intensity)));
  };
  const ImageView<bool> mask{brain.mask.executor(), brain.mask.view(), brain.grid};
  const Mask inside = erode(resample(mask, head.grid, {.beyond = Beyond::kNearest}), kLimits.surface_cells);
  const Mask misfits = select(
      inside, IsMisfit{head.intensities.view(), head.probabilities.view(),
                       GridMap::between(head.grid, brain.grid), brain.field, in_cells((csf + grey) / 2),
                       in_cells(white + max(kLimits.brightness * white, (white - grey) * 0.6F))});
  return static_cast<double>(measure(opening(misfits, 1))->voxels) * HeadAnatomy::kCellMl;
}

}  // namespace

std::vector<std::string> check_quality(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  std::vector<std::string> failed;
  if (!brain.priors) {
    failed.emplace_back(
        "no whole human brain was recognised, so the labels follow the intensities alone; look at the deep "
        "grey matter and the brain's edge");
  } else if (brain.priors->confidence < kLimits.confidence) {
    failed.emplace_back(
        "the anatomy was hard to recognise; check that this is a T1 scan of an adult or an older child, and "
        "look at all the labels");
  }
  if (const double lesion = lesion_ml(brain); lesion > kLimits.lesion_ml)
    failed.push_back(
        fmt::format("{:.0f} mL fit no healthy tissue in a T1 scan; look for a lesion, whose labels mean "
                    "nothing, and check that it is not FLAIR",
                    lesion));
  if (cut_area_mm2(brain, labels) > kLimits.cut_mm2)
    failed.emplace_back(
        "the field of view cuts the brain, so its volumes are too small; look at the scan's edges");
  return failed;
}

}  // namespace gpuseg::brain
