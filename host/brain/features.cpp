#include "host/brain/features.h"

#include <algorithm>

#include "host/brain/texture.h"
#include "kernels/brain/features.h"
#include "kernels/entropy/entropy.h"
#include "kernels/image/resample.h"
#include "kernels/image/smooth.h"

namespace gpuseg::brain {
namespace {

bool is_wide(float sigma, int side) { return sigma > 1.2F * GaussianTaps::kMaxSigma && side >= 4; }

/// Smooths by a Gaussian of any width. A wide one is applied on a coarser grid, halved as often as it takes.
Volume<u16> blur(const Volume<u16>& intensities, Float3 sigma) {
  Int3 size = intensities.size();
  Float3 first;  // The σ of the anti-aliasing filter along each axis.
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_wide(sigma[axis], size[axis])) continue;
    size[axis] = ceil_div(size[axis], 2);
    first[axis] = 1;
    // The coarse grid does the blurring that is left. The anti-aliasing filter adds a variance of 1, and the
    // two interpolations together add about as much.
    sigma[axis] = sqrtf(square(sigma[axis]) - 2) / 2;
  }
  if (size == intensities.size()) return smooth(intensities, sigma);
  constexpr Resampling kLinear{Interpolation::kLinear, Beyond::kNearest};
  const Grid fine{intensities.size()};
  const Image<u16> coarse = resample(Image(smooth(intensities, first), fine), fine.resized(size), kLinear);
  return resample(Image(blur(coarse, sigma), coarse.grid), fine, kLinear);
}

/// Returns the inputs of Feature::kProtocol as bytes: noise, contrast, sharpness and the voxel's three sides.
std::vector<u8> constants_of(const PreprocessedBrain& brain) {
  const Float3 intensities = brain.tissue_intensities;
  const auto byte = [](float value) { return static_cast<u8>(clamp(nearest_int(value), 0, 255)); };
  // Values are clamped to the range seen in training, since the classifier cannot extrapolate.
  const auto side = [&](int axis) {
    return byte(96 + 64 * exact_log2(clamp(brain.voxel_mm[axis], 0.8F, 4.5F)));
  };
  return {byte(64 + 256 * min(brain.noise / (intensities.z - intensities.y), 0.45F)),
          byte(128 + 64 * exact_log2(clamp((intensities.y - intensities.x) / (intensities.z - intensities.y),
                                           1.0F, 2.4F))),
          byte(128 + 160 * exact_log2(clamp(sharpness(brain), 0.7F, 1.7F))),
          side(0),
          side(1),
          side(2)};
}

/// Returns an image smoothed by a Gaussian of σ = `mm`, as bytes. Voxels outside the mask may be left unset.
Volume<u8> blurred_plane(const PreprocessedBrain& brain, const Volume<u16>& fixed_point, float mm) {
  const Float3 sigma = in_voxels(mm, brain.voxel_mm);
  const Int3 size = brain.size();
  if (is_wide(sigma.x, size.x) || is_wide(sigma.y, size.y) || is_wide(sigma.z, size.z))
    return generate(brain.mask, RoundToByte{blur(fixed_point, sigma).view()});
  Volume<u8> plane(fixed_point.executor(), size);
  const Gaussian gaussian = Gaussian::of(sigma);
  smooth(plane.executor(),
         Smoothing<VolumeIntensities, StoreRounded>{
             {fixed_point.data(), size}, {}, size, gaussian, gaussian.radius(), {plane.view()}});
  return plane;
}

Volume<u8> entropy_planes(View<const u8> normalised, Executor& executor) {
  Volume<u8> planes(executor, normalised.size * Int3{1, 1, kClusters});
  spatial_entropy(executor,
                  {normalised, {kNormalisedDark, kNormalisedMiddle, kNormalisedBright}, planes.data()});
  return planes;
}

/// Returns each voxel's position along one of the world's axes, from 0 to 255 across the brain.
Volume<u8> position_plane(const PreprocessedBrain& brain, int world_axis) {
  const Double3* axes = brain.grid.to_world.axes;
  const Float3 direction = to_float(Double3{axes[0][world_axis], axes[1][world_axis], axes[2][world_axis]});
  const Int3 size = brain.extent;
  const Float3 span = direction * to_float(size);
  const Float3 gradient = direction * (255 / max(fabsf(span.x) + fabsf(span.y) + fabsf(span.z), 1e-20F));
  return generate(brain.mask, PositionPlane{gradient, 128 - dot(gradient, to_float(size - all_axes(1))) / 2});
}

/// Returns the planes of Feature::kPriors. Voxels outside the mask may be left unset.
Volume<u8> prior_planes(const Mask& mask, const Grid& grid, const HeadAnatomy& priors) {
  const GridMap to_cells = GridMap::between(grid, priors.grid());
  Executor& executor = mask.executor();
  const Volume<nn::Probabilities>& cells = priors.probabilities;
  const Volume<u64> merged =
      generate(executor, cells.size(), MergeClasses{cells.view(), priors.cavity.view()});
  Volume<u32> low(executor, {mask.size().x, cells.size().y, cells.size().z});
  Volume<u32> high(executor, low.size());
  for_each(executor, low.size(), StretchPriors{merged.view(), to_cells, low.view(), high.view()});
  Volume<u8> planes(executor, mask.size() * Int3{1, 1, kPriorPlanes});
  for_each(executor, MaskWords{mask.view()},
           WritePriorPlanes{low.view(), high.view(), to_cells, {planes.data(), mask.size()}});
  return planes;
}

}  // namespace

FeaturePlanes compute_features(const PreprocessedBrain& brain, const FeatureSet& features) {
  FeaturePlanes made{.planes = {}, .inputs = {}, .mask = brain.mask};
  const Int3 size = brain.size();
  const auto keep = [&](Volume<u8> planes) {
    return View<const u8>(made.planes.emplace_back(std::move(planes)).view());
  };
  // A view may hold several planes, one after another.
  const auto read = [&](View<const u8> planes, Int3 step = {}) {
    for (int z = 0; z < planes.size.z; z += size.z)
      made.inputs.push_back({planes.slices(z, size.z).data, step});
  };
  const auto read_neighbours = [&](View<const u8> planes) {
    for (int i = 0; i < kWindowVoxels; ++i) {
      if (i != kWindowCentre) read(planes, window_step(i));
    }
  };
  const auto read_blurs = [&](const Volume<u16>& fixed_point, float mm) {
    for (const float width : {mm, 2 * mm}) read(keep(blurred_plane(brain, fixed_point, width)));
  };

  const View<const u8> normalised = brain.normalised_bytes.view();
  if (has(features, Feature::kIntensity)) read(normalised);
  if (has(features, Feature::kNeighbours)) read_neighbours(normalised);
  if (has(features, Feature::kEntropy) || has(features, Feature::kNeighbourEntropy)) {
    const View<const u8> entropies = keep(entropy_planes(normalised, brain.mask.executor()));
    if (has(features, Feature::kEntropy)) read(entropies);
    if (has(features, Feature::kNeighbourEntropy)) read_neighbours(entropies);
  }
  if (has(features, Feature::kBlurs)) read_blurs(brain.normalised, 1);
  if (has(features, Feature::kContext)) {
    read_blurs(brain.normalised, 4);
    read_blurs(mask_to_intensities(brain.extended, 255 * 256), 4);
    for (int axis = 0; axis < 3; ++axis) read(keep(position_plane(brain, axis)));
  }
  if (has(features, Feature::kPriors)) {
    if (brain.priors) {
      read(keep(prior_planes(brain.mask, brain.grid, *brain.priors)));
    } else {
      made.inputs.resize(made.inputs.size() + kPriorPlanes);
    }
  }
  for (const u8 constant : has(features, Feature::kProtocol) ? constants_of(brain) : std::vector<u8>()) {
    made.inputs.push_back({nullptr, {}, constant});
    ++made.scan_constants;
  }
  return made;
}

std::vector<u8> FeaturePlanes::gather(const std::vector<int>& voxels) const {
  Executor& executor = mask.executor();
  const auto places = Volume<int>::upload(executor, voxels);
  const auto sources = Volume<Input>::upload(executor, inputs);
  return generate(executor, {sources.size().x, places.size().x, 1},
                  GatherInputs{sources.view(), places.view(), mask.size()})
      .download();
}

}  // namespace gpuseg::brain
