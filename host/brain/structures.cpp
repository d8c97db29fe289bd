#include "host/brain/structures.h"

#include "kernels/brain/structures.h"
#include "kernels/image/smooth.h"

namespace gpuseg::brain {

std::vector<Tissue> structure_names() {
  return {{kVentricleRegion, "ventricles", "#56b4e9"}, {kDeepGreyRegion, "deepGrey", "#009e73"},
          {kCortexRegion, "cortex", "#e69f00"},        {kCerebellumRegion, "cerebellum", "#cc79a7"},
          {kBrainstemRegion, "brainstem", "#f0e442"},  {kWhiteRegion, "cerebralWhite", "#f2f0e6"},
          {kOuterCsfRegion, "outerCSF", "#0072b2"}};
}

Volume<u8> find_structures(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  // The votes for cerebellum or cerebrum are blurred this many times, with a σ of 4 mm each time, which
  // carries them to the middle of the cerebellum's white matter.
  constexpr int kBlurs = 3;
  const HeadAnatomy& priors = brain.priors.value();
  const Volume<nn::Probabilities>& cells = priors.probabilities;
  Volume<u16> votes = generate(cells.executor(), cells.size(), CerebellumVote{cells.view()});
  for (int i = 0; i < kBlurs; ++i) votes = smooth(votes, all_axes(GaussianTaps::kMaxSigma));
  auto structures = Volume<u8>::zeros(labels.executor(), labels.size());
  for_each(brain.mask,
           AssignStructure{labels.view(), priors.seen_from(brain.grid), votes.view(), structures.view()});
  return structures;
}

}  // namespace gpuseg::brain
