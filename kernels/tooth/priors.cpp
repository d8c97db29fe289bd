#include "kernels/tooth/priors.h"

#include "kernels/tooth/priors_ops.h"

namespace gpuseg {

Volume<Prior<u16>> make_priors(const Volume<nn::Probabilities>& probabilities, const Volume<u16>& intensities,
                               const Volume<u8>& cores, const Mask& zone, const LevelRules& rules) {
  Executor& executor = zone.executor();
  Volume<CoreSums> sums =
      generate(executor, zone.size() / all_axes(2), SumCores{cores.view(), intensities.view()});
  for (const Int3 step : {Int3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}})
    sums = generate(executor, sums.size(), SpreadSums{sums.view(), step});
  Volume<Prior<u16>> priors(executor, zone.size());
  for_each(zone, MakePrior{probabilities.view(), sums.view(), rules, priors.view()});
  return priors;
}

}  // namespace gpuseg
