// In a T1 scan, dark CSF and bone separate the brain from the scalp, except for thin bridges. Erosion cuts
// those, and the tissue around the white matter grows back. The first mask gives a bias field and tissue
// intensities for a second, more accurate pass.
#include "host/brain/extraction.h"

#include "host/brain/bias_fit.h"
#include "host/core/error.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

constexpr float kMaxDistanceFromWhite = 24;  // mm through tissue, from the deep white matter to the poles

/// The scan on cubic voxels, on which morphology is the same in all directions.
class Head {
 public:
  Head(const Volume<u16>& intensities, Float3 voxel_mm)
      : mm_(max(1.0F, min(voxel_mm.x, min(voxel_mm.y, voxel_mm.z)))),
        intensities_(
            resample(smooth(intensities, all_axes(0.7F * mm_) / voxel_mm),
                     max(nearest_int(to_float(intensities.size()) * voxel_mm * (1 / mm_)), all_axes(1)))) {
    constexpr float kAboveNoise = 0.2F;  // of the bright end of the scan
    const IntensityHistogram all(intensities_, intensities_between(intensities_, 0));
    const Mask soft_tissue = major_components(
        intensities_between(intensities_, static_cast<int>(kAboveNoise * all.quantile(0.98)) + 2), 0.1F);
    // Where the field of view cuts the head there is no skin, so what is outside is found from the grid's
    // edges.
    const Mask air = major_components(~closing(soft_tissue, voxels(6)), 0.05F) - fill_holes(soft_tissue);
    skin_ = dilate(air, voxels(5));
    inner_ = ~dilate(skin_, voxels(20));
  }

  /// White matter's intensity, estimated from the bright, flat voxels deep in the head.
  [[nodiscard]] float white_matter() const {
    const float rough = IntensityHistogram(intensities_, inner_).quantile(0.8);
    return IntensityHistogram(intensities_, inner_ & flat_voxels(intensities_, 0.025F * rough * mm_))
        .quantile(0.8);
  }

  /// The mask of grey and white matter, whose intensities lie between `darkest` and `brightest`.
  [[nodiscard]] Mask tissue(float darkest, float darkest_white, float brightest) const {
    // A component with more than one voxel in this many near the air still includes the scalp.
    constexpr int kVoxelsPerSkinVoxel = 1000;
    const Mask candidates =
        intensities_between(intensities_, static_cast<int>(darkest), static_cast<int>(brightest));
    // Muscle has grey matter's intensity, but lies far from any white matter.
    const Mask bright =
        intensities_between(intensities_, static_cast<int>(darkest_white), static_cast<int>(brightest)) -
        skin_;
    const Mask white =
        connected_to(bright & erode(candidates, voxels(3)), major_components(erode(bright, voxels(2)), 0.1F));
    for (int radius = voxels(3);; ++radius) {
      const Mask core = major_components(
          grow_within(white, erode(candidates, radius), voxels(kMaxDistanceFromWhite)), 0.05F);
      const i64 size = measure(core).voxels;
      if (size == 0)
        throw input_error(
            "shows no brain; if it is not a T1 scan, give --mask and a model from `gpuseg train`");
      if (kVoxelsPerSkinVoxel * measure(dilate(core, radius) & skin_).voxels <= size || radius >= voxels(6)) {
        // A small piece beside the brain is a gyrus or the cerebellum, cut off by the erosion.
        const Mask near = grow_within(core, erode(candidates, radius - 1), voxels(6));
        return grow_within(near, candidates, radius + 1);
      }
    }
  }

  /// Adds the ventricles, the sulci and the fluid next to the cortex.
  [[nodiscard]] Mask with_csf(const Mask& tissue, float darkest_tissue) const {
    const Mask closed = fill_holes(closing(tissue, voxels(6)));
    return grow_within(closed, intensities_between(intensities_, 0, static_cast<int>(darkest_tissue)),
                       voxels(1));
  }

  TissueIntensities correct_bias(const Mask& brain) {
    const BiasFit fit = fit_bias(intensities_, erode(brain, 1), all_axes(mm_));
    intensities_ =
        generate(intensities_.executor(), intensities_.size(), CorrectBias{intensities_.view(), fit.field});
    return fit.tissues;
  }

  [[nodiscard]] i64 soft_tissue_outside(const Mask& brain, float darkest) const {
    return measure(intensities_between(intensities_, static_cast<int>(darkest)) - dilate(brain, voxels(6)))
        .voxels;
  }

 private:
  [[nodiscard]] int voxels(float mm) const { return max(1, nearest_int(mm / mm_)); }

  float mm_;
  Volume<u16> intensities_;
  Mask skin_;
  Mask inner_;
};

}  // namespace

bool may_be_whole_head(const Mask& present, Float3 voxel_mm) {
  constexpr float kLargestBrain = 2.4e6F;  // mm³, with its fluid
  constexpr float kMaxCutArea = 4000;      // mm²; a brainstem that leaves the field has far less
  const float voxel = voxel_mm.x * voxel_mm.y * voxel_mm.z;
  const auto at_border =
      static_cast<float>(measure(present & border_mask(present.executor(), present.size())).voxels);
  return static_cast<float>(measure(present).voxels) * voxel > kLargestBrain ||
         at_border * voxel / max(voxel_mm.x, max(voxel_mm.y, voxel_mm.z)) > kMaxCutArea;
}

std::optional<Mask> extract_brain(const Volume<u16>& intensities, Float3 voxel_mm) {
  // Shares of white matter's intensity. Fat and vessels are brighter than any brain tissue.
  constexpr float kDarkestCortex = 0.5F;
  constexpr float kDarkestWhite = 0.85F;
  constexpr float kBrightestTissue = 1.35F;
  constexpr int kMaxBrainToSoftTissue = 8;  // by volume; above it, the scan is already stripped
  Head head(intensities, voxel_mm);
  const float white = head.white_matter();
  const Mask first =
      head.with_csf(head.tissue(kDarkestCortex * white, kDarkestWhite * white, kBrightestTissue * white),
                    kDarkestCortex * white);
  if (kMaxBrainToSoftTissue * head.soft_tissue_outside(first, kDarkestCortex * white / 2) <
      measure(first).voxels)
    return std::nullopt;

  const Float3 means = head.correct_bias(first).means;
  const float darkest = means.x + 0.6F * (means.y - means.x);
  return resample(
      head.with_csf(head.tissue(darkest, (means.y + means.z) / 2, means.z + 0.7F * (means.z - means.y)),
                    darkest),
      intensities.size());
}

}  // namespace gpuseg::brain
