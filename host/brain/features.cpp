#include "host/brain/features.h"

#include <algorithm>

#include "kernels/brain/features.h"
#include "kernels/entropy/entropy.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

constexpr int kBlurPlanes = 2;
constexpr int kContextPlanes = 7;

/// A Gaussian of any width. A wide one is applied on a coarser grid, halved as often as it takes.
Volume<u16> blur(const Volume<u16>& intensities, Float3 sigma) {
  Int3 size = intensities.size();
  Float3 first;  // σ of the anti-aliasing filter
  for (int axis = 0; axis < 3; ++axis) {
    if (sigma[axis] <= 1.2F * GaussianTaps::kMaxSigma || size[axis] < 4) continue;
    size[axis] = ceil_div(size[axis], 2);
    first[axis] = 1;
    sigma[axis] = sqrtf(square(sigma[axis]) - 2) / 2;  // interpolating there and back blurs as much again
  }
  if (size == intensities.size()) return smooth(intensities, sigma);
  return resample(blur(resample(smooth(intensities, first), size), sigma), intensities.size());
}

/// The inputs of Feature::kScan, as bytes: noise, contrast, unevenness and the voxel's three sides.
std::vector<u8> scan_constants(const PreprocessedBrain& brain) {
  const Float3 intensities = brain.tissue_intensities;
  const auto byte = [](float value) { return static_cast<u8>(clamp(nearest_int(value), 0, 255)); };
  // Values are clamped to the range seen in training, since the classifier cannot extrapolate.
  const auto side = [&](int axis) {
    return byte(96 + 64 * exact_log2(clamp(brain.voxel_mm[axis], 0.8F, 4.5F)));
  };
  return {byte(64 + 256 * min(brain.noise / (intensities.z - intensities.y), 0.45F)),
          byte(128 + 64 * exact_log2(clamp((intensities.y - intensities.x) / (intensities.z - intensities.y),
                                           1.0F, 2.4F))),
          byte(32 + 512 * min(brain.unevenness, 0.38F)),
          side(0),
          side(1),
          side(2)};
}

class PlaneMaker {
 public:
  PlaneMaker(const PreprocessedBrain& brain, Volume<u8>& planes)
      : brain_(brain), executor_(planes.executor()), planes_(planes.view()), size_(brain.box.size()) {}

  /// Each of these adds planes, and returns the offset of the first.
  i64 add(const Volume<u16>& fixed_point) {
    for_each(executor_, size_, RoundToPlane{fixed_point.view(), plane(used_)});
    return take(1);
  }
  i64 add_mask() {
    to_bytes(brain_.mask, plane(used_));
    return take(1);
  }
  i64 add_entropies() {
    spatial_entropy(executor_,
                    {plane(1), {kNormalisedDark, kNormalisedMiddle, kNormalisedBright}, plane(used_).data});
    return take(kClusters);
  }
  i64 add_blurs(const Volume<u16>& fixed_point, float mm) {
    const i64 first = add(blur(fixed_point, in_voxels(mm, brain_.voxel_mm)));
    add(blur(fixed_point, in_voxels(2 * mm, brain_.voxel_mm)));
    return first;
  }
  i64 add_context() {
    const i64 first = add_blurs(brain_.normalised, 4);
    add_blurs(mask_to_intensities(brain_.extended, 255 * 256), 4);
    for (const auto& row : brain_.to_world) {
      const Float3 direction{static_cast<float>(row[0]), static_cast<float>(row[1]),
                             static_cast<float>(row[2])};
      const Float3 span = direction * to_float(size_);
      const Float3 gradient = direction * (255 / max(fabsf(span.x) + fabsf(span.y) + fabsf(span.z), 1e-20F));
      for_each(executor_, size_,
               PositionPlane{gradient, 128 - dot(gradient, to_float(size_ - all_axes(1))) / 2, plane(used_)});
      take(1);
    }
    return first;
  }
  i64 add_priors() {
    executor_.fill(plane(used_).data, 0, kPriorPlanes * voxel_count(size_));
    if (const std::optional<Priors>& priors = brain_.priors) {
      const Volume<nn::Probabilities>& cells = priors->view.probabilities;
      const auto merged =
          generate(executor_, cells.size(), MergeClasses{cells.view(), priors->view.cavity.view()});
      for_each(brain_.mask, WritePriorPlanes{{merged.view(), priors->to_cells}, plane(used_)});
    }
    return take(kPriorPlanes);
  }

 private:
  [[nodiscard]] View<u8> plane(int index) const { return planes_.slices(index * size_.z, size_.z); }
  i64 take(int count) { return std::exchange(used_, used_ + count) * voxel_count(size_); }

  const PreprocessedBrain& brain_;
  Executor& executor_;
  View<u8> planes_;
  Int3 size_;
  int used_ = 0;
};

}  // namespace

FeaturePlanes::FeaturePlanes(const PreprocessedBrain& brain, const FeatureSet& features)
    : size(brain.box.size()) {
  const bool needs_entropy = has(features, Feature::kEntropy) || has(features, Feature::kNeighbourEntropy);
  const int count = 2 + (needs_entropy ? kClusters : 0) + (has(features, Feature::kBlurs) ? kBlurPlanes : 0) +
                    (has(features, Feature::kContext) ? kContextPlanes : 0) +
                    (has(features, Feature::kPriors) ? kPriorPlanes : 0);
  planes = Volume<u8>(brain.normalised.executor(), size * Int3{1, 1, count});

  std::vector<i64> offsets;
  const auto tap_own = [&](i64 first, int planes_used) {
    for (int i = 0; i < planes_used; ++i) offsets.push_back(first + i * voxel_count(size));
  };
  const auto tap_neighbours = [&](i64 first, int planes_used) {
    for (int i = 0; i < kWindowVoxels; ++i) {
      if (i != kWindowCentre) tap_own(first + offset_of(window_step(i), size), planes_used);
    }
  };
  PlaneMaker maker(brain, planes);
  maker.add_mask();
  const i64 normalised = maker.add(brain.normalised);
  const i64 entropies = needs_entropy ? maker.add_entropies() : 0;
  if (has(features, Feature::kIntensity)) tap_own(normalised, 1);
  if (has(features, Feature::kNeighbours)) tap_neighbours(normalised, 1);
  if (has(features, Feature::kEntropy)) tap_own(entropies, kClusters);
  if (has(features, Feature::kNeighbourEntropy)) tap_neighbours(entropies, kClusters);
  if (has(features, Feature::kBlurs)) tap_own(maker.add_blurs(brain.normalised, 1), kBlurPlanes);
  if (has(features, Feature::kContext)) tap_own(maker.add_context(), kContextPlanes);
  if (has(features, Feature::kPriors)) tap_own(maker.add_priors(), kPriorPlanes);
  if (has(features, Feature::kScan)) constants = scan_constants(brain);
  taps = Volume<i64>::upload(planes.executor(), offsets);
}

std::vector<u8> FeaturePlanes::gather(const std::vector<int>& voxels) const {
  const auto places = Volume<int>::upload(planes.executor(), voxels);
  const int width = taps.size().x;
  const std::vector<u8> varying = generate(planes.executor(), {width, places.size().x, 1},
                                           GatherInputs{planes.data(), taps.view(), places.view()})
                                      .download();
  std::vector<u8> rows;
  rows.reserve(voxels.size() * (width + constants.size()));
  for (auto row = varying.begin(); row != varying.end(); row += width) {
    rows.insert(rows.end(), row, row + width);
    rows.insert(rows.end(), constants.begin(), constants.end());
  }
  return rows;
}

}  // namespace gpuseg::brain
