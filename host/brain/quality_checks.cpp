#include "host/brain/quality_checks.h"

#include <fmt/format.h>

#include "host/brain/texture.h"
#include "kernels/brain/faults.h"
#include "kernels/brain/relabel.h"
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
  /// A scan needs a check if more than this area of white matter lies bare. Tight stripping bares under half
  /// as much.
  double bare_white_mm2 = 400;
  /// On synthetic heads, the U-Net's log odds of motion are under −5.4 if they are still, over −5.2 after a
  /// nod of 4°, and −3.5 after 2 mm of motion. Over the first limit, motion is sure. Over the second, the
  /// ripple decides.
  double motion_log_odds = -4.3, mild_motion_log_odds = -5.3;
  float ripple = 0.012F;         // Still synthetic heads have up to 0.010, and 0.014 or more after the nod.
  float ripple_voxel_mm = 1.3F;  // In voxels that are longer than this, the anatomy hides the ripple.
  /// The bias field is a polynomial, which cannot follow a gain that varies more than 3.5-fold.
  double non_uniformity = 1.1;
} kLimits;

/// Returns the area of a sheet of so many voxels, if it lies across the voxels' longest side.
double area_mm2(i64 voxels, Float3 mm) {
  return static_cast<double>(voxels) * mm.x * mm.y * mm.z / largest(mm);
}

/// Returns the area in which the scan's faces cut through grey or white matter.
double cut_area_mm2(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  const Box field = covering(brain.scan, brain.grid);
  if (field.encloses(Box::whole(brain.extent))) return 0;
  const auto cut = reduce(labels.executor(), MaskWords{brain.mask.view()},
                          CountTissueOutside{labels.view(), field.grown(-1)});
  return area_mm2(cut->voxels, brain.voxel_mm);
}

/// Returns the cells of what is too thick for a vessel, and has no healthy tissue's intensity.
Mask misfits(const PreprocessedBrain& brain, const HeadAnatomy& head) {
  const auto [csf, grey, white] = brain.tissue_intensities;
  const auto in_cells = [&](float intensity) {
    return static_cast<float>(head.scale.intensity_of(brain.scale.value_of(intensity)));
  };
  const ImageView<bool> mask{brain.mask.executor(), brain.mask.view(), brain.grid};
  const Mask inside = erode(resample(mask, head.grid(), {.beyond = Beyond::kNearest}), kLimits.surface_cells);
  return opening(
      select(inside,
             IsMisfit{head.intensities.view(), head.probabilities.view(),
                      GridMap::between(head.grid(), brain.grid), brain.field, in_cells((csf + grey) / 2),
                      in_cells(white + max(kLimits.brightness * white, (white - grey) * 0.6F))}),
      1);
}

/// These signs of a fault need the U-Net's result.
struct Signs {
  double lesion_ml = 0;
  double bare_white_mm2 = 0;  // Only a cut lays white matter bare on the brain's surface.
  double motion_log_odds = -INFINITY;
};

/// Measures all the signs, and waits for the GPU once.
Signs measure_signs(const PreprocessedBrain& brain, const HeadAnatomy& head, const Volume<u8>& labels) {
  const auto misfit = measure(misfits(brain, head));
  const auto tumour =
      measure(opening(select(head.cavity, Leads{health_lead(head.logits.view(), kTumourAnswer)}), 1));
  const auto bare = measure(
      select(brain.mask - erode(brain.mask, 1), IsDeepWhite{labels.view(), head.seen_from(brain.grid)}));
  const auto motion = reduce(labels.executor(), head.cavity.view(), SumLead{motion_lead(head.logits.view())});
  return {static_cast<double>(max(misfit->voxels, tumour->voxels)) * HeadAnatomy::kCellMl,
          area_mm2(bare->voxels, brain.voxel_mm),
          static_cast<double>(motion->steps) / static_cast<double>(nn::kLogitSteps * head.cavity_cells)};
}

/// Mild motion takes two signs, since gadolinium or a filter can mislead the U-Net, and lesions cause a
/// ripple.
bool shows_motion(const PreprocessedBrain& brain, const Volume<u8>& labels, double log_odds) {
  return log_odds > kLimits.motion_log_odds ||
         (log_odds > kLimits.mild_motion_log_odds && largest(brain.voxel_mm) <= kLimits.ripple_voxel_mm &&
          ripple(brain, labels) > kLimits.ripple);
}

}  // namespace

std::vector<std::string> check_quality(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  std::vector<std::string> failed;
  if (!brain.priors) {
    failed.emplace_back(
        "no whole human brain was recognised, so the labels follow the intensities alone; look at the deep "
        "grey matter and the brain's edge");
  } else if (brain.priors->confidence < kLimits.confidence && brain.priors->has_very_wide_ventricles()) {
    failed.emplace_back(
        "the ventricles are so wide that the anatomy around them was hard to recognise; look at the deep "
        "grey matter");
  } else if (brain.priors->confidence < kLimits.confidence) {
    failed.emplace_back(
        "the anatomy was hard to recognise; check that this is a T1 scan of an adult or an older child, and "
        "look at all the labels");
  }
  const Signs signs = brain.priors ? measure_signs(brain, *brain.priors, labels) : Signs();
  if (signs.lesion_ml > kLimits.lesion_ml)
    failed.push_back(
        fmt::format("{:.0f} mL fit no healthy tissue in a T1 scan; look for a tumour, a cyst or another "
                    "lesion, whose labels mean nothing, and check that it is not FLAIR",
                    signs.lesion_ml));
  if (cut_area_mm2(brain, labels) > kLimits.cut_mm2)
    failed.emplace_back(
        "the field of view cuts the brain, so its volumes are too small; look at the scan's edges");
  else if (signs.bare_white_mm2 > kLimits.bare_white_mm2)
    failed.emplace_back(
        "the brain is cut, as by defacing or a field of view that was later padded, so its volumes are too "
        "small; look at its surface");
  if (shows_motion(brain, labels, signs.motion_log_odds))
    failed.emplace_back(
        "the scan shows motion, which turns white matter into grey; look for ghosts and ringing");
  if (brain.non_uniformity() > kLimits.non_uniformity)
    failed.emplace_back(
        "the shading is too strong to correct; look at the labels in the brightest and the darkest parts");
  return failed;
}

}  // namespace gpuseg::brain
