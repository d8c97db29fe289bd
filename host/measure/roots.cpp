#include "host/measure/roots.h"

#include "host/measure/path_cover.h"

namespace gpuseg {
namespace {

/// Returns a root's apex: the point of its surface that lies furthest along the direction of its last
/// stretch.
Float3 apex_of(const SectionPath& root, const SectionGraph& graph, const FramedTooth& shape) {
  const float reach = 1.5F * shape.frame.unit;  // The root's last stretch is this many mm long.
  const Float3 tip = graph.regions[root.regions.back()].centre;
  const int back = max(root.end_section() - 1 - nearest_int(reach / graph.step()), root.first_section);
  const Float3 direction = tip - graph.regions[root.at(back)].centre - Float3{0, 0, graph.step()};
  Float3 apex = tip;
  for (const Interface which : {kOuterDentine, kOpening, kOuterFilling}) {
    for (const Patch& patch : shape.patches.of[which]) {
      if (dot(patch.centre - apex, direction) > 0 && length(patch.centre - tip) < reach) apex = patch.centre;
    }
  }
  return apex;
}

}  // namespace

float RootShape::distance_to(Float3 place) const {
  float nearest = INFINITY;
  for (const Float3 point : axis) nearest = min(nearest, length(point - place));
  return nearest;
}

std::vector<RootShape> find_roots(const LabelRuns& tooth, const FramedTooth& shape, Executor& threads) {
  const SectionGraph graph = build_section_graph(Subject::kRoots, tooth, shape.frame, threads);
  const std::vector<SectionPath> paths =
      cover_with_paths(graph, 0, [](const SectionPath& /*path*/) { return 0; });
  std::vector<RootShape> roots;
  for (const SectionPath& path : paths) {
    RootShape root{{}, 0, apex_of(path, graph, shape)};
    for (const int id : path.regions) {
      const SectionRegion& region = graph.regions[id];
      const auto region_of = [&](const SectionPath& other) { return other.at(region.section); };
      if (std::ranges::count(paths, id, region_of) > 1) continue;
      root.axis.push_back(region.centre);
      root.volume += region.volume;
    }
    if (!root.axis.empty()) roots.push_back(std::move(root));
  }
  std::ranges::stable_sort(roots, std::greater(), &RootShape::volume);
  return roots;
}

}  // namespace gpuseg
