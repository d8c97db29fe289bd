#include "host/registration/deformable.h"

#include "host/registration/affine.h"
#include "kernels/core/reductions.h"
#include "kernels/registration/demons.h"
#include "kernels/registration/diffusion.h"

namespace gpuseg::registration {
namespace {

/// Lengths are in the voxels of each level.
constexpr struct {
  std::array<int, 3> iterations{12, 30, 25};  // The levels run from the finest to the coarsest.
  float max_step = 0.75F;
  float update_sigma = 1.1F;  // Smoothing each update makes the image flow like a fluid.
  float field_sigma = 0.5F;   // Smoothing the whole field makes it elastic.
} kDemons;

/// A pyramid holds an image with voxels 1, 2 and 4 times as long. The world of its grids is the finest one's
/// voxels.
class Pyramid {
 public:
  static constexpr int kLevels = 3;

  explicit Pyramid(const Volume<Float4>& finest) : finest_(finest) {
    constexpr float kSigma = 0.6F;
    for (int level = 1; level < kLevels; ++level) {
      coarser_[level - 1] =
          generate(finest.executor(), grid(level).size, RescaleChannels{(*this)[level - 1].view(), 2, 1});
      diffuse(coarser_[level - 1], all_axes(kSigma));
    }
  }

  const Volume<Float4>& operator[](int level) const { return level == 0 ? finest_ : coarser_[level - 1]; }
  [[nodiscard]] Grid grid(int level) const { return Grid{finest_.size()}.binned(all_axes(1 << level)); }
  [[nodiscard]] Image<u16> first_channel(int level) const {
    return {generate(finest_.executor(), grid(level).size, FirstChannel{(*this)[level].view()}), grid(level)};
  }

 private:
  const Volume<Float4>& finest_;
  std::array<Volume<Float4>, kLevels - 1> coarser_;
};

AffineTransform align(const Pyramid& fixed, const Pyramid& moving, AffineTransform transform) {
  constexpr Sampling kSampling{
      .samples = 16'384, .min_slope = 0.01F * FirstChannel::kOne, .outlier = FirstChannel::kOne};
  constexpr int kMaxIterations = 20;
  for (int level = Pyramid::kLevels - 1; level > 0; --level) {
    const Image<u16> image = moving.first_channel(level);
    const Aligner aligner(fixed.first_channel(level), image, kSampling);
    transform = aligner.refine({{transform}}, Freedom::kAffine, kMaxIterations).at(0).transform;
  }
  return transform;
}

Volume<Float4> warped(const Pyramid& fixed, const Pyramid& moving, int level, const AffineTransform& affine,
                      const Volume<Float4>& field) {
  const AffineMap to_moving = AffineMap::of(voxel_to_voxel(fixed.grid(level), moving.grid(level), affine));
  return generate(field.executor(), field.size(),
                  WarpChannels{moving[level].view(), field.view(), to_moving});
}

Volume<Float4> run_demons(const Pyramid& fixed, const Pyramid& moving, const AffineTransform& affine) {
  Executor& executor = fixed[0].executor();
  auto field = Volume<Float4>::zeros(executor, fixed[Pyramid::kLevels - 1].size());
  for (int level = Pyramid::kLevels - 1; level >= 0; --level) {
    const Int3 size = fixed[level].size();
    if (size != field.size()) field = generate(executor, size, RescaleChannels{field.view(), 0.5F, 2});
    for (int i = 0; i < kDemons.iterations[level]; ++i) {
      Volume<Float4> update =
          generate(executor, size,
                   DemonsForce{fixed[level].view(), warped(fixed, moving, level, affine, field).view(),
                               kDemons.max_step});
      diffuse(update, all_axes(kDemons.update_sigma));
      field = generate(executor, size, ComposeFields{field.view(), update.view()});
      diffuse(field, all_axes(kDemons.field_sigma));
    }
    unfold(field);
  }
  return field;
}

/// Places a field in the world in which its grid is `grid`.
Image<Float4> in_world(const Volume<Float4>& field, const Grid& grid) {
  return {generate(field.executor(), field.size(), MapVectors{field.view(), AffineMap::of(grid.to_world)}),
          grid};
}

}  // namespace

void unfold(Volume<Float4>& field) {
  Executor& executor = field.executor();
  // The smoothing widens each time, and in the end leaves the identity, so the loop ends.
  for (float sigma = 1;; sigma *= 1.15F) {
    const Mask folds = select(executor, field.size(), NearlyFolds{field.view()});
    if (measure(folds)->voxels == 0) return;
    Volume<float> weights = generate(executor, field.size(), MaskWeight{folds.view()});
    diffuse(weights, all_axes(sigma));
    Volume<Float4> smoother = field.clone();
    diffuse(smoother, all_axes(sigma));
    // With this gain, a lone fold's own voxel takes all of the smoother field.
    const float gain = 16 * sigma * square(sigma);
    for_each(executor, field.size(), RelaxField{field.view(), smoother.view(), weights.view(), gain});
  }
}

Registration register_images(const Image<Float4>& fixed, const Image<Float4>& moving,
                             const AffineTransform& start) {
  Executor& executor = fixed.executor();
  const Pyramid fixed_levels(fixed);
  const Pyramid moving_levels(moving);
  const AffineTransform affine = align(fixed_levels, moving_levels, start);
  const Volume<Float4> field = run_demons(fixed_levels, moving_levels, affine);
  const auto sums =
      reduce(executor, field.size(),
             SumOverlap{fixed.view(), warped(fixed_levels, moving_levels, 0, affine, field).view()});
  Volume<Float4> inverse = generate(executor, field.size(), InvertField{field.view()});
  unfold(inverse);

  const Grid in_moving_world{field.size(), moving.grid.to_world * affine};
  const AffineTransform to_moving = in_moving_world.to_world * fixed.grid.to_world.inverse();
  Registration result{{to_moving, in_world(field, fixed.grid)},
                      {to_moving.inverse(), in_world(inverse, in_moving_world)},
                      {}};
  for (int k = 0; k < Float4::kChannels; ++k)
    result.overlaps[k] = 2 * static_cast<double>(sums->shared[k]) / static_cast<double>(sums->both[k] + 1);
  return result;
}

}  // namespace gpuseg::registration
