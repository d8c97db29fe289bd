#include "host/measure/tooth_measures.h"

#include "host/measure/nearest.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {
namespace {

i64 crown_core_voxels(const LabelRuns& tooth, Float3 voxel_mm, const Plane& cervix) {
  i64 voxels = 0;
  tooth.for_each([&](const Run& run, int y, int z) {
    if (run.label != kDentine && run.label != kPulp) return;
    const auto [first, end] = cervix.clip(run, y, z, voxel_mm, 0, INFINITY);
    voxels += end - first;
  });
  return voxels;
}

/// Every wall tapers to nothing where a canal opens, so a place counts only if the outer surface is much
/// nearer to it than any opening.
void find_thinnest_wall(const ToothShape& shape, ToothMeasures& measures) {
  constexpr float kWallsToOpening = 2;
  std::vector<Float3> outside, normals, holes;
  for (const Patch& patch : shape.patches.of[kOuterDentine]) {
    if (patch.central) outside.push_back(patch.centre), normals.push_back(patch.normal);
  }
  for (const Patch& patch : shape.patches.of[kOpening]) holes.push_back(patch.centre);
  const NearestPoint surface(outside);
  const NearestPoint openings(holes);
  const float slack = length(shape.patches.pitch) / 2;  // between a patch's centre and its edge

  float thinnest = INFINITY;
  for (const Patch& wall : shape.patches.of[kPulpWall]) {
    if (!wall.central || !shape.pose.in_root(wall.centre)) continue;
    const auto [index, distance] = surface.to(wall.centre, thinnest + slack);
    if (std::isinf(distance)) continue;
    if (!std::isinf(openings.to(wall.centre, kWallsToOpening * max(distance, 2 * slack)).distance)) continue;
    // To the patch as a small disc, not to its centre.
    const float depth = dot(outside[index] - wall.centre, normals[index]);
    const float beside = max(sqrtf(max(square(distance) - square(depth), 0.0F)) - slack, 0.0F);
    const float thickness = hypotf(depth, beside);
    if (thickness >= thinnest) continue;
    measures.thinnest_wall = thinnest = thickness;
    measures.thinnest_place = (wall.centre + outside[index]) * 0.5F;
    measures.thinnest_from_apex = shape.pose.axis.height_of(measures.thinnest_place) - shape.pose.bottom;
  }
}

}  // namespace

ToothMeasures measure_tooth(const LabelRuns& tooth, const ToothShape& shape) {
  const double voxel = double{shape.voxel_mm.x} * shape.voxel_mm.y * shape.voxel_mm.z;
  ToothMeasures measures;
  measures.length = shape.pose.top - shape.pose.bottom;
  measures.outer_enamel_area = shape.patches.area(kOuterEnamel);
  measures.junction_area = shape.patches.area(kJunction);
  if (measures.junction_area > 0)
    measures.average_enamel_thickness =
        voxel * static_cast<double>(tooth.voxels(kEnamel)) / measures.junction_area;
  if (const auto& cervix = shape.pose.cervix) {
    measures.crown_core_volume =
        voxel * static_cast<double>(crown_core_voxels(tooth, shape.voxel_mm, *cervix));
    measures.relative_enamel_thickness =
        100 * measures.average_enamel_thickness / std::cbrt(measures.crown_core_volume);
  }
  find_thinnest_wall(shape, measures);
  measures.sections = find_canals(tooth, shape.voxel_mm, shape.pose);
  return measures;
}

}  // namespace gpuseg
