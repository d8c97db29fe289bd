#include "host/measure/canal_system.h"

#include "host/measure/canal_gaps.h"
#include "host/measure/disjoint_sets.h"

namespace gpuseg {
namespace {

/// These settings trace the canals. A tooth unit (tooth_frame.h) is about 1 mm in a molar.
constexpr struct {
  /// The pulp chamber is taken to end below its floor, by the root's length divided by this number.
  int margin_divisor = 12;
  /// A canal passes the chamber's floor where its area falls by the factor `floor_ratio` within `floor_depth`
  /// tooth units.
  float floor_depth = 0.5F, floor_ratio = 4;
  float smoothing = 0.4F;  // Centre lines are smoothed by a Gaussian with this sigma, in tooth units.
  /// A canal shares an opening that is nearer to another canal only if its own end lies within this many
  /// tooth units of the opening's rim.
  float foramen_reach = 0.6F;
  /// The canal that ends nearest to an opening takes it as its foramen from up to this many tooth units away,
  /// since a canal's tip may curl.
  float hook_reach = 2;
  float min_side_canal = 0.2F;  // An accessory canal is at least this many tooth units long.
  /// Two surface patches belong to one opening if they are closer than this many steps of their lattice
  /// (patches.h).
  float opening_link = 1.5F;
} kCanals;

struct Chamber {
  /// `widest` is the index of the chamber's widest section, and `end` that of the first section below the
  /// chamber.
  int widest = 0, end = 0;
  bool has_roof = false;  // `has_roof` says whether the chamber's roof lies below the cervical plane.
};

/// Finds the pulp chamber. Its widest section lies in the root's upper third, and its floor is the first
/// section below with half that area.
Chamber find_chamber(const SectionGraph& graph) {
  const int count = graph.sections();
  std::vector<float> areas(count + 1);
  for (const SectionRegion& region : graph.regions) areas[region.section] += region.volume;
  const auto widest = std::max_element(areas.begin(), areas.begin() + count / 3 + 1);
  const auto floor = std::find_if(widest, areas.end(), [&](float area) { return area <= *widest / 2; });
  const int end = static_cast<int>(floor - areas.begin()) + count / kCanals.margin_divisor;
  // A pulp that keeps its width has no chamber in the root.
  return end > 3 * count / 5
             ? Chamber{0, count / 6}
             : Chamber{static_cast<int>(widest - areas.begin()), max(end, count / 6), areas[0] < *widest / 2};
}

/// Returns the index of the root whose axis lies nearest to the lower half of a canal's path.
int root_of(const SectionPath& path, const SectionGraph& graph, const std::vector<RootShape>& roots) {
  const auto distance = [&](const RootShape& root) {
    float sum = 0;
    for (std::size_t i = path.regions.size() / 2; i < path.regions.size(); ++i)
      sum += root.distance_to(graph.regions[path.regions[i]].centre);
    return sum;
  };
  return static_cast<int>(std::ranges::min_element(roots, {}, distance) - roots.begin());
}

/// Merges each region that is on no main path into the nearest main canal that it touches. Such regions are
/// the fins of a flat canal.
void absorb_fins(SectionGraph& graph, const std::vector<SectionPath>& paths) {
  for (int id = 0; id < std::ssize(graph.regions); ++id) {
    const SectionRegion& region = graph.regions[id];
    std::pair<float, int> nearest{INFINITY, id};
    for (const SectionPath& path : paths) {
      if (const int other = path.at(region.section); other >= 0 && graph.regions[other].piece == region.piece)
        nearest = std::min(nearest,
                           {other == id ? -1 : length(graph.regions[other].centre - region.centre), other});
    }
    if (nearest.second != id) graph.absorb(id, nearest.second);
  }
}

/// Returns the first section in which a canal has left the chamber. There it has parted from the canals of
/// other roots, and from those of its own root that part near the neck.
int orifice_of(const SectionPath& path, const std::vector<SectionPath>& all, const SectionGraph& graph,
               int chamber_end, float unit) {
  const int depth = max(nearest_int(kCanals.floor_depth * unit / graph.step()), 1);
  const auto area = [&](int section) {
    return graph.regions[path.at(min(section, path.end_section() - 1))].volume;
  };
  int orifice = path.first_section;
  for (int section = path.first_section; section + 2 < path.end_section(); ++section) {
    const auto parts_here = [&](const SectionPath& other) {
      return path.parts_from(other, section) && (other.group != path.group || section < chamber_end);
    };
    const bool is_floor = section < chamber_end && area(section + depth) > 0 &&
                          area(section) > kCanals.floor_ratio * area(section + depth);
    if (is_floor || std::ranges::any_of(all, parts_here)) orifice = section + 1;
  }
  return orifice;
}

std::vector<Opening> find_openings(const SectionGraph& graph, const Patches& patches, int first_section) {
  std::vector<Opening> parts;
  for (const Patch& patch : joined<Patch>({patches.of[kOpening], patches.of[kOuterFilling]})) {
    const int region = graph.region_near(patch.centre);
    if (region >= 0 && graph.regions[region].section >= first_section)
      parts.push_back({patch.centre, patch.normal * patch.area, region});
  }
  const float link = kCanals.opening_link * largest(patches.pitch);
  std::ranges::stable_sort(parts, {}, [](const Opening& part) { return part.centre.x; });
  DisjointSets sets(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (std::size_t j = i + 1; j < parts.size() && parts[j].centre.x - parts[i].centre.x < link; ++j) {
      if (length(parts[j].centre - parts[i].centre) < link) sets.join(i, j);
    }
  }
  std::vector<Opening> sums(parts.size());
  std::vector<float> weights(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Opening& sum = sums[sets.find(i)];
    sum = {sum.centre + parts[i].centre * length(parts[i].area), sum.area + parts[i].area, parts[i].region};
    weights[sets.find(i)] += length(parts[i].area);
  }
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i].centre = sums[i].centre * (1 / max(weights[i], 1e-30F));
  std::erase_if(sums, [](const Opening& opening) { return opening.region < 0; });
  return sums;
}

std::optional<Opening> foramen_of(const SectionPath& path, const std::vector<SectionPath>& all,
                                  const SectionGraph& graph, const std::vector<Opening>& openings,
                                  float unit) {
  const auto beyond_rim = [&](const SectionPath& own, const Opening& opening) {
    const SectionRegion& end = graph.regions[own.regions.back()];
    return graph.regions[opening.region].system == end.system
               ? length(opening.centre - end.centre) - sqrtf(length(opening.area))
               : INFINITY;
  };
  const auto nearest = std::ranges::min_element(openings, {}, std::bind_front(beyond_rim, std::cref(path)));
  if (nearest == openings.end()) return std::nullopt;
  const float distance = beyond_rim(path, *nearest);
  const bool is_anothers = std::ranges::any_of(
      all, [&](const SectionPath& other) { return beyond_rim(other, *nearest) < distance; });
  return distance < (is_anothers ? kCanals.foramen_reach : kCanals.hook_reach) * unit
             ? std::optional(*nearest)
             : std::nullopt;
}

MainCanal trace(SectionPath path, const SectionGraph& graph, const std::optional<Opening>& foramen,
                const ToothFrame& frame) {
  std::vector<Float3> points;
  float volume = 0;
  for (const int id : path.regions) {
    points.push_back(graph.regions[id].centre);
    volume += graph.regions[id].volume;
  }
  if (foramen) {
    // Sections through the foramen's rim show only a part of the canal.
    const auto is_at_rim = [&](Float3 point) {
      return point.z - foramen->centre.z < graph.step() / 2 &&
             length(point - foramen->centre) < sqrtf(length(foramen->area)) + graph.step();
    };
    while (points.size() > 1 && is_at_rim(points.back())) points.pop_back();
    const std::vector<Float3> last = Polyline({points.back(), foramen->centre}).resampled(2 * graph.step());
    points.insert(points.end(), last.begin() + 1, last.end() - 1);
    points.push_back(foramen->centre);
  }
  return {std::move(path), Polyline(points).smoothed(kCanals.smoothing * frame.unit / graph.step()), foramen,
          volume};
}

std::optional<SideCanal> side_canal_to(const Opening& opening, const std::vector<MainCanal>& canals,
                                       const SectionGraph& graph, float unit) {
  std::optional<SideCanal> found;
  float nearest = INFINITY;
  for (int index = 0; index < std::ssize(canals); ++index) {
    const MainCanal& canal = canals[index];
    if (canal.foramen && canal.foramen->centre == opening.centre) return std::nullopt;
    const float arc = canal.line.arc_nearest(opening.centre);
    const float distance = length(canal.line.at(arc) - opening.centre);
    if (graph.regions[canal.path.regions[0]].system != graph.regions[opening.region].system ||
        graph.regions[opening.region].section <= canal.path.first_section || distance >= nearest)
      continue;
    nearest = distance;
    found = {index, arc, opening};
  }
  return nearest >= kCanals.min_side_canal * unit ? found : std::nullopt;
}

/// Returns for each root the first section below the chamber, which ends early at a high furcation.
std::vector<int> chamber_ends(const CanalSystem& system, const Chamber& chamber, const ToothFrame& frame) {
  std::vector<int> ends;
  for (const RootShape& root : system.roots) {
    const int furcation = nearest_int((frame.neck() - root.axis.front().z) / system.graph.step());
    const int below = furcation + system.graph.sections() / kCanals.margin_divisor;
    ends.push_back(system.roots.size() > 1 ? min(chamber.end, below) : chamber.end);
  }
  return ends;
}

/// Cuts each path at its orifice, and traces its centre line down to its foramen.
std::vector<MainCanal> trace_canals(const CanalSystem& system, const std::vector<SectionPath>& paths,
                                    const Chamber& chamber, const std::vector<Opening>& openings,
                                    const ToothFrame& frame) {
  std::vector<MainCanal> canals;
  for (const SectionPath& path : paths) {
    const int orifice =
        max(orifice_of(path, paths, system.graph, system.first_counted[path.group], frame.unit),
            chamber.has_roof ? chamber.widest : 0);
    const std::optional<Opening> foramen = foramen_of(path, paths, system.graph, openings, frame.unit);
    canals.push_back(trace({orifice, path.from(orifice), path.group}, system.graph, foramen, frame));
  }
  std::ranges::stable_sort(canals, {}, [](const MainCanal& c) { return std::pair(c.path.group, -c.volume); });
  return canals;
}

}  // namespace

CanalSystem find_canal_system(const LabelRuns& tooth, const FramedTooth& shape, Executor& threads) {
  const auto& [frame, patches] = shape;
  CanalSystem system{build_section_graph(Subject::kCanals, tooth, frame, threads),
                     find_roots(tooth, shape, threads)};
  if (system.roots.empty()) return system;
  SectionGraph& graph = system.graph;
  bridge_gaps(graph, tooth, frame);
  const Chamber chamber = find_chamber(graph);
  system.first_counted = chamber_ends(system, chamber, frame);
  const auto own_root = [&](const SectionPath& path) { return root_of(path, graph, system.roots); };
  const std::vector<SectionPath> paths = cover_with_paths(graph, chamber.widest, own_root);
  absorb_fins(graph, paths);
  const std::vector<Opening> openings = find_openings(graph, patches, std::ranges::min(system.first_counted));
  system.canals = trace_canals(system, paths, chamber, openings, frame);
  for (const Opening& opening : openings) {
    if (const auto side = side_canal_to(opening, system.canals, graph, frame.unit))
      system.side_canals.push_back(*side);
  }
  return system;
}

}  // namespace gpuseg
