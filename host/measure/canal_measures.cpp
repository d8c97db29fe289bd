#include "host/measure/canal_measures.h"

#include "host/measure/canal_relations.h"
#include "host/measure/curvature.h"
#include "host/measure/volumes.h"
#include "host/measure/walls.h"

namespace gpuseg {
namespace {

/// Every wall tapers to nothing at the foramen and in an apical delta, so the thinnest wall leaves out this
/// many tooth units of the canal's end and of the root's.
constexpr float kApicalWall = 3;

/// Returns the slope of the least-squares line through a canal's diameters, in mm per mm from the apex.
Measure overall_taper(const std::vector<CanalStep>& steps) {
  double n = 0, x = 0, y = 0, xx = 0, xy = 0;
  for (const CanalStep& step : steps) {
    if (!step.diameter_mm) continue;
    n += 1;
    x += *step.from_apex_mm;
    y += *step.diameter_mm;
    xx += square(*step.from_apex_mm);
    xy += *step.from_apex_mm * *step.diameter_mm;
  }
  return n < 2 ? Measure() : rounded((n * xy - x * y) / (n * xx - x * x));
}

Measure diameter_of(const Opening& opening) { return rounded(circle_diameter(length(opening.area))); }

std::vector<Point> line_in_world(const std::vector<Float3>& places, const ToothFrame& frame) {
  std::vector<Point> points;
  points.reserve(places.size());
  for (const Float3 place : places) points.push_back(rounded_place(frame.in_world(place)));
  return points;
}

double surface_of(const MainCanal& canal, const WallPatches& patches, const ToothFrame& frame) {
  double surface = 0;
  for (const WallPatches::Inner& patch : patches.inner) {
    if (patch.centre.z < frame.neck()) surface += patch.area * canal.claims[patch.basin].part;
  }
  return surface;
}

void measure_voids(const MainCanal& canal, const BasinGraph& graph, RootCanal& out) {
  const std::vector<float> arcs = canal.arcs_of_basins(graph);
  const float length = max(canal.course.seen.length(), graph.step());
  Double3 volumes, filled;
  for (const Node& node : graph.nodes) {
    const float part = canal.claims[node.basin].part;
    if (part == 0) continue;
    const int third = min(static_cast<int>(3 * arcs[node.basin] / length), 2);
    volumes[third] += part * node.share;
    filled[third] += part * node.filled;
  }
  if (dot(filled - volumes * kMinFilledShare, all_axes(1.0)) <= 0) return;
  const auto voids = [&](int third) { return rounded(100 * (1 - filled[third] / volumes[third])); };
  out.voids_coronal_percent = voids(0);
  out.voids_middle_percent = voids(1);
  out.voids_apical_percent = voids(2);
}

std::optional<std::string> side_of(const Wall& wall, Float3 inwards, bool has_furcation) {
  if (length(inwards) == 0) return std::nullopt;
  const Float3 way = wall.outside - wall.inside;
  const float cosine = dot(unit_vector({way.x, way.y, 0}), inwards);
  if (fabsf(cosine) < 0.5F) return "lateral";
  if (has_furcation) return cosine > 0 ? "furcal" : "outer";
  return cosine > 0 ? "inner curve" : "outer curve";
}

/// Sets the walls of a canal's steps and its thinnest wall, and returns that.
Wall measure_walls(const MainCanal& canal, const std::vector<Cut>& cuts, const Curvature& curvature,
                   const WallPatches& patches, const ToothShape& shape, RootCanal& out) {
  const std::vector<RootShape>& roots = shape.system.roots.list;
  const Float3 inwards = inner_side(roots, canal.root, curvature);
  const std::vector<Walls> walls = walls_along(canal, cuts, inwards, patches, shape.system, shape);
  const Polyline& line = canal.course.line;
  const auto thickness = [](const Wall& wall) {
    return std::isinf(wall.thickness) ? Measure() : rounded(wall.thickness);
  };
  Wall thinnest;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    CanalStep& step = out.steps[i];
    step.thinnest_wall_mm = thickness(walls[i].thinnest);
    // Above the furcation the roots are one, and have no furcal wall.
    if (cuts[i].centre.z < roots[canal.root].base.z) step.furcal_wall_mm = thickness(walls[i].facing);
    step.outer_wall_mm = thickness(walls[i].opposite);
    const double from_tip = min<double>(cuts[i].from_apex, length(cuts[i].centre - roots[canal.root].apex));
    if (from_tip >= kApicalWall * shape.frame.unit && walls[i].thinnest.thickness < thinnest.thickness)
      thinnest = walls[i].thinnest;
  }
  if (std::isinf(thinnest.thickness)) return thinnest;
  out.thinnest_wall_mm = rounded(thinnest.thickness);
  out.thinnest_wall_from_apex_mm = rounded(line.length() - line.arc_nearest(thinnest.inside));
  std::tie(out.thinnest_wall_x_mm, out.thinnest_wall_y_mm, out.thinnest_wall_z_mm) =
      rounded(shape.frame.in_world(thinnest.middle()));
  out.thinnest_wall_side = side_of(thinnest, inwards, roots.size() > 1);
  return thinnest;
}

struct MeasuredCanal {
  RootCanal measures;
  Wall thinnest;
  bool is_c_shaped = false;
};

MeasuredCanal measure_canal(const MainCanal& canal, const WallPatches& patches, const ToothShape& shape) {
  const CanalSystem& system = shape.system;
  const auto& [line, seen, unseen, foramen] = canal.course;
  const Curvature curvature = curvature_of(seen, shape.frame.unit);
  const std::vector<Cut> cuts = cuts_along(line, shape.frame);
  RootCanal out;
  out.length_mm = rounded(line.length());
  out.unseen_mm = rounded(unseen);
  out.volume_mm3 = rounded(canal.volume);
  out.surface_mm2 = rounded(surface_of(canal, patches, shape.frame));
  out.curves = curvature.curves;
  out.schneider_degrees = rounded(curvature.main.degrees);
  out.curvature_radius_mm = rounded(curvature.main.radius);
  if (const auto& bends = curvature.coronal_and_apical) {
    out.coronal_curve_degrees = rounded(bends->first.degrees);
    out.apical_curve_degrees = rounded(bends->second.degrees);
  }
  out.steps = profile_of(canal, cuts, system.graph, shape.frame);
  out.taper = overall_taper(out.steps);
  if (foramen) out.foramen_diameter_mm = diameter_of(*foramen);
  out.end_to_apex_mm = rounded(length(seen.points().back() - system.roots.list[canal.root].apex));
  out.centre_line = line_in_world(line.resampled(static_cast<float>(section_step(shape.frame))), shape.frame);
  measure_voids(canal, system.graph, out);
  const Wall thinnest = measure_walls(canal, cuts, curvature, patches, shape, out);
  return {std::move(out), thinnest, is_c_shaped(canal, system)};
}

AccessoryCanal measure_side_canal(const SideCanal& side, int number, const ToothShape& shape) {
  const Polyline& main = shape.system.canals[side.canal].course.line;
  return {number, rounded(main.length() - side.arc), rounded(length(side.foramen.centre - main.at(side.arc))),
          diameter_of(side.foramen), line_in_world({main.at(side.arc), side.foramen.centre}, shape.frame)};
}

void set_thinnest_wall(const Wall& wall, const ToothFrame& frame, ToothMeasures& measures) {
  if (std::isinf(wall.thickness)) return;
  measures.thinnest_wall_mm = rounded(wall.thickness);
  measures.thinnest_wall_from_apex_mm = rounded(wall.middle().z - frame.bottom());
  std::tie(measures.thinnest_wall_x_mm, measures.thinnest_wall_y_mm, measures.thinnest_wall_z_mm) =
      rounded(frame.in_world(wall.middle()));
  measures.thinnest_wall_voxel = voxel_of(frame.voxel_at(wall.middle()));
}

}  // namespace

Float3 inner_side(const std::vector<RootShape>& roots, int own, const Curvature& curvature) {
  Float3 inwards = roots.size() == 1 && curvature.curves > 0 ? curvature.main.inwards : Float3{};
  for (const RootShape& root : roots) inwards = inwards + root.base - roots[own].base;
  return unit_vector({inwards.x, inwards.y, 0});
}

void measure_roots(const ToothShape& shape, Tooth& tooth, Executor& threads) {
  const CanalSystem& system = shape.system;
  const WallPatches patches(shape.patches, system.graph);
  std::vector<MeasuredCanal> measured = parallel_map(threads, std::ssize(system.canals), [&](int i) {
    return measure_canal(system.canals[i], patches, shape);
  });
  for (const RootShape& own : system.roots.list) {
    Root& root = tooth.roots.emplace_back();
    root.length_mm = rounded(shape.frame.neck() - own.apex.z);
    root.c_shaped = false;
  }
  Wall thinnest;
  for (int index = 0; MeasuredCanal & canal : measured) {
    Root& root = tooth.roots[system.canals[index].root];
    root.canals.push_back(std::move(canal.measures));
    if (canal.is_c_shaped) root.c_shaped = true;
    if (canal.thinnest.thickness < thinnest.thickness) thinnest = canal.thinnest;
    for (const SideCanal& side : system.side_canals) {
      if (side.canal == index)
        root.accessory_canals.push_back(
            measure_side_canal(side, static_cast<int>(root.canals.size()), shape));
    }
    std::ranges::stable_sort(root.accessory_canals, {}, &AccessoryCanal::from_apex_mm);
    ++index;
  }
  set_thinnest_wall(thinnest, shape.frame, tooth.measures);
  relate_canals(system, tooth);
}

}  // namespace gpuseg
