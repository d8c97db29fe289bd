#include "host/measure/walls.h"

namespace gpuseg {
namespace {

constexpr struct {
  /// A patch lies on a canal's body if the depth there is over this many steps of the lattice, or over half
  /// of the canal's own. A flat wall has about 0.85, and a fin of one step 0.25.
  float body = 0.45F;
  float cosine = 0.7F;  // A wall faces a direction to within about 45°.
} kWalls;

/// The centres of the patches on a canal's body, and the arc length of each along the centre line.
struct Body {
  std::vector<Float3> places;
  std::vector<float> arcs;
};

Body body_of(const MainCanal& canal, const WallPatches& patches, const CanalSystem& system,
             const FramedTooth& shape) {
  const float unit = shape.frame.unit;
  const BasinGraph& graph = system.graph;
  const std::vector<float> arcs = canal.arcs_of_basins(graph);
  Body body;
  for (const WallPatches::Inner& patch : patches.inner) {
    const int basin = patch.basin;
    if (canal.claims[basin].closeness == 0) continue;
    const float own = graph.basins[system.paths[canal.path].basins[graph.basins[basin].section]].depth;
    // Central patches are the precise ones, but a canal that is thinner than their lattice has none.
    const bool is_thin = own * graph.step() < largest(shape.patches.pitch) / 2;
    // Every wall tapers to nothing at an accessory canal's foramen.
    const auto is_near = [&](const SideCanal& side) {
      return length(side.foramen.centre - patch.centre) < unit;
    };
    if ((patch.is_central() || is_thin) && patch.depth > min(kWalls.body, own / 2) &&
        std::ranges::none_of(system.side_canals, is_near)) {
      body.places.push_back(patch.centre);
      body.arcs.push_back(arcs[basin]);
    }
  }
  return body;
}

/// Returns the points within `height` of a cut's plane, each as its distance from the cut's centre and its
/// index.
std::vector<std::pair<float, int>> points_in_cut(const std::vector<Float3>& points, const Cut& cut,
                                                 float height) {
  std::vector<u8> flags(points.size());
  vectorised([&] {
    std::ranges::transform(points, flags.begin(), [cut, height](Float3 point) {
      return fabsf(dot(point - cut.centre, cut.normal)) <= height;
    });
  });
  std::vector<std::pair<float, int>> found;
  for_each_flag(flags, [&](int i) { found.emplace_back(length(points[i] - cut.centre), i); });
  return found;
}

/// Keeps the wall from a point of the canal to a patch of the surface, wherever it is the thinnest.
void keep_thinner(Float3 inside, Float3 outside, Float3 normal, float slack, Float3 direction, Walls& walls) {
  const Float3 way = outside - inside;
  const float depth = dot(way, normal);
  if (!(depth > 0)) return;
  // The thickness is the distance to the patch as a small disc, not to its centre.
  const float distance = length(way);
  const float beside = max(sqrtf(max(square(distance) - square(depth), 0.0F)) - slack, 0.0F);
  const float thickness = sqrtf(square(depth) + square(beside));
  const auto keep = [&](Wall& wall) {
    if (thickness < wall.thickness) wall = {thickness, inside, outside};
  };
  keep(walls.thinnest);
  const float cosine = dot(way, direction) / distance;
  if (fabsf(cosine) > kWalls.cosine) keep(cosine > 0 ? walls.facing : walls.opposite);
}

}  // namespace

WallPatches::WallPatches(const Patches& patches, const BasinGraph& graph) {
  for (const Patch& patch : patches.canal_walls()) {
    if (const int node = graph.node_near(patch.centre); node != kAbsent)
      inner.push_back({patch, graph.nodes[node].basin, graph.depth_at(patch.centre)});
  }
  for (const Patch& patch : patches.of[kOuterDentine]) {
    if (!patch.is_central()) continue;
    outer_centres.push_back(patch.centre);
    outer_normals.push_back(patch.normal);
  }
}

std::vector<Walls> walls_along(const MainCanal& canal, const std::vector<Cut>& cuts, Float3 direction,
                               const WallPatches& patches, const CanalSystem& system,
                               const FramedTooth& shape) {
  const auto [body, arcs] = body_of(canal, patches, system, shape);
  const float slack = length(shape.patches.pitch) / 2;  // A patch reaches this many mm from its centre.
  const auto half_step = static_cast<float>(section_step(shape.frame) / 2);
  const std::vector<Float3>& centres = patches.outer_centres;
  std::vector<Walls> all;
  for (const Cut& cut : cuts) {
    Walls& walls = all.emplace_back();
    std::vector<Float3> inside;
    float radius = 0;
    for (const auto& [distance, i] : points_in_cut(body, cut, half_step)) {
      if (fabsf(arcs[i] - cut.arc) >= kNearCut * shape.frame.unit) continue;
      inside.push_back(body[i]);
      radius = max(radius, distance);
    }
    if (inside.empty()) continue;
    const Float3 across = unit_vector(direction - cut.normal * dot(direction, cut.normal));
    auto outside = points_in_cut(centres, cut, half_step + slack);
    std::ranges::sort(outside);
    for (const auto& [distance, i] : outside) {
      const float reach = slack + (length(across) > 0 ? max(walls.facing.thickness, walls.opposite.thickness)
                                                      : walls.thinnest.thickness);
      if (distance > radius + reach) break;
      const auto is_near = [reach, centre = centres[i]](Float3 place) {
        return dot(centre - place, centre - place) < square(reach);
      };
      // The faces of a crack or a hole are no outer surface.
      if (std::ranges::none_of(inside, is_near) || system.roots.below_surface(centres[i]) > 0.5F) continue;
      for (const Float3 place : inside) {
        if (is_near(place)) keep_thinner(place, centres[i], patches.outer_normals[i], slack, across, walls);
      }
    }
  }
  return all;
}

}  // namespace gpuseg
