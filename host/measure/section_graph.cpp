#include "host/measure/section_graph.h"

#include <bit>
#include <map>
#include <numbers>

#include "host/measure/disjoint_sets.h"

namespace gpuseg {
namespace {

using Section = SectionGraph::Section;

/// These settings size the sections' pixels, which are cubes as thick as a section. A tooth unit
/// (tooth_frame.h) is about 1 mm in a molar.
constexpr struct {
  /// Sections of roots and of canals are at least this many tooth units thick.
  float root_step = 0.25F, canal_step = 0.06F;
  /// If the canals would fill more pixels than this in all, the pixels are enlarged, up to twice
  /// `canal_step`.
  float max_canal_pixels = 50'000;
  float max_sections = 1000;
} kSampling;

/// These limits decide where a section is divided. A depth is the distance to the section's edge, in pixels.
constexpr struct {
  /// Two canals or roots are apart if the saddle between them has under this share of the lower peak's depth.
  float max_saddle = 0.6F, max_root_saddle = 0.5F;
  float min_rise = 0.8F;  // A peak that rises less than this many pixels above its saddle is noise.
  float touching = 0.3F;  // Two regions touch if the saddle between them is at least this many pixels deep.
  float core = 0.5F;      // A region's core is the part with at least this share of its peak's depth.
} kLumens;

/// Returns the lattice of cubic pixels on which a subject is sampled. It is anchored on the tooth's axis, and
/// its planes run down from the neck, so it does not depend on how the labels are stored.
Grid section_lattice(Subject subject, const LabelRuns& tooth, const ToothFrame& frame) {
  const float voxel = cbrtf(static_cast<float>(frame.voxels.voxel_volume()));
  const auto canal_voxels = static_cast<float>(tooth.voxels(kPulp) + tooth.voxels(kFilling));
  const float finest = kSampling.canal_step * frame.unit;
  const float canal_step =
      clamp(voxel * cbrtf(canal_voxels / kSampling.max_canal_pixels), finest, 2 * finest);
  const Bounds bounds = frame.bounds.grown(all_axes(static_cast<float>(largest(frame.voxels.spacing()))));
  const float step = std::max({voxel, largest(bounds.size()) / kSampling.max_sections,
                               subject == Subject::kCanals ? canal_step : kSampling.root_step * frame.unit});
  const float sections =
      clamp(ceilf((frame.neck() - frame.bottom()) / step), 0.0F, 2 * kSampling.max_sections);
  const Int3 low = nearest_int(bounds.low * (1 / step));
  const Int3 size = nearest_int(bounds.high * (1 / step)) - low + all_axes(1);
  const Double3 origin = Double3{0, 0, frame.neck()} + to_double(Int3{2 * low.x, 2 * low.y, -1}) * (step / 2);
  return {{size.x, size.y, static_cast<int>(sections)},
          AffineTransform::scaling({step, step, -step}, origin)};
}

/// A depth map holds each pixel's distance to the edge of a section, and lists the pixels inside, deepest
/// first.
struct DepthMap {
  std::array<int, 8> neighbours;
  std::vector<float> depths;
  std::vector<int> pixels = {};
};

/// Measures chamfer distances, which start from the share of each outermost pixel that lies in the subject.
DepthMap measure_depths(const Slice& slice, Subject subject) {
  const int w = slice.box.size().x;
  DepthMap map{{-1, -w, -w - 1, -w + 1, 1, w, w + 1, w - 1}, std::vector<float>(slice.hits.size())};
  std::vector<float>& depths = map.depths;
  // Every trace of a canal counts, but a root's edge must not close the gap to the next root.
  const int min_hits = subject == Subject::kCanals ? 1 : kSamplesPerPixel / 2;
  for (int i = 0; i < std::ssize(depths); ++i) {
    if (slice.hits[i] != 0 && count_bits(slice.hits[i]) >= min_hits)
      depths[map.pixels.emplace_back(i)] = INFINITY;
  }
  for (const int i : map.pixels) {
    if (depths[i - 1] == 0 || depths[i + 1] == 0 || depths[i - w] == 0 || depths[i + w] == 0)
      depths[i] = static_cast<float>(count_bits(slice.hits[i])) / kSamplesPerPixel;
  }
  const auto relax = [&](int i, int first) {
    for (int k = 0; k < 4; ++k)
      depths[i] =
          min(depths[i], depths[i + map.neighbours[first + k]] + (k < 2 ? 1 : std::numbers::sqrt2_v<float>));
  };
  for (const int i : map.pixels) relax(i, 0);
  for (auto i = map.pixels.rbegin(); i != map.pixels.rend(); ++i) relax(*i, 4);
  std::ranges::stable_sort(map.pixels, std::greater(), [&](int i) { return depths[i]; });
  return map;
}

bool stay_apart(float lower_peak, float saddle, Subject subject) {
  if (saddle < kLumens.touching) return lower_peak >= 2 * kLumens.touching;
  const float max_saddle = subject == Subject::kCanals ? kLumens.max_saddle : kLumens.max_root_saddle;
  return saddle <= max_saddle * lower_peak && lower_peak - saddle >= kLumens.min_rise;
}

/// Returns the basins of a watershed from the deepest pixel on, and the pieces into which touching basins
/// join. The sets hold the pixels' ranks by depth, so each basin's lowest member is its peak.
std::pair<DisjointSets, DisjointSets> flood(const DepthMap& map, Subject subject) {
  std::vector<int> ranks(map.depths.size(), INT_MAX);
  DisjointSets basins(map.pixels.size()), pieces(map.pixels.size());
  for (int rank = 0; const int pixel : map.pixels) {
    int deepest = rank;
    for (const int step : map.neighbours) deepest = min(deepest, ranks[pixel + step]);
    basins.join(rank, deepest);
    pieces.join(rank, deepest);
    for (const int step : map.neighbours) {
      const int other = ranks[pixel + step];
      if (other == INT_MAX || basins.find(other) == basins.find(rank)) continue;
      const float lower_peak = map.depths[map.pixels[max(basins.find(other), basins.find(rank))]];
      const bool apart = stay_apart(lower_peak, map.depths[pixel], subject);
      if (!apart) basins.join(rank, other);
      if (!apart || map.depths[pixel] >= kLumens.touching) pieces.join(rank, other);
    }
    ranks[pixel] = rank++;
  }
  return {std::move(basins), std::move(pieces)};
}

/// Divides the graph's section with this index into regions, and records each pixel's region in `section`.
std::vector<SectionRegion> divide(Section& section, int index, const SectionGraph& graph, Subject subject) {
  const DepthMap map = measure_depths(section, subject);
  auto [basins, pieces] = flood(map, subject);
  const auto sample_volume = static_cast<float>(graph.lattice.voxel_volume() / kSamplesPerPixel);
  section.ids.assign(map.depths.size(), -1);
  section.is_core.resize(map.depths.size());
  std::vector<SectionRegion> regions;
  std::vector<float> weights;
  for (int rank = 0; rank < std::ssize(map.pixels); ++rank) {
    const int pixel = map.pixels[rank];
    const float depth = map.depths[pixel] * graph.step();
    if (basins.find(rank) == rank && regions.size() < SHRT_MAX) {
      section.ids[pixel] = static_cast<i16>(regions.size());
      regions.push_back({.section = index, .radius = depth, .piece = pieces.find(rank)});
      weights.push_back(0);
    }
    const i16 id = section.ids[pixel] = section.ids[map.pixels[basins.find(rank)]];
    if (id < 0) continue;
    SectionRegion& region = regions[id];
    const Float3 place = mapped(graph.lattice.to_world, section.pixel(pixel) + Int3{0, 0, index});
    weights[id] += square(depth);
    region.centre = region.centre + (place - region.centre) * (square(depth) / weights[id]);
    region.volume += static_cast<float>(count_bits(section.hits[pixel])) * sample_volume;
    region.filled_volume += static_cast<float>(count_bits(section.filled[pixel])) * sample_volume;
    section.is_core[pixel] = depth >= kLumens.core * region.radius;
  }
  return regions;
}

/// Connects the regions of two neighbouring sections. The border between two canals wanders along their
/// isthmus, so an overlap counts only if the regions' deep middles (their cores) overlap, or if it is the
/// largest that either region has.
void link(const Section& upper, const Section& lower, SectionGraph& graph) {
  struct Overlap {
    int weight = 0;
    bool of_cores = false;
  };
  std::map<std::pair<int, int>, Overlap> overlaps;
  for (int i = 0; i < std::ssize(upper.ids); ++i) {
    if (upper.ids[i] < 0) continue;
    const Int3 pixel = upper.pixel(i);
    const int own = upper.first_region + upper.ids[i];
    if (const int other = lower.region_at(pixel); other >= 0) {
      Overlap& overlap = overlaps[{own, other}];
      overlap.weight += kWindowVoxels;
      overlap.of_cores |=
          upper.is_core[i] && lower.is_core[offset_of(pixel - lower.box.low, lower.box.size())];
      continue;
    }
    for (int k = 0; k < 9; ++k) {
      if (const int other = lower.region_at(pixel + window_step(k)); other >= 0)
        ++overlaps[{own, other}].weight;
    }
  }
  std::map<int, int> best;
  for (const auto& [pair, overlap] : overlaps) {
    for (const int id : {pair.first, pair.second}) best[id] = max(best[id], overlap.weight);
  }
  for (const auto& [pair, overlap] : overlaps) {
    if (overlap.of_cores || overlap.weight == best[pair.first] || overlap.weight == best[pair.second])
      graph.connect(pair.first, pair.second);
  }
}

void number_systems(std::vector<SectionRegion>& regions) {
  DisjointSets systems(regions.size());
  std::map<std::pair<int, int>, int> first_of_piece;
  for (int id = 0; const SectionRegion& region : regions) {
    systems.join(id, first_of_piece.try_emplace({region.section, region.piece}, id).first->second);
    for (const int lower : region.below) systems.join(id, lower);
    ++id;
  }
  for (int id = 0; SectionRegion & region : regions) region.system = systems.find(id++);
}

}  // namespace

SectionGraph build_section_graph(Subject subject, const LabelRuns& tooth, const ToothFrame& frame,
                                 Executor& threads) {
  const Grid lattice = section_lattice(subject, tooth, frame);
  SectionGraph graph{lattice, lattice.to_world.inverse()};
  for (Slice& slice : slice_tooth(subject, tooth, frame.voxels, lattice, threads))
    graph.cuts.push_back({std::move(slice)});
  const auto divided = parallel_map(threads, graph.sections(),
                                    [&](int i) { return divide(graph.cuts[i], i, graph, subject); });
  for (int i = 0; i < graph.sections(); ++i) {
    graph.cuts[i].first_region = static_cast<int>(graph.regions.size());
    graph.regions.insert(graph.regions.end(), divided[i].begin(), divided[i].end());
    if (i > 0) link(graph.cuts[i - 1], graph.cuts[i], graph);
  }
  number_systems(graph.regions);
  return graph;
}

int SectionGraph::Section::region_at(Int3 p) const {
  p.z = 0;
  const int id = !ids.empty() && box.contains(p) ? ids[offset_of(p - box.low, box.size())] : -1;
  return id < 0 ? -1 : first_region + id;
}

int SectionGraph::region_near(Float3 place) const {
  const Float3 exact = mapped(to_pixels, place);
  const Int3 centre = nearest_int(exact);
  std::pair<float, int> nearest{INFINITY, -1};
  for (int i = 0; i < kWindowVoxels && centre.z >= -1; ++i) {
    const Int3 pixel = centre + window_step(i);
    const int region = pixel.z >= 0 && pixel.z < sections() ? cuts[pixel.z].region_at(pixel) : -1;
    if (region >= 0)
      nearest = std::min(nearest, {dot(to_float(pixel) - exact, to_float(pixel) - exact), region});
  }
  const int id = nearest.second;
  return id >= 0 && regions[id].part_of >= 0 ? regions[id].part_of : id;
}

void SectionGraph::connect(int upper, int lower) {
  regions[upper].below.push_back(lower);
  regions[lower].above.push_back(upper);
}

void SectionGraph::absorb(int part, int whole) {
  SectionRegion& from = regions[part];
  SectionRegion& to = regions[whole];
  const auto weight = [](const SectionRegion& region) { return region.volume * square(region.radius); };
  to.centre = to.centre + (from.centre - to.centre) * (weight(from) / (weight(from) + weight(to)));
  to.volume += from.volume;
  to.filled_volume += from.filled_volume;
  from.part_of = whole;
}

void SectionGraph::bridge(int upper, int lower) {
  const SectionRegion from = regions[upper];
  const SectionRegion to = regions[lower];
  for (SectionRegion& region : regions)
    region.system = region.system == to.system ? from.system : region.system;
  for (int section = from.section + 1; section < to.section; ++section) {
    const float share =
        static_cast<float>(section - from.section) / static_cast<float>(to.section - from.section);
    const int id = static_cast<int>(regions.size());
    regions.push_back({.section = section,
                       .centre = from.centre + (to.centre - from.centre) * share,
                       .piece = -id,
                       .system = from.system});
    connect(std::exchange(upper, id), id);
  }
  connect(upper, lower);
}

}  // namespace gpuseg
