#include "host/measure/roots.h"

#include "host/measure/configuration.h"

namespace gpuseg {
namespace {

/// Two roots are apart where the neck between them has under this share of the thinner one's width.
constexpr float kRootFusion = 0.5F;

std::vector<Float3> peaks_of(const RidgePath& path, const BasinGraph& graph, int first) {
  std::vector<Float3> peaks;
  for (int section = max(first, path.first); section < path.end; ++section)
    peaks.push_back(graph.basins[path.basins[section]].peak);
  return peaks;
}

/// Returns the point of a root's surface that lies furthest along the direction of its last stretch. On a
/// blunt tip that is the middle of the places that lie about as far.
Float3 apex_of(const RidgePath& root, const BasinGraph& graph, const FramedTooth& shape) {
  const float reach = 1.5F * shape.frame.unit;  // The root's last stretch is this many mm long.
  const std::vector<Float3> last = peaks_of(root, graph, root.end - 1 - nearest_int(reach / graph.step()));
  const Float3 direction = unit_vector(last.back() - last.front() - Float3{0, 0, graph.step()});
  std::vector<Patch> tip;
  for (const Interface which : {kOuterDentine, kOpening, kOuterFilling}) {
    std::ranges::copy_if(shape.patches.of[which], std::back_inserter(tip),
                         [&](const Patch& patch) { return length(patch.centre - last.back()) < reach; });
  }
  if (tip.empty()) return last.back();
  const auto along = [&](const Patch& patch) { return dot(patch.centre, direction); };
  const float furthest = along(std::ranges::max(tip, {}, along));
  Float3 middle;
  float total = 0;
  for (const Patch& patch : tip) {
    const float weight = patch.area * expf((along(patch) - furthest) / graph.step());
    middle = middle + patch.centre * weight;
    total += weight;
  }
  return middle * (1 / total) + direction * (furthest - dot(middle, direction) / total);
}

RootShape root_along(const RidgePath& path, int first, const BasinGraph& graph, const FramedTooth& shape) {
  RootShape root{path, {}, apex_of(path, graph, shape)};
  const float top = graph.basins[path.basins[first]].peak.z;
  float weight = 0;
  for (int section = first; section < path.end; ++section) {
    for (const Node& node : graph.nodes_in(section)) {
      if (node.basin != path.basins[section] && graph.fusion(node.basin, path.basins[section]) < kRootFusion)
        continue;
      root.volume += node.share * static_cast<float>(graph.lattice.voxel_volume());
      if (node.place.z < top - 2 * shape.frame.unit) continue;
      root.base = root.base + node.place * node.weight();
      weight += node.weight();
    }
  }
  root.base = {root.base.x / weight, root.base.y / weight, top};
  return root;
}

}  // namespace

int Roots::holding(const std::vector<Float3>& places) const {
  std::vector<float> votes(list.size());
  for (const Float3 place : places) {
    const int node = graph.node_near(place);
    if (node == kAbsent) continue;
    const int basin = graph.nodes[node].basin;
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (const int own = list[i].path.basins[graph.basins[basin].section]; own != kAbsent)
        votes[i] += graph.fusion(basin, own);
    }
  }
  return static_cast<int>(std::ranges::max_element(votes) - votes.begin());
}

Roots find_roots(const DepthMap& depths, const FramedTooth& shape, Executor& threads) {
  const ToothFrame& frame = shape.frame;
  Roots roots{build_graph(depths, frame.voxel(), threads)};
  const BasinGraph& graph = roots.graph;
  // Roots that have parted stay two, though they may soon touch again.
  const auto limits = limits_around(kRootFusion, 1, graph, frame.root_length());
  const std::vector<RidgePath> paths = find_paths(graph, 0, limits.back());
  const auto read = [&](const Limits& own) {
    return Reading(paths, std::vector(paths.size(), 0), graph, own);
  };
  const Reading usual = read(limits[0]);
  const std::vector<int> main = usual.main_paths();
  for (const int path : main) {
    int first = paths[path].first;
    for (const int other : main) first = max(first, usual.parting(path, other));
    roots.list.push_back(root_along(paths[path], first, graph, shape));
  }
  for (const Limits& other : limits) {
    const Reading reading = read(other);
    const std::vector<int> found = reading.main_paths();
    std::vector<int> changed;
    std::ranges::set_symmetric_difference(main, found, std::back_inserter(changed));
    for (const int path : main.empty() ? main : changed) {
      // A root that comes or goes puts in doubt the one that it leaves last.
      const auto leaves = [&](int root) {
        return root == path ? kAbsent : Apartness(paths[path], paths[root], graph, other).parting;
      };
      const int sibling = std::ranges::max(main, {}, leaves);
      for (std::size_t i = 0; i < main.size(); ++i)
        roots.list[i].is_certain &= main[i] != path && main[i] != sibling;
    }
  }
  std::ranges::stable_sort(roots.list, std::greater(), &RootShape::volume);
  return roots;
}

}  // namespace gpuseg
