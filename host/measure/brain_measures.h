// What is measured on a brain: its tissues' volumes, and what its intensities add to those.
#pragma once

#include "gpuseg/results.h"
#include "host/brain/tissue_order.h"
#include "host/labels/label_file.h"

namespace gpuseg {

/// `counts` has the voxels by label.
Measurements measure_brain(const Geometry& geometry, const std::vector<Tissue>& tissues,
                           const std::vector<i64>& counts);

/// Adds the noise and the non-uniformity and, if `t1_order` says which label is which tissue of a T1 scan,
/// the partial volumes. `labels` covers the brain's box. This waits for the executor.
void measure_intensities(const brain::PreprocessedBrain& brain, const Volume<u8>& labels,
                         const std::optional<brain::TissueOrder>& t1_order, const Geometry& geometry,
                         Measurements& measurements);

/// Sets the volumes of the structures in a map from `find_structures`. This waits for the executor.
void measure_structures(const Volume<u8>& structures, const Geometry& geometry, BrainMeasures& measures);

/// Null unless the scan has T1 contrast and the labels are 1 to 3 alone.
std::optional<brain::TissueOrder> find_t1_order(const brain::PreprocessedBrain& brain,
                                                const Volume<u8>& labels, const std::vector<i64>& counts);

/// All of that for a label map and its scan. Labels named CSF, GM and WM are renamed if the scan shows them
/// to be in another order.
Measurements measure_brain(const LabelFile& labels, ScanReader& scan, Executor& executor);

}  // namespace gpuseg
