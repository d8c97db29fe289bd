#include "host/brain/preparation.h"

#include "kernels/brain/features.h"
#include "kernels/brain/survey.h"
#include "kernels/image/resample.h"
#include "kernels/image/smooth.h"

namespace gpuseg::brain {
namespace {

/// The bias field is fitted to these smoothed intensities within `core`, which is the brain without its
/// surface.
struct Smoothed {
  Mask core;
  Pending<Survey> survey;
  Volume<u16> intensities;
};

Smoothed smooth_for_fit(const PreprocessedBrain& brain, const Volume<u16>& intensities) {
  // With priors, the smoothing's σ is at most this many mm. The priors separate the tissues already, and more
  // smoothing would only mix their levels.
  constexpr float kMaxSigmaMm = 0.6F;
  constexpr i64 kSurveyVoxels = 800'000;  // The noise is surveyed in this many voxels of the middle slices.
  Executor& executor = intensities.executor();
  const Float3 mm = brain.voxel_mm;
  const Float3 finest_voxel = in_voxels(smallest(mm), mm);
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

/// Crops a scan to its brain. The intensities are not yet corrected.
PreprocessedBrain crop_to_brain(Extraction found, bool with_priors) {
  PreprocessedBrain brain;
  Box box = found.box.grown(1);
  brain.extent = box.size();
  box.high.x = box.low.x + round_up(box.size().x, kWordBits);
  brain.scan = found.scan;
  brain.grid = found.grid.cropped(box);
  const Image mask(std::move(found.mask), found.grid);
  brain.mask = resample(mask, brain.grid);
  brain.extended = resample(mask, brain.grid, {.beyond = Beyond::kNearest});
  brain.whole_head = found.whole_head;
  brain.voxel_mm = found.voxel_mm;
  brain.scale = found.scale;
  brain.air_deviation = std::move(found.air_deviation);
  brain.corrected = to_intensities(brain.extended, found.values, box.low, brain.scale);
  remove_stripes(found.stripes, box.low, brain.corrected);
  if (with_priors && found.anatomy && found.anatomy->is_recognised()) brain.priors = std::move(found.anatomy);
  return brain;
}

void correct_bias(const Smoothed& smoothed, PreprocessedBrain& brain) {
  const BiasFit fit = fit_bias(smoothed.intensities, smoothed.core, brain.extent, brain.voxel_mm,
                               brain.priors ? brain.priors->seen_from(brain.grid) : PriorsView());
  if (smoothed.survey->bins_in_use < Survey::kEnoughBins) throw not_a_scan();
  brain.noise = smoothed.survey->noise;
  brain.fitted_with_priors = fit.used_priors != 0;
  brain.set_field(fit.field);
  brain.normalise(fit.field, fit.tissues.means);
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

void PreprocessedBrain::set_field(const BiasField& fitted) {
  field = fitted;
  field_range = reduce(mask.executor(), ceil_div(size(), all_axes(FieldRange::kStride)),
                       FieldRange{mask.view(), field});
}

double PreprocessedBrain::non_uniformity() const {
  // The ratio of the field's greatest gain to its least is capped at 2 to this power, since
  // BiasField::correction keeps each gain between ¼ and 4.
  constexpr float kMaxLog2Range = 4;
  const double ratio = exact_exp2(clamp(field_range->high - field_range->low, 0.0F, kMaxLog2Range));
  return 2 * (ratio - 1) / (ratio + 1);
}

template <class T>
Volume<T> PreprocessedBrain::to_scan(const Volume<T>& volume) const {
  return resample(ImageView<T>{volume.executor(), volume.view(), grid}, scan);
}
template Volume<u8> PreprocessedBrain::to_scan(const Volume<u8>&) const;
template Volume<u16> PreprocessedBrain::to_scan(const Volume<u16>&) const;
template Volume<float> PreprocessedBrain::to_scan(const Volume<float>&) const;

Volume<u8> PreprocessedBrain::from_scan(const std::vector<u8>& voxels) const {
  return resample(Image(Volume<u8>::upload(mask.executor(), voxels, scan.size), scan), grid);
}

PreprocessedBrain preprocess(DeviceScan& scan, const std::vector<u8>* mask, bool with_priors,
                             StageTimes& times) {
  PreprocessedBrain brain = crop_to_brain(extract_brain(scan, mask, with_priors), with_priors);
  times.finish("mask");
  const Smoothed smoothed = smooth_for_fit(brain, brain.corrected);
  times.finish("intensities");
  correct_bias(smoothed, brain);
  times.finish("bias");
  return brain;
}

bool has_t1_contrast(const PreprocessedBrain& brain) {
  if (brain.priors) return brain.fitted_with_priors;
  constexpr float kSurfaceMarginMm = 4;
  // In a T1 scan, the bright tissue's share near the surface is under this fraction of its share inside.
  constexpr double kMaxSurfaceRatio = 0.6;
  const Mask interior =
      erode(brain.extended, clamp(nearest_int(kSurfaceMarginMm / smallest(brain.voxel_mm)), 1, 16));
  const Mask bright =
      intensities_from(brain.normalised, 128 * (kNormalisedMiddle + kNormalisedBright), brain.mask);
  const auto counts =
      *reduce(interior.executor(), word_grid(brain.size()),
              CountBright{brain.mask.view().words, interior.view().words, bright.view().words});
  const auto share = [](double part, double whole) { return part / whole; };
  // A brain with no interior gives NaN, and so fails the test.
  return share(counts.bright - counts.inner_bright, counts.voxels - counts.inner_voxels) <
         kMaxSurfaceRatio * share(counts.inner_bright, counts.inner_voxels);
}

}  // namespace gpuseg::brain
