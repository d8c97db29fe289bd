#include "host/measure/canal_system.h"

#include "host/measure/centre_line.h"
#include "host/measure/disjoint_sets.h"

namespace gpuseg {
namespace {

constexpr struct {
  /// Two canals are apart where the neck between them has under this share of the thinner one's width.
  float fusion = 0.6F;
  /// The radius of a chamber's funnel falls by more than this many mm in each mm, and that of a canal by
  /// less.
  float funnel = 0.5F;
  /// The chamber's floor is a dome, so it lies this many tooth units below the place where two canals part.
  float floor = 0.5F;
  float min_side_canal = 0.2F;  // An accessory canal is at least this many tooth units long.
  /// Two surface patches belong to one opening if they are closer than this many steps of their lattice
  /// (patches.h).
  float opening_link = 1.5F;
  /// An opening lies at most this many steps of the roots' lattice below their surface. A deeper one leads
  /// into a crack or a hole.
  float recess = 1.5F;
} kCanals;

/// Returns the radius of a circle with the area of the basins for which `counts(basin)` holds, in each
/// section of the coronal half of the roots.
template <class Counts>
std::vector<float> coronal_radii(const BasinGraph& graph, const ToothFrame& frame, const Counts& counts) {
  std::vector<float> radii(clamp(nearest_int(frame.root_length() / 2 / graph.step()), 1, graph.sections()));
  for (int id = 0; id < graph.first_basin[radii.size()]; ++id) {
    if (counts(id)) radii[graph.basins[id].section] += graph.basins[id].volume / graph.step();
  }
  for (float& radius : radii) radius = static_cast<float>(circle_diameter(radius) / 2);
  return radii;
}

/// Returns the first section below the pulp horns, in which the pulp has half of its largest area.
int top_of_chamber(const std::vector<float>& radii) {
  const float widest = std::ranges::max(radii);
  return static_cast<int>(std::ranges::find_if(radii, [&](float r) { return 2 * r * r >= widest * widest; }) -
                          radii.begin());
}

/// Returns the section at which the chamber stops narrowing steeply. It is `top` if the pulp only tapers.
int foot_of_funnel(const std::vector<float>& radii, int top, float step) {
  std::vector<float> falls;
  float highest = 0;
  for (int section = top; section < std::ssize(radii); ++section) {
    const float untapered = radii[section] + kCanals.funnel * step * static_cast<float>(section);
    highest = max(highest, untapered);
    falls.push_back((highest - untapered) / step);
  }
  // A fall of under a step is noise. The foot is the mean of the sections that lie about as low as the
  // lowest.
  const float most = std::ranges::max(falls);
  if (most < 1) return top;
  float sum = 0;
  float total = 0;
  for (float index = 0; const float fall : falls) {
    const float weight = max(fall - most + 1, 0.0F);
    sum += weight * index++;
    total += weight;
  }
  return top + nearest_int(sum / total);
}

/// Groups the patches in which the canals meet the outside into openings, and marks their basins as open.
std::vector<Opening> find_openings(BasinGraph& graph, const Roots& roots, const Patches& patches) {
  std::vector<Opening> parts;
  for (const Patch& patch : joined<Patch>({patches.of[kOpening], patches.of[kOuterFilling]})) {
    const int node = graph.node_near(patch.centre - patch.normal * (graph.step() / 2));
    if (node == kAbsent || roots.below_surface(patch.centre) > kCanals.recess) continue;
    parts.push_back({patch.centre, patch.normal * patch.area, node});
    graph.basins[graph.nodes[node].basin].is_open |= patch.is_central();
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
    const float weight = length(parts[i].area);
    sum.centre = sum.centre + (parts[i].centre - sum.centre) * (weight / (weights[sets.find(i)] += weight));
    sum.area = sum.area + parts[i].area;
  }
  std::vector<Opening> nearest(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    // A part at the rim has a small area.
    const auto distance = [&](const Opening& part) {
      return length(part.centre - sums[sets.find(i)].centre) / length(part.area);
    };
    Opening& own = nearest[sets.find(i)];
    if (own.node == kAbsent || distance(parts[i]) < distance(own)) own = parts[i];
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    sums[i].node = nearest[i].node;
    // The centroid of a C-shaped opening lies in dentine.
    if (length(nearest[i].centre - sums[i].centre) > link / 2) sums[i].centre = nearest[i].centre;
  }
  std::erase_if(sums, [](const Opening& opening) { return opening.node == kAbsent; });
  return sums;
}

/// Divides each basin among the canals that it touches, by its fusion with each. So the canals' volumes and
/// centre lines change smoothly as two of them draw together, whatever they are counted as.
void settle_claims(CanalSystem& system) {
  const BasinGraph& graph = system.graph;
  const auto closeness = [](float fusion) {
    return clamp(2 * (fusion - kCanals.fusion) / (1 - kCanals.fusion), 0.0F, 1.0F);
  };
  std::vector<float> fusions(system.canals.size());
  for (MainCanal& canal : system.canals) canal.claims.resize(graph.basins.size());
  for (int id = 0; id < std::ssize(graph.basins) && !fusions.empty(); ++id) {
    const Basin& basin = graph.basins[id];
    std::ranges::transform(system.canals, fusions.begin(), [&](const MainCanal& canal) {
      const int own = system.paths[canal.path].basins[basin.section];
      return own != kAbsent ? graph.fusion(id, own) : 0;
    });
    const float most = std::ranges::max(fusions);
    if (most == 0) continue;
    float total = 0;
    for (const float fusion : fusions) total += closeness(fusion / most);
    for (std::size_t i = 0; i < fusions.size(); ++i) {
      MainCanal& canal = system.canals[i];
      if (basin.section < canal.orifice) continue;
      canal.claims[id] = {closeness(fusions[i]), closeness(fusions[i] / most) / total};
      canal.volume += canal.claims[id].part * basin.volume;
    }
  }
}

std::optional<SideCanal> side_canal_to(const Opening& opening, const CanalSystem& system, float unit) {
  const BasinGraph& graph = system.graph;
  const Basin& basin = graph.basins[graph.nodes[opening.node].basin];
  std::optional<SideCanal> found;
  float nearest = INFINITY;
  for (int index = 0; index < std::ssize(system.canals); ++index) {
    const MainCanal& canal = system.canals[index];
    if (canal.course.foramen && canal.course.foramen->node == opening.node) return std::nullopt;
    const float arc = canal.course.line.arc_nearest(opening.centre);
    const float distance = length(canal.course.line.at(arc) - opening.centre);
    const auto is_connected = [&](int own) {
      return own != kAbsent && graph.basins[own].system == basin.system;
    };
    if (arc == 0 || distance >= nearest ||
        std::ranges::none_of(system.paths[canal.path].basins, is_connected))
      continue;
    nearest = distance;
    found = {index, arc, opening};
  }
  return nearest >= kCanals.min_side_canal * unit ? found : std::nullopt;
}

/// Finds the ridge paths, reads them under each set of limits, and lists the main canals with their orifices.
void find_main_canals(CanalSystem& system, const ToothFrame& frame) {
  const BasinGraph& graph = system.graph;
  const int top = top_of_chamber(coronal_radii(graph, frame, [](int /*basin*/) { return true; }));
  const auto limits = limits_around(kCanals.fusion, 2, graph, frame.root_length());
  system.paths = find_paths(graph, top, limits.back());
  std::vector<int> roots;
  for (const RidgePath& path : system.paths) {
    std::vector<Float3> peaks;
    for (const int basin : path.basins) {
      if (basin != kAbsent) peaks.push_back(graph.basins[basin].peak);
    }
    roots.push_back(system.roots.holding(peaks));
  }
  for (const Limits& own : limits) system.readings.emplace_back(system.paths, roots, graph, own);
  const Reading& usual = system.readings[0];
  for (const int path : usual.main_paths()) {
    int orifice = usual.parting_from_other_groups(path);
    if (orifice == kAbsent) orifice = usual.chamber_floor(usual.main_paths());
    if (orifice > top) orifice += nearest_int(kCanals.floor * frame.unit / graph.step());
    const auto is_in_root = [&, members = usual.main_paths(roots[path])](int id) {
      return std::ranges::any_of(members, [&](int member) {
        const int own = system.paths[member].basins[graph.basins[id].section];
        return own != kAbsent && graph.fusion(id, own) > kCanals.fusion / 2;
      });
    };
    orifice = max(orifice, foot_of_funnel(coronal_radii(graph, frame, is_in_root), top, graph.step()));
    const RidgePath& own = system.paths[path];
    system.canals.push_back({path, roots[path], clamp(orifice, own.first, own.end - 1)});
  }
}

}  // namespace

std::vector<float> MainCanal::arcs_of_basins(const BasinGraph& graph) const {
  std::vector<float> arcs(claims.size(), NAN);
  for (std::size_t id = 0; id < arcs.size(); ++id) {
    if (claims[id].part > 0) arcs[id] = course.line.arc_nearest(graph.basins[id].peak);
  }
  return arcs;
}

CanalSystem find_canal_system(const DeviceRuns& runs, const FramedTooth& shape) {
  const auto& [frame, patches] = shape;
  const LabelRuns& tooth = runs.host();
  Executor& threads = runs.executor().host();
  const DepthMap canals = canal_depths(runs, frame);
  const DepthMap roots = root_depths(runs, frame);
  CanalSystem system;
  parallel_invoke(
      threads, [&] { system.graph = build_graph(canals, shape.frame.voxel(), threads); },
      [&] { system.roots = find_roots(roots, shape, threads); });
  if (system.roots.list.empty()) return system;
  bridge_gaps(system.graph, tooth, frame);
  const std::vector<Opening> openings = find_openings(system.graph, system.roots, patches);
  find_main_canals(system, frame);
  settle_claims(system);
  const std::vector<Course> courses = parallel_map(threads, std::ssize(system.canals), [&](int i) {
    return trace_course(system.canals[i], system, openings, tooth, shape.frame);
  });
  for (std::size_t i = 0; i < courses.size(); ++i) system.canals[i].course = courses[i];
  std::ranges::stable_sort(system.canals, {},
                           [](const MainCanal& c) { return std::pair(c.root, -c.volume); });
  for (const Opening& opening : openings) {
    if (const auto side = side_canal_to(opening, system, frame.unit)) system.side_canals.push_back(*side);
  }
  return system;
}

}  // namespace gpuseg
