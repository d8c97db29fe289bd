// The iteration loop of the Gaussian-filtering regularised level set (GFRLS).
#include "kernels/gfrls/gfrls.h"

#include <optional>

#include "kernels/core/exact_math.h"
#include "kernels/core/reductions.h"
#include "kernels/gfrls/gfrls_math.h"

namespace gpuseg {
namespace {

using namespace level_set;

/// Returns the Gaussian's integer taps for a σ in voxels. σ = 1 gives the binomial filter 2, 8, 12, 8, 2,
/// whose variance is exactly 1.
Taps taps_of(float sigma) {
  const float near = exact_exp(-0.5F / square(sigma));
  const float far = exact_exp(-2 / square(sigma));
  const auto share = [&](float tap) {
    return static_cast<u16>(nearest_int(Taps::kSum * tap / (1 + 2 * near + 2 * far)));
  };
  return {static_cast<u16>(Taps::kSum - 2 * share(near) - 2 * share(far)), share(near), share(far)};
}

class Evolution {
 public:
  /// Prepares a level set that begins at the mask `start`, whose region sums are `inside`. If `sums` is
  /// empty, the image must be normalised so that the two regions' mean intensities are 0 and 255.
  Evolution(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters,
            const std::optional<ImageSums>& sums, const RegionSums<i64>& inside = {})
      : image_(image),
        parameters_(parameters),
        sums_(sums),
        inside_(std::move(start)),
        next_(inside_.clone()),
        list_(image.executor(), ceil_div(image.size(), tile_size())),
        states_(generate(image.executor(), list_.size(), DescribeTile{inside_.view()})) {
    std::vector<Iteration> initial(parameters.max_iterations + 1);
    initial[0].after = inside;
    iterations_ = Volume<Iteration>::upload(image.executor(), initial);
  }

  /// Queues `count` iterations, starting with number `first`. Iterations are counted from 1.
  void iterate(int first, int count) {
    Executor& executor = image_.executor();
    for (Iteration* iteration = iterations_.data() + first; count-- > 0; ++iteration) {
      for_each(executor, list_.size(),
               PlanIteration{sums_.value_or(ImageSums()), voxel_count(image_.size()), parameters_.alpha,
                             !sums_, states_.view(), list_.view(), iteration - 1, iteration});
      const Step step{image_.view(), inside_.view(), next_.view(), taps_of(parameters_.sigma),
                      list_.view(),  states_.view(), iteration};
      dispatch(
          executor, list_.size(), [&](const auto& stream) { step_on_gpu(stream, step); },
          [&] { step_on_cpu(executor, step); });
      std::swap(inside_, next_);
    }
  }

  [[nodiscard]] std::vector<Iteration> records(int first, int count) const {
    return iterations_.download(first, count);
  }
  Mask inside() && { return std::move(inside_); }

 private:
  const Volume<u8>& image_;
  GfrlsParameters parameters_;
  std::optional<ImageSums> sums_;
  Mask inside_, next_;
  Volume<int> list_;
  Volume<u8> states_;
  Volume<Iteration> iterations_;
};

}  // namespace

GfrlsResult gfrls(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters) {
  const SumImage::Result sums =
      *reduce(image.executor(), word_grid(image.size()), SumImage{image.view(), start.view()});
  Evolution evolution(image, std::move(start), parameters, sums.all, sums.inside);
  GfrlsResult result;

  // The host queues this many iterations before it waits for the GPU. Those after convergence cost little,
  // since they visit no tile.
  constexpr int kGpuIterationsPerWait = 16;
  const int batch = image.executor().stream() != nullptr ? kGpuIterationsPerWait : 1;
  while (!result.converged && result.iterations < parameters.max_iterations) {
    const int first = result.iterations + 1;
    const int count = min(batch, parameters.max_iterations - result.iterations);
    evolution.iterate(first, count);
    for (const Iteration& iteration : evolution.records(first, count)) {
      if (result.converged) break;
      ++result.iterations;
      result.converged = iteration.after.flips == 0;
    }
  }
  result.inside = std::move(evolution).inside();
  return result;
}

Mask gfrls_normalised(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters) {
  Evolution evolution(image, std::move(start), parameters, std::nullopt);
  evolution.iterate(1, parameters.max_iterations);
  return std::move(evolution).inside();
}

int gfrls_reach(const GfrlsParameters& parameters) { return kHalo * parameters.max_iterations; }

}  // namespace gpuseg
