// Measures the areas and diameters of canals in cross-sections.
#pragma once

#include <numbers>

#include "gpuseg/results.h"
#include "host/measure/canal_system.h"

namespace gpuseg {

inline double circle_diameter(double area) { return 2 * std::sqrt(area / std::numbers::pi); }

/// Returns the distance between reported sections: 0.5 mm, times the power of ten that makes the tooth 10 to
/// 100 steps long.
double section_step(const ToothFrame& frame);

/// Measures the canals in sections across the tooth's long axis, from the apex up to the neck.
std::vector<RootSection> sections_across_tooth(const SectionGraph& graph, const ToothFrame& frame);

/// Measures a canal in sections across its centre line, from its end upwards. Where two canals touch, each
/// pixel counts for the one whose centre is nearer.
std::vector<CanalStep> profile_of(const MainCanal& canal, const CanalSystem& system, const LabelRuns& tooth,
                                  const ToothFrame& frame);

}  // namespace gpuseg
