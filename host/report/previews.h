// What the report shows of each scan.
#pragma once

#include <map>

#include "host/brain/brain.h"
#include "host/io/json.h"
#include "host/measure/tooth_measures.h"
#include "host/tooth/tooth.h"

namespace gpuseg::report {

/// PNG files, by the endings of their names. Each function below adds some, and returns the sidecar's
/// `preview`.
using Pictures = std::map<std::string, std::string>;

/// The slices go through the widest pulp of the first tooth.
Json preview_teeth(const tooth::Result& result, const std::vector<LabelRuns>& teeth,
                   const std::vector<ToothShape>& shapes, const Geometry& geometry, Pictures& pictures);
/// The slices show the scan as it came, with some of what lies around the brain.
Json preview_brain(DeviceScan& scan, const brain::Segmentation& result, const std::vector<Tissue>& tissues,
                   Pictures& pictures);

}  // namespace gpuseg::report
