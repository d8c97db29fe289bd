#include "host/measure/tooth_measures.h"

#include <numeric>

#include "host/measure/canal_measures.h"
#include "host/measure/canal_profile.h"
#include "host/measure/volumes.h"
#include "host/tooth/separation.h"
#include "kernels/core/loops.h"
#include "kernels/measure/frame.h"

namespace gpuseg {
namespace {

/// Queues the count of the voxels of dentine and pulp above the cervical plane, for each slice.
Pending<u32> count_crown_core(const DeviceRuns& tooth, const ToothFrame& frame) {
  const RunView runs = tooth.view();
  auto counts = Volume<u32>::zeros(tooth.executor(), {runs.rows().z, 1, 1});
  if (frame.cervical_plane) {
    scatter(tooth.executor(), runs.rows(), 1,
            CountCrownCore{runs, frame.voxels.to_world, *frame.cervical_plane, counts.data()});
  }
  return Pending(std::move(counts));
}

/// Tells whether enamel covers the whole crown, so that no part of it is broken, drilled, worn or filled.
bool is_crown_whole(const ToothShape& shape, const Plane& neck) {
  // The enamel's edge is scalloped, so bare dentine reaches up to this many tooth units above the plane.
  constexpr float kScallop = 1.5F;
  // Bare or filled surface may be up to this share of the junction between enamel and dentine.
  constexpr double kMaxDamage = 0.05;
  double damage = 0;
  for (const Interface which : {kOuterDentine, kOuterFilling, kOpening}) {
    const float lowest = which == kOuterDentine ? kScallop * shape.frame.unit : 0;
    for (const Patch& patch : shape.patches.of[which])
      damage += neck.height_of(patch.centre) > lowest ? patch.area : 0;
  }
  return damage <= kMaxDamage * shape.patches.area(kJunction);
}

/// Tells whether the tooth reaches at least half as far below its neck as above it. A crown that was sawn off
/// does not, and has only the stumps of its canals.
bool has_roots(const ToothFrame& frame) { return frame.root_length() >= (frame.top() - frame.neck()) / 2; }

ToothMeasures measure_shape(const LabelRuns& tooth, const ToothShape& shape) {
  const ToothFrame& frame = shape.frame;
  const double voxel = frame.voxels.voxel_volume();
  const double junction = shape.patches.area(kJunction);
  const double thickness = junction > 0 ? voxel * static_cast<double>(tooth.voxels(kEnamel)) / junction : NAN;
  ToothMeasures measures;
  measures.length_mm = rounded(frame.bounds.size().z);
  measures.outer_enamel_area_mm2 = rounded(shape.patches.area(kOuterEnamel));
  measures.junction_area_mm2 = rounded(junction);
  measures.average_enamel_thickness_mm = rounded(thickness);
  if (const auto& plane = frame.cervical_plane) {
    const double core = voxel * static_cast<double>(shape.crown_core_voxels);
    measures.crown_core_mm3 = rounded(core);
    if (is_crown_whole(shape, *plane))
      measures.relative_enamel_thickness = rounded(100 * thickness / std::cbrt(core));
  }
  return measures;
}

/// Says why each group of a tooth's measures is empty, if it is.
std::vector<std::string> reasons_for_gaps(const Tooth& tooth, const LabelRuns& labels,
                                          const ToothFrame& frame) {
  std::vector<std::string> reasons;
  if (labels.voxels(kEnamel) == 0) {
    reasons.emplace_back("enamel thickness: there is no enamel");
  } else if (!frame.cervical_plane) {
    reasons.emplace_back("relative enamel thickness: the enamel's edge does not go round the neck");
  } else if (!tooth.measures.relative_enamel_thickness) {
    reasons.emplace_back("relative enamel thickness: the crown is broken, worn or filled");
  }
  if (tooth.roots.empty()) {
    reasons.emplace_back("roots and canals: the tooth has no roots");
  } else if (!tooth.measures.thinnest_wall_mm) {
    reasons.emplace_back("thinnest wall: no main canal was found above the root's tip");
  }
  return reasons;
}

}  // namespace

ToothShape find_shape(const DeviceRuns& tooth, const Grid& grid) {
  ToothShape shape{find_frame(tooth, grid), {}};
  const Pending<u32> core = count_crown_core(tooth, shape.frame);
  shape.system = find_canal_system(tooth, shape);
  shape.crown_core_voxels = std::accumulate(core.values().begin(), core.values().end(), i64{0});
  return shape;
}

Tooth measure_tooth(const LabelRuns& labels, const ToothShape& shape, const Geometry& geometry,
                    Executor& threads) {
  Tooth tooth{voxel_box_of(labels.box()), tissue_volumes(tooth_tissues(), labels.counts(), geometry), {}};
  if (!geometry.spacing_mm()) {
    tooth.not_measured = {"all measures in mm: the voxel size is unknown"};
    return tooth;
  }
  tooth.measures = measure_shape(labels, shape);
  if (has_roots(shape.frame)) {
    tooth.sections = sections_across_tooth(shape.system.graph, shape.frame);
    measure_roots(shape, tooth, threads);
  }
  tooth.not_measured = reasons_for_gaps(tooth, labels, shape.frame);
  return tooth;
}

Teeth measure_teeth(LabelRuns&& all, const Geometry& geometry, Executor& executor) {
  Teeth teeth{
      {Anatomy::kTooth, geometry.spacing_mm(), tissue_volumes(tooth_tissues(), all.counts(), geometry)}};
  const DeviceRuns runs(all, executor);
  if (auto parts = divide_among_teeth(runs, geometry.voxel_shape())) {
    teeth.labels = std::move(*parts);
    for (const LabelRuns& tooth : teeth.labels)
      teeth.shapes.push_back(find_shape({tooth, executor}, grid_in_mm(geometry)));
  } else {
    teeth.shapes.push_back(find_shape(runs, grid_in_mm(geometry)));
    teeth.labels.push_back(std::move(all));
  }
  teeth.measurements.teeth = parallel_map(executor, std::ssize(teeth.labels), [&](int i) {
    return measure_tooth(teeth.labels[i], teeth.shapes[i], geometry, executor.host());
  });
  return teeth;
}

void measure_cracks(std::span<const tooth::Crack> cracks, const Geometry& geometry, Teeth& teeth) {
  const std::optional<Spacing> spacing_mm = geometry.spacing_mm();
  for (std::size_t i = 0; i < teeth.labels.size(); ++i) {
    int count = 0;
    double area = 0;
    for (const tooth::Crack& crack : cracks) {
      if (teeth.labels[i].at(crack.beside) == 0) continue;
      ++count;
      area += crack.area;
    }
    ToothMeasures& measures = teeth.measurements.teeth[i].measures;
    measures.cracks = count;
    if (spacing_mm) measures.crack_area_mm2 = rounded(area * square(std::ranges::min(*spacing_mm)));
  }
}

}  // namespace gpuseg
