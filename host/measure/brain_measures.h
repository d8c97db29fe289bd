// What is measured on a brain: its tissues' volumes, and what its intensities add to those.
#pragma once

#include "gpuseg/results.h"
#include "host/brain/tissue_order.h"
#include "host/labels/label_file.h"

namespace gpuseg {

/// `counts` has the voxels by label.
Measurements measure_brain(const Geometry& geometry, const std::vector<Tissue>& tissues,
                           const std::vector<i64>& counts);

/// The noise and the non-uniformity and, if `t1_order` says which label is which tissue of a T1 scan, the
/// partial volumes.
class IntensityMeasures {
 public:
  /// Queues the work. `labels` covers the brain's box.
  IntensityMeasures(const brain::PreprocessedBrain& brain, const Volume<u8>& labels,
                    const std::optional<brain::TissueOrder>& t1_order);

  /// This waits for the executor.
  void add_to(Measurements& measurements, const Geometry& geometry) const;

 private:
  std::optional<brain::TissueOrder> order_;
  float white_;
  Deferred<float> noise_;
  Deferred<double> non_uniformity_;
  Deferred<std::array<double, 3>> gains_;
};

/// `counts` has the voxels of each structure in a map from `find_structures`.
void measure_structures(const std::vector<i64>& counts, const Geometry& geometry, BrainMeasures& measures);

/// Null unless the scan has T1 contrast and the labels are 1 to 3 alone.
std::optional<brain::TissueOrder> find_t1_order(const brain::PreprocessedBrain& brain,
                                                const Volume<u8>& labels, const std::vector<i64>& counts);

/// All of that for a label map and its scan. Labels named CSF, GM and WM are renamed if the scan shows them
/// to be in another order.
Measurements measure_brain(const LabelFile& labels, ScanReader& scan, Executor& executor);

}  // namespace gpuseg
