#include "host/brain/texture.h"

#include "kernels/brain/partial_volume.h"
#include "kernels/brain/texture.h"
#include "kernels/core/reductions.h"
#include "kernels/image/resample.h"

namespace gpuseg::brain {
namespace {

/// The mean squared differences between the normalised intensities of a region's voxels.
class Variogram {
 public:
  Variogram(const PreprocessedBrain& brain, const Mask& region)
      : sums_(reduce(region.executor(), texture_grid(brain.size()),
                     SumVariogram{brain.normalised_bytes.view(), region.view()})) {}

  /// Returns how much the variogram rises from a lag to the next, summed over the three axes.
  [[nodiscard]] float rise(int lag) const {
    float sum = 0;
    for (int axis = 0; axis < 3; ++axis)
      sum += static_cast<float>(sums_->squares[axis][lag] - sums_->squares[axis][lag - 1]) /
             static_cast<float>(sums_->lines[axis] + 1);
    return sum;
  }

 private:
  Pending<SumVariogram::Result> sums_;
};

/// Returns the voxels that lie a cell deep in white matter by the priors. Without priors there are none.
Mask deep_white(const PreprocessedBrain& brain) {
  Executor& executor = brain.mask.executor();
  if (!brain.priors) return box_mask(executor, brain.size(), {});
  const HeadAnatomy& head = *brain.priors;
  const Mask white = select(executor, head.grid().size, IsSurelyWhite{head.probabilities.view()});
  return brain.mask & resample(Image(erode(white, 1), head.grid()), brain.grid, {.beyond = Beyond::kNearest});
}

}  // namespace

float sharpness(const PreprocessedBrain& brain) {
  // The deep white matter shows the noise alone, which is taken off since it may be smooth too.
  const Variogram all(brain, brain.mask);
  const Variogram noise(brain, deep_white(brain));
  const auto rise = [&](int lag) { return max(all.rise(lag) - noise.rise(lag), 1.0F); };
  return rise(1) / rise(2);
}

float ripple(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  const Variogram white(brain, inner_white_matter(labels));
  return (white.rise(1) + white.rise(2)) / (3 * square(kNormalisedBright - kNormalisedMiddle));
}

Mask inner_white_matter(const Volume<u8>& labels) {
  constexpr int kErosionVoxels = 2;
  Mask white(labels.executor(), labels.size());
  for_each(labels.executor(), word_grid(labels.size()), FindWhiteMatter{labels.view(), white.view().words});
  return erode(white, kErosionVoxels);
}

}  // namespace gpuseg::brain
