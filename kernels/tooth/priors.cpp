#include "kernels/tooth/priors.h"

#include "kernels/tooth/priors_ops.h"

namespace gpuseg {

Volume<Prior<u16>> make_priors(const Volume<nn::Probabilities>& probabilities, const Volume<u16>& intensities,
                               const Volume<u8>& cores, const Mask& zone, const LevelRules& rules) {
  Executor& executor = zone.executor();
  const Int3 blocks = zone.size() / all_axes(2);
  Volume<float> sums(executor, blocks * Int3{1, 1, kCoreSums});
  Volume<float> spare(executor, sums.size());
  for_each(executor, blocks, SumCores{cores.view(), intensities.view(), {sums.data(), blocks}});
  for (int axis = 0; axis < 3; ++axis) {
    for_each(executor, blocks, SpreadSums{{sums.data(), blocks}, axis, spare.data()});
    std::swap(sums, spare);
  }
  Volume<Prior<u16>> priors(executor, zone.size());
  for_each(zone, MakePrior{probabilities.view(), {sums.data(), blocks}, rules, priors.view()});
  return priors;
}

}  // namespace gpuseg
