// Measurements as the sidecar, the tables and `gpuseg measure` give them.
#pragma once

#include "host/core/tissues.h"
#include "host/io/json.h"
#include "host/measure/brain_measures.h"
#include "host/measure/comparison.h"
#include "host/measure/tooth_measures.h"

namespace gpuseg {

/// `spacing_mm`, `tissues` and `measures`. `counts` has the voxels by label.
Json brain_record(const Geometry& geometry, const std::vector<Tissue>& tissues,
                  const std::vector<i64>& counts, const BrainMeasures& measures);

/// Those three, and `teeth` and `canals`. `counts` are of the whole map.
Json tooth_record(const Geometry& geometry, const std::vector<i64>& counts,
                  const std::vector<LabelRuns>& teeth, const std::vector<ToothShape>& shapes);

/// A record's `canals` as CSV.
std::string canal_table(const Json& canals);

Json comparison_record(const Comparison& comparison);

}  // namespace gpuseg
