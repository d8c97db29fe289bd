#include "host/measure/basin_graph.h"

#include <map>

#include "host/measure/disjoint_sets.h"
#include "kernels/image/grid_map.h"

namespace gpuseg {
namespace {

constexpr struct {
  /// A point with a smaller share than `trace` is empty, and one under `solid` connects no pieces.
  float trace = 0.02F, solid = 0.2F;
  float flat = 0.9F;   // A peak whose saddle has over this share of its depth is no basin of its own.
  float noise = 0.3F;  // The noise of a depth is this share of a voxel.
} kWatershed;

/// A bridge drops by at most `from_end` tooth units from a loose end, or `from_side` from a canal's side. It
/// runs sideways by no more than it drops, beyond the canal's own width.
constexpr struct { float from_end = 4, from_side = 1.5F; } kBridges;

struct Section {
  std::vector<Node> nodes;
  std::vector<Basin> basins;
  std::vector<std::pair<int, Float3>> peaks;  // Every peak, however flat, with its basin.
};

/// Divides one section of a depth map into basins. Nodes and basins are numbered within the section.
class Watershed {
 public:
  Watershed(const DepthMap& map, int section, int* node_indices)
      : section_(section), indices_(node_indices), width_(map.lattice.size.x) {
    const Int3 size = map.lattice.size;
    std::vector<u8> holds(slice_area(size));
    std::ranges::transform(
        std::span(map.shares.view.row(0, section), holds.size()), holds.begin(),
        [](u16 share) { return share >= static_cast<int>(kWatershed.trace * kWholeCube); });
    nodes_.reserve(std::ranges::count(holds, 1));
    pixels_.reserve(nodes_.capacity());
    for_each_flag(holds, [&](int pixel) {
      const Int3 p{pixel % width_, pixel / width_, section};
      if (!within(p - Int3{1, 1, 0}, size - Int3{2, 2, 0})) return;
      const auto share = [&](const HostVolume<u16>& of) {
        return of.owner ? static_cast<float>(of.view[p]) / kWholeCube : 0;
      };
      indices_[pixels_.emplace_back(pixel)] = static_cast<int>(nodes_.size());
      nodes_.push_back({mapped(map.lattice.to_world, p), static_cast<float>(map.depths.view[p]) / kDepthStep,
                        share(map.shares), share(map.filled), kAbsent});
    });
  }

  Section divide(float cube_volume) && {
    const std::vector<int> peaks = climb();
    Section out;
    std::map<int, Basin> by_peak;
    for (int node = 0; node < std::ssize(peaks); ++node) {
      if (peaks[node] == node) by_peak[node] = {section_, nodes_[node].place, nodes_[node].depth};
    }
    DisjointSets pieces(nodes_.size());
    join_at_saddles(find_saddles(peaks, pieces), by_peak);
    const auto steep_peak = [&](int peak) {
      while (by_peak[peak].saddle > kWatershed.flat * by_peak[peak].depth) peak = by_peak[peak].parent;
      return peak;
    };
    for (auto& [peak, basin] : by_peak) {
      if (steep_peak(peak) != peak) continue;
      nodes_[peak].basin = static_cast<int>(out.basins.size());
      out.basins.push_back(basin);
      if (nodes_[peak].share >= kWatershed.solid) out.basins.back().piece = pieces.find(peak);
    }
    for (const auto& [peak, basin] : by_peak)
      out.peaks.emplace_back(nodes_[peak].basin = nodes_[steep_peak(peak)].basin, basin.peak);
    for (Basin& basin : out.basins)
      basin.parent = basin.parent == kAbsent ? kAbsent : nodes_[basin.parent].basin;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      nodes_[i].basin = nodes_[peaks[i]].basin;
      out.basins[nodes_[i].basin].volume += nodes_[i].share * cube_volume;
    }
    out.nodes = std::move(nodes_);
    return out;
  }

 private:
  using Saddles = std::map<std::pair<int, int>, float>;

  /// Orders nodes by their depth, and then by their number, which is the rank's lower half.
  [[nodiscard]] u64 rank_of(int node) const {
    return u64{bits_as<u32>(nodes_[node].depth)} << 32 | static_cast<u32>(node);
  }

  /// Returns the peak that each node reaches by steepest ascent.
  [[nodiscard]] std::vector<int> climb() const {
    std::vector<int> next(nodes_.size());
    for (int node = 0; node < std::ssize(next); ++node) {
      u64 deepest = rank_of(node);
      for (const int step : {-width_ - 1, -width_, 1 - width_, -1, 1, width_ - 1, width_, width_ + 1}) {
        const int other = indices_[pixels_[node] + step];
        deepest = max(deepest, rank_of(other == kAbsent ? node : other));
      }
      next[node] = static_cast<int>(static_cast<u32>(deepest));
    }
    // Each round doubles the steps that every node has climbed.
    for (bool has_climbed = true; std::exchange(has_climbed, false);) {
      for (int& higher : next) {
        has_climbed |= higher != next[higher];
        higher = next[higher];
      }
    }
    return next;
  }

  /// Returns the highest pass between each pair of neighbouring peaks, and joins the nodes of each piece.
  Saddles find_saddles(const std::vector<int>& peaks, DisjointSets& pieces) const {
    Saddles saddles;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      for (const int step : {1, width_ - 1, width_, width_ + 1}) {
        const int other = indices_[pixels_[node] + step];
        if (other == kAbsent) continue;
        if (min(nodes_[node].share, nodes_[other].share) >= kWatershed.solid) pieces.join(node, other);
        if (peaks[node] == peaks[other]) continue;
        float& saddle = saddles[std::minmax(peaks[node], peaks[other])];
        saddle = max(saddle, min(nodes_[node].depth, nodes_[other].depth));
      }
    }
    return saddles;
  }

  /// Builds the merge tree, from the highest saddle down. The lower of two peaks becomes the other's child.
  void join_at_saddles(const Saddles& saddles, std::map<int, Basin>& by_peak) const {
    std::vector<std::pair<std::pair<int, int>, float>> sorted(saddles.begin(), saddles.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& saddle) { return saddle.second; });
    const auto top_of = [&](int peak) {
      while (by_peak[peak].parent != kAbsent) peak = by_peak[peak].parent;
      return peak;
    };
    for (const auto& [pair, depth] : sorted) {
      int lower = top_of(pair.first);
      int higher = top_of(pair.second);
      if (lower == higher) continue;
      if (rank_of(lower) > rank_of(higher)) std::swap(lower, higher);
      by_peak[lower].parent = higher;
      by_peak[lower].saddle = depth;
    }
  }

  int section_;
  int* indices_;
  int width_;
  std::vector<int> pixels_;
  std::vector<Node> nodes_;
};

void link(BasinGraph& graph, int upper, int lower) {
  if (std::ranges::count(graph.basins[upper].below, lower) > 0) return;
  graph.basins[upper].below.push_back(lower);
  graph.basins[lower].above.push_back(upper);
}

/// Returns the node at a point, or else the deepest of the nodes at `count` of the steps around it.
int node_around(const BasinGraph& graph, Int3 point, int first_step, int count) {
  int deepest = graph.node_at(point);
  if (deepest != kAbsent) return deepest;
  for (int i = first_step; i < first_step + count; ++i) {
    const int node = graph.node_at(point + window_step(i));
    if (node != kAbsent && (deepest == kAbsent || graph.nodes[node].depth > graph.nodes[deepest].depth))
      deepest = node;
  }
  return deepest;
}

/// Links a peak's basin to the basins straight above and below that peak.
void link_peak(BasinGraph& graph, int basin, Float3 peak) {
  constexpr int kPlaneSteps = 9;
  const auto basin_at = [&](int down) {
    const int node = node_around(graph, graph.point_at(peak) + Int3{0, 0, down}, kPlaneSteps, kPlaneSteps);
    return node == kAbsent ? kAbsent : graph.nodes[node].basin;
  };
  if (const int upper = basin_at(-1); upper != kAbsent) link(graph, upper, basin);
  if (const int lower = basin_at(1); lower != kAbsent) link(graph, basin, lower);
}

void number_systems(std::vector<Basin>& basins) {
  DisjointSets systems(basins.size());
  for (int id = 0; const Basin& basin : basins) {
    if (basin.parent != kAbsent) systems.join(id, basin.parent);
    for (const int lower : basin.below) systems.join(id, lower);
    ++id;
  }
  for (int id = 0; Basin & basin : basins) basin.system = systems.find(id++);
}

bool lies_in_tooth(const LabelRuns& tooth, const ToothFrame& frame, Float3 from, Float3 to) {
  constexpr int kSteps = 16;
  for (int i = 1; i < kSteps; ++i) {
    if (tooth.at(frame.voxel_at(from + (to - from) * (static_cast<float>(i) / kSteps))) == 0) return false;
  }
  return true;
}

}  // namespace

int BasinGraph::node_near(Float3 place) const {
  return node_around(*this, point_at(place), 0, kWindowVoxels);
}

float BasinGraph::depth_at(Float3 place) const {
  const Corners corners = Corners::around(mapped(to_lattice, place), lattice.size);
  float depth = 0;
  for (int i = 0; i < 8; ++i) {
    if (const int node = node_at(corners.voxel(i)); node != kAbsent)
      depth += corners.weight(i) * nodes[node].depth;
  }
  return depth;
}

float BasinGraph::saddle(int one, int other) const {
  float lowest = min(basins[one].depth, basins[other].depth);
  while (one != other) {
    if (std::pair(basins[one].depth, one) > std::pair(basins[other].depth, other)) std::swap(one, other);
    if (basins[one].parent == kAbsent) return 0;
    lowest = min(lowest, basins[one].saddle);
    one = basins[one].parent;
  }
  return lowest;
}

BasinGraph build_graph(const DepthMap& map, float voxel, Executor& threads) {
  BasinGraph graph{map.lattice, map.lattice.to_world.inverse()};
  graph.noise = kWatershed.noise * voxel / graph.step();
  graph.node_indices.assign(voxel_count(map.lattice.size), kAbsent);
  std::vector<Section> sections = parallel_map(threads, graph.sections(), [&](int section) {
    return Watershed(map, section, &graph.node_indices[section * slice_area(map.lattice.size)])
        .divide(static_cast<float>(map.lattice.voxel_volume()));
  });
  graph.first_node = graph.first_basin = {0};
  std::size_t nodes = 0;
  for (const Section& section : sections) nodes += section.nodes.size();
  graph.nodes.reserve(nodes);
  for (Section& section : sections) {
    const int first = graph.first_basin.back();
    for (Node& node : section.nodes) node.basin += first;
    for (Basin& basin : section.basins) basin.parent += basin.parent == kAbsent ? 0 : first;
    graph.nodes.insert(graph.nodes.end(), section.nodes.begin(), section.nodes.end());
    graph.basins.insert(graph.basins.end(), section.basins.begin(), section.basins.end());
    graph.first_node.push_back(static_cast<int>(graph.nodes.size()));
    graph.first_basin.push_back(static_cast<int>(graph.basins.size()));
  }
  for (int section = 0; section < graph.sections(); ++section) {
    for (const auto& [basin, peak] : sections[section].peaks)
      link_peak(graph, graph.first_basin[section] + basin, peak);
  }
  number_systems(graph.basins);
  return graph;
}

void bridge_gaps(BasinGraph& graph, const LabelRuns& tooth, const ToothFrame& frame) {
  constexpr std::size_t kMaxBridges = 2000;  // This bounds the time on labels that are noise.
  std::vector<std::pair<int, int>> bridges;
  const int reach = nearest_int(kBridges.from_end * frame.unit / graph.step());
  for (int id = 0; id < std::ssize(graph.basins) && bridges.size() < kMaxBridges; ++id) {
    const Basin& lower = graph.basins[id];
    if (!lower.above.empty()) continue;
    std::pair<float, int> side{INFINITY, kAbsent};
    for (int other = graph.first_basin[max(lower.section - reach, 0)];
         other < graph.first_basin[lower.section]; ++other) {
      const Basin& upper = graph.basins[other];
      const Float3 way = upper.peak - lower.peak;
      if (hypotf(way.x, way.y) > way.z + (upper.depth + 2) * graph.step()) continue;
      if (!upper.below.empty()) {
        if (upper.system != lower.system && way.z <= kBridges.from_side * frame.unit)
          side = std::min(side, {length(way), other});
      } else if (lies_in_tooth(tooth, frame, upper.peak, lower.peak)) {
        bridges.emplace_back(other, id);
      }
    }
    if (side.second != kAbsent) bridges.emplace_back(side.second, id);
  }
  for (const auto& [upper, lower] : bridges) link(graph, upper, lower);
}

}  // namespace gpuseg
