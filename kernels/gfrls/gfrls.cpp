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

  std::vector<Round> blank(parameters.max_iterations + 1);
  blank[0].after = sums.inside;
  auto rounds = Volume<Round>::upload(executor, blank);
  Volume<int> list(executor, tiles);
  Volume<u8> states(executor, tiles);
  executor.fill(states.data(), kChanged, states.bytes());
  GfrlsResult result{std::move(start)};
  Mask next(executor, image.size());

  // Iterations after convergence visit no tile, so a GPU is given several before the host looks.
  const int batch = executor.stream() != nullptr ? 16 : 1;
  while (!result.converged && result.iterations < parameters.max_iterations) {
    const int first = result.iterations + 1;
    const int count = min(batch, parameters.max_iterations - result.iterations);
    for (Round* round = rounds.data() + first; round < rounds.data() + first + count; ++round) {
      for_each(executor, tiles,
               PlanRound{sums, voxel_count(image.size()), parameters.alpha, states.view(), list.view(),
                         round - 1, round});
      const Step step{image.view(), result.inside.view(), next.view(), taps,
                      list.view(),  states.view(),        round};
      dispatch(
          executor, tiles, [&](const auto& stream) { step_on_gpu(stream, step); },
          [&] { step_on_cpu(executor, step); });
      std::swap(result.inside, next);
    }
    for (const Round& round : rounds.download(first, count)) {
      if (result.converged) break;
      ++result.iterations;
      result.converged = round.after.flips == 0;
    }
  }
  return result;
}

}  // namespace gpuseg
