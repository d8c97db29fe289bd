// The iteration loop of the Gaussian-filtering regularised level set (GFRLS).
#include "kernels/gfrls/gfrls.h"

#include "kernels/core/exact_math.h"
#include "kernels/core/loops.h"
#include "kernels/gfrls/gfrls_math.h"

namespace gpuseg {
namespace {

using namespace level_set;

/// σ = 1 gives 2, 8, 12, 8, 2: the binomial filter, whose variance is exactly 1.
Taps taps_of(float sigma) {
  const float near = exact_exp(-0.5F / square(sigma));
  const float far = exact_exp(-2 / square(sigma));
  const auto share = [&](float tap) {
    return static_cast<u16>(nearest_int(Taps::kSum * tap / (1 + 2 * near + 2 * far)));
  };
  return {static_cast<u16>(Taps::kSum - 2 * share(near) - 2 * share(far)), share(near), share(far)};
}

}  // namespace

GfrlsResult gfrls(const Volume<u8>& image, Mask start, const GfrlsParameters& parameters) {
  Executor& executor = image.executor();
  const Int3 tiles = ceil_div(image.size(), tile_size());
  const Taps taps = taps_of(parameters.sigma);
  const ImageSums sums = reduce(executor, word_grid(image.size()), SumImage{image.view(), start.view()});

  std::vector<Iteration> initial(parameters.max_iterations + 1);
  initial[0].after = sums.inside;
  auto iterations = Volume<Iteration>::upload(executor, initial);
  Volume<int> list(executor, tiles);
  Volume<u8> states(executor, tiles);
  executor.fill(states.data(), kChanged, states.bytes());
  GfrlsResult result{std::move(start)};
  Mask next(executor, image.size());

  // Iterations after convergence visit no tile, so several are queued before the host waits for the GPU.
  constexpr int kGpuIterationsPerWait = 16;
  const int batch = executor.stream() != nullptr ? kGpuIterationsPerWait : 1;
  while (!result.converged && result.iterations < parameters.max_iterations) {
    const int first = result.iterations + 1;
    const int count = min(batch, parameters.max_iterations - result.iterations);
    for (Iteration* iteration = iterations.data() + first; iteration < iterations.data() + first + count;
         ++iteration) {
      for_each(executor, tiles,
               PlanIteration{sums, voxel_count(image.size()), parameters.alpha, states.view(), list.view(),
                             iteration - 1, iteration});
      const Step step{image.view(), result.inside.view(), next.view(), taps,
                      list.view(),  states.view(),        iteration};
      dispatch(
          executor, tiles, [&](const auto& stream) { step_on_gpu(stream, step); },
          [&] { step_on_cpu(executor, step); });
      std::swap(result.inside, next);
    }
    for (const Iteration& iteration : iterations.download(first, count)) {
      if (result.converged) break;
      ++result.iterations;
      result.converged = iteration.after.flips == 0;
    }
  }
  return result;
}

}  // namespace gpuseg
