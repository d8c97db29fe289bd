#include "host/study/fmriprep.h"

#include "host/study/bids.h"
#include "host/study/ledger.h"

namespace gpuseg {

void write_for_fmriprep(const brain::Segmentation& segmented, const StoredView& scan,
                        const Volume<u8>& labels, const std::array<Volume<u8>, 3>& shares,
                        Destination& destination, JobResult& result) {
  const auto named = [](const std::string& suffix) { return kFmriprepFolder + suffix; };
  // sMRIPrep has 1 grey matter, 2 white matter and 3 CSF. So its 1 is the usual 2, and so on.
  destination.write(named("dseg"), segmented.brain.to_scan(brain::in_usual_order(labels, {2, 3, 1})));
  result.texts[named("dseg.tsv")] = label_table(brain::tissues_in({3, 1, 2}));
  for (int which = 0; const Tissue& tissue : brain_tissues())
    destination.write_shares(named("label-" + tissue.name + "_probseg"), shares[which++]);
  destination.write(named("desc-brain_mask"), segmented.mask());
  destination.write(named("desc-preproc_T1w"), segmented.corrected_head(scan));
  result.texts[named("desc-preproc_T1w.json")] = skull_stripped(!segmented.brain.whole_head);
}

}  // namespace gpuseg
