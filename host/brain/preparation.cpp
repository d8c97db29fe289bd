#include "host/brain/preparation.h"

#include "kernels/brain/features.h"
#include "kernels/brain/survey.h"
#include "kernels/image/resample.h"
#include "kernels/image/smooth.h"

namespace gpuseg::brain {
namespace {

/// What the bias field is fitted to.
struct Smoothed {
  Mask core;
  Pending<Survey> survey;
  Volume<u16> intensities;
};

Smoothed smooth_for_fit(const PreprocessedBrain& brain, const Volume<u16>& intensities) {
  // The priors separate the tissues already, and more smoothing would only mix their levels.
  constexpr float kMaxSigmaMm = 0.6F;
  constexpr i64 kSurveyVoxels = 800'000;  // in the middle slices
  Executor& executor = intensities.executor();
  const Float3 mm = brain.voxel_mm;
  const Float3 finest_voxel = in_voxels(min(mm.x, min(mm.y, mm.z)), mm);
  const Float3 voxels_per_sigma = brain.priors ? in_voxels(1, mm) : finest_voxel;
  const float max_sigma = brain.priors ? kMaxSigmaMm : 1;
  const Int3 size = brain.size();
  const Int3 part{size.x, size.y,
                  static_cast<int>(min<i64>(ceil_div(kSurveyVoxels, slice_area(size)), size.z))};
  const int first = (size.z - part.z) / 2;
  const Gaussian gaussian = Gaussian::of(finest_voxel);
  Volume<u16> smoothed(executor, part);
  smooth(
      executor,
      Smoothing<VolumeIntensities, StoreIntensity>{
          {intensities.data(), size}, {0, 0, first}, part, gaussian, gaussian.radius(), {smoothed.view()}});
  Mask core(executor, size);
  Mask spare(executor, size);
  Mask bright(executor, part);
  Mask plateau(executor, part);
  const Pending<Survey> survey =
      run(executor, size,
          SurveyBrain{intensities.view(), smoothed.view(), brain.extended.view(), voxels_per_sigma, max_sigma,
                      first, core.view(), spare.view(), bright.view(), plateau.view()});
  return {std::move(core), survey,
          smooth(intensities, survey.parameter(&Survey::smoothing),
                 Gaussian::of(voxels_per_sigma * max_sigma).radius())};
}

}  // namespace

void PreprocessedBrain::normalise(const BiasField& by, Float3 tissues) {
  tissue_intensities = tissues;
  normalised = Volume<u16>::zeros(mask.executor(), size());
  normalised_bytes = Volume<u8>::zeros(mask.executor(), size());
  for_each(mask.executor(), MaskWords{extended.view()},
           CorrectAndNormalise{corrected.view(), by, Normalisation::of(tissues), normalised.data(),
                               normalised_bytes.data()});
}

Volume<u8> PreprocessedBrain::to_scan(const Volume<u8>& in_box) const {
  return reoriented(embed(in_box.executor(), in_box.view(), box.low, scan_size), orientation.inverse());
}

Volume<u8> PreprocessedBrain::from_scan(const std::vector<u8>& voxels) const {
  const Volume<u8> turned = reoriented(
      Volume<u8>::upload(mask.executor(), voxels, orientation.inverse().permuted(scan_size)), orientation);
  return embed(mask.executor(), turned.view(), Int3{} - box.low, size());
}

PreprocessedBrain prepare(Region region, bool with_priors, StageTimes& times) {
  PreprocessedBrain brain;
  brain.orientation = region.orientation;
  brain.scan_size = region.values.size;
  brain.box = region.box.grown(1);
  Box covered = brain.box;
  covered.high.x = covered.low.x + round_up(covered.size().x, kWordBits);
  brain.mask = crop(region.mask, covered);
  brain.extended = crop(region.mask, covered, Beyond::kNearest);
  brain.voxel_mm = region.voxel_mm;
  brain.to_world = region.to_world;
  if (with_priors && region.view && region.view->is_recognised()) {
    const GridMap to_cells = region.view->from_scan(brain.box.low);
    brain.priors = {std::move(*region.view), region.view_scale, to_cells};
  }
  brain.scale = region.scale;
  Volume<u16> intensities = to_intensities(brain.extended, region.values, brain.box.low, brain.scale);
  const Smoothed smoothed = smooth_for_fit(brain, intensities);
  times.finish("intensities");

  const BiasFit fit = fit_bias(smoothed.intensities, smoothed.core, brain.box.size(), region.voxel_mm,
                               brain.priors ? brain.priors->of_voxels() : PriorsView());
  if (smoothed.survey->bins_in_use < Survey::kEnoughBins) throw not_a_scan();
  brain.noise = smoothed.survey->noise;
  brain.fitted_with_priors = fit.used_priors != 0;
  brain.corrected = std::move(intensities);
  brain.field = fit.field;
  brain.unevenness = fit.tissues.unevenness;
  brain.normalise(fit.field, fit.tissues.means);
  times.finish("bias");
  return brain;
}

Deferred<bool> has_t1_contrast(const PreprocessedBrain& brain) {
  if (brain.priors) return [known = brain.fitted_with_priors] { return known; };
  constexpr float kSurfaceMarginMm = 4;
  constexpr double kMaxSurfaceRatio = 0.6;  // the bright tissue's share near the surface, over that inside
  const float finest = min(brain.voxel_mm.x, min(brain.voxel_mm.y, brain.voxel_mm.z));
  const Mask interior = erode(brain.extended, clamp(nearest_int(kSurfaceMarginMm / finest), 1, 16));
  const Mask bright =
      intensities_from(brain.normalised, 128 * (kNormalisedMiddle + kNormalisedBright), brain.mask);
  return [counts = reduce(interior.executor(), word_grid(brain.size()),
                          CountBright{brain.mask.view().words, interior.view().words, bright.view().words})] {
    const auto share = [](double part, double whole) { return part / whole; };
    return share(counts->bright - counts->inner_bright, counts->voxels - counts->inner_voxels) <
           kMaxSurfaceRatio * share(counts->inner_bright, counts->inner_voxels);  // false for NaN too
  };
}

}  // namespace gpuseg::brain
