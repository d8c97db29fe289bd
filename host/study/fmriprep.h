// Writes a brain's results as sMRIPrep, the anatomical part of fMRIPrep, looks for them.
#pragma once

#include "host/brain/brain.h"
#include "host/study/job.h"

namespace gpuseg {

/// `labels` are 1 CSF, 2 grey and 3 white matter on the brain's grid, and `shares` are their partial volumes
/// on the scan's.
void write_for_fmriprep(const brain::Segmentation& segmented, const StoredView& scan,
                        const Volume<u8>& labels, const std::array<Volume<u8>, 3>& shares,
                        Destination& destination, JobResult& result);

}  // namespace gpuseg
