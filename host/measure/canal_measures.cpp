#include "host/measure/canal_measures.h"

#include <numbers>

#include "host/measure/canal_profile.h"
#include "host/measure/configuration.h"
#include "host/measure/volumes.h"

namespace gpuseg {
namespace {

/// These settings measure a canal's curvature. A tooth unit (tooth_frame.h) is about 1 mm in a molar.
constexpr struct {
  /// A canal's first direction is taken between these two fractions of its length.
  float line_from = 0.05F, line_to = 1.0F / 3;
  float deviation = 0.1F;  // A canal has left its first direction once it strays by this many tooth units.
  /// The curvature leaves out this many tooth units below a branching, where the centre line swerves.
  float swerve = 1;
  /// A canal that bends by no more than this angle is straight, after Schneider, and gets no radius of
  /// curvature.
  double min_degrees = 5;
} kCurvature;

constexpr float kMinFilledShare = 0.25F;  // A canal counts as filled once this share of it is filling.

struct Curve {
  double degrees = 0, radius = NAN;
  Float3 inwards;  // The canal bends towards this direction.
};

/// Measures Schneider's angle, between a canal's first direction and the chord from where it leaves that line
/// to its end. An arc strays with the square of its length, so the point of leaving is extrapolated back from
/// where the canal has strayed by d and by 4d.
Curve curve_of(const Polyline& line, float from, float unit) {
  const float straight_end = from + kCurvature.line_to * (line.length() - from);
  const Float3 start = line.at(from + kCurvature.line_from * (line.length() - from));
  const Float3 direction = unit_vector(line.at(straight_end) - start);
  const auto aside = [&](Float3 v) { return v - direction * dot(v, direction); };
  const auto last_within = [&](float deviation) {
    std::size_t i = line.points().size() - 1;
    while (i > 0 && length(aside(line.points()[i] - start)) > deviation) --i;
    return line.arc_of(i);
  };
  const float far = last_within(4 * kCurvature.deviation * unit);
  const float leaves = far < line.length()
                           ? max(2 * last_within(kCurvature.deviation * unit) - far, straight_end)
                           : straight_end;
  const Float3 chord = line.points().back() - line.at(leaves);
  const double angle = std::atan2(length(aside(chord)), dot(chord, direction));
  const double degrees = angle * 180 / std::numbers::pi;
  return {degrees, degrees > kCurvature.min_degrees ? length(chord) / (2 * std::sin(angle)) : NAN,
          aside(chord)};
}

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
  constexpr double kStepsPerMm = 1e4;
  std::vector<Point> points;
  for (const Float3 place : places) {
    for (double& mm : points.emplace_back(frame.in_world(place)))
      mm = std::round(mm * kStepsPerMm) / kStepsPerMm;
  }
  return points;
}

/// The dentine wall around one region of a canal has an area in mm² and a thinnest place.
struct RegionWall {
  float area = 0;
  Wall thinnest;
};

std::vector<RegionWall> walls_by_region(const ToothShape& shape, const std::vector<Wall>& walls) {
  const SectionGraph& graph = shape.system.graph;
  const auto region_at = [&](Float3 p) { return p.z < shape.frame.neck() ? graph.region_near(p) : -1; };
  std::vector<RegionWall> found(graph.regions.size());
  for (const Patch& patch : shape.patches.canal_walls()) {
    if (const int id = region_at(patch.centre); id >= 0) found[id].area += patch.area;
  }
  for (const Wall& wall : walls) {
    if (const int id = region_at(wall.inside); id >= 0 && wall.thickness < found[id].thinnest.thickness)
      found[id].thinnest = wall;
  }
  return found;
}

/// Returns the arc length from which a centre line shows its canal's own direction, below the swerve at any
/// branching in its upper third.
float own_start(const MainCanal& canal, const ToothShape& shape) {
  float start = 0;
  for (int i = 0; i < std::ssize(canal.path.regions) / 3; ++i) {
    for (const MainCanal& other : shape.system.canals) {
      if (canal.path.parts_from(other.path, canal.path.first_section + i))
        start = min(canal.line.arc_of(i + 1) + kCurvature.swerve * shape.frame.unit, canal.line.length() / 2);
    }
  }
  return start;
}

/// Sets a canal's surface, its unseen length and the voids in its filling, by sums over its regions.
void sum_along(const MainCanal& canal, const SectionGraph& graph, const std::vector<RegionWall>& walls,
               RootCanal& out) {
  double surface = 0, unseen = 0;
  std::array<double, 3> volumes{}, filled{};
  for (std::size_t i = 0; i < canal.path.regions.size(); ++i) {
    const SectionRegion& region = graph.regions[canal.path.regions[i]];
    surface += walls[canal.path.regions[i]].area;
    if (region.volume == 0) unseen += canal.line.arc_of(i + 1) - canal.line.arc_of(i);
    const int third =
        min(static_cast<int>(3 * canal.line.arc_of(i) / max(canal.line.length(), graph.step())), 2);
    volumes[third] += region.volume;
    filled[third] += region.filled_volume;
  }
  out.surface_mm2 = rounded(surface);
  out.unseen_mm = rounded(unseen);
  if (filled[0] + filled[1] + filled[2] < kMinFilledShare * canal.volume) return;
  const auto voids = [&](int third) { return rounded(100 * (1 - filled[third] / volumes[third])); };
  out.voids_coronal_percent = voids(0);
  out.voids_middle_percent = voids(1);
  out.voids_apical_percent = voids(2);
}

/// Names the side of the root that a wall lies on. A scan does not say where the mouth's sides are, so the
/// name refers to the other roots, or else to the canal's curve.
std::optional<std::string> side_of(const Wall& wall, const std::vector<RootShape>& roots, int own_root,
                                   const Curve& curve) {
  const bool has_furcation = roots.size() > 1;
  if (!has_furcation && std::isnan(curve.radius)) return std::nullopt;
  Float3 inwards = has_furcation ? Float3{} : curve.inwards;
  for (const RootShape& root : roots) inwards = inwards + root.axis.front() - roots[own_root].axis.front();
  const auto level = [](Float3 v) { return unit_vector({v.x, v.y, 0}); };
  const float cosine = dot(level(wall.outside - wall.inside), level(inwards));
  if (fabsf(cosine) < 0.5F) return "lateral";
  if (has_furcation) return cosine > 0 ? "furcal" : "outer";
  return cosine > 0 ? "inner curve" : "outer curve";
}

RootCanal measure_canal(const MainCanal& canal, const LabelRuns& tooth, const ToothShape& shape,
                        const std::vector<RegionWall>& walls) {
  const Polyline& line = canal.line;
  const Curve curve = curve_of(line, own_start(canal, shape), shape.frame.unit);
  RootCanal out;
  out.length_mm = rounded(line.length());
  out.volume_mm3 = rounded(canal.volume);
  out.schneider_degrees = rounded(curve.degrees);
  out.curvature_radius_mm = rounded(curve.radius);
  out.steps = profile_of(canal, shape.system, tooth, shape.frame);
  out.taper = overall_taper(out.steps);
  if (canal.foramen) out.foramen_diameter_mm = diameter_of(*canal.foramen);
  out.end_to_apex_mm = rounded(length(line.points().back() - shape.system.roots[canal.path.group].apex));
  out.centre_line = line_in_world(line.resampled(static_cast<float>(section_step(shape.frame))), shape.frame);
  sum_along(canal, shape.system.graph, walls, out);

  const auto thickness = [&](int id) { return walls[id].thinnest.thickness; };
  const Wall wall = walls[std::ranges::min(canal.path.regions, {}, thickness)].thinnest;
  if (std::isinf(wall.thickness)) return out;
  out.thinnest_wall_mm = rounded(wall.thickness);
  out.thinnest_wall_from_apex_mm = rounded(line.length() - line.arc_nearest(wall.inside));
  std::tie(out.thinnest_wall_x_mm, out.thinnest_wall_y_mm, out.thinnest_wall_z_mm) =
      std::tuple_cat(line_in_world({wall.middle()}, shape.frame)[0]);
  out.thinnest_wall_side = side_of(wall, shape.system.roots, canal.path.group, curve);
  return out;
}

AccessoryCanal measure_side_canal(const SideCanal& side, int number, const ToothShape& shape) {
  const Polyline& main = shape.system.canals[side.canal].line;
  return {number, rounded(main.length() - side.arc), rounded(length(side.foramen.centre - main.at(side.arc))),
          diameter_of(side.foramen), line_in_world({main.at(side.arc), side.foramen.centre}, shape.frame)};
}

}  // namespace

std::vector<Root> measure_roots(const LabelRuns& tooth, const ToothShape& shape,
                                const std::vector<Wall>& walls, Executor& threads) {
  const CanalSystem& system = shape.system;
  const std::vector<RegionWall> region_walls = walls_by_region(shape, walls);
  const auto measure = [&](int i) { return measure_canal(system.canals[i], tooth, shape, region_walls); };
  const std::vector<RootCanal> measured = parallel_map(threads, std::ssize(system.canals), measure);
  std::vector<Root> roots;
  for (int first = 0, end = 0; const RootShape& own : system.roots) {
    while (end < std::ssize(measured) && system.canals[end].path.group == std::ssize(roots)) ++end;
    const float height = shape.frame.neck() - own.apex.z;
    Root& root = roots.emplace_back();
    root.length_mm = rounded(height);
    root.canals = {measured.begin() + first, measured.begin() + end};
    relate_canals(std::span(system.canals).subspan(first, end - first), system, height / system.graph.step(),
                  root);
    for (const SideCanal& side : system.side_canals) {
      if (side.canal >= first && side.canal < end)
        root.accessory_canals.push_back(measure_side_canal(side, side.canal - first + 1, shape));
    }
    std::ranges::stable_sort(root.accessory_canals, {}, &AccessoryCanal::from_apex_mm);
    first = end;
  }
  return roots;
}

}  // namespace gpuseg
