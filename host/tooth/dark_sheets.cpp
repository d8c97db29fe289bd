#include "host/tooth/dark_sheets.h"

#include "host/tooth/crack_anatomy.h"
#include "host/tooth/valley_graph.h"

namespace gpuseg::tooth {
namespace {

/// These limits make a sheet a crack. Sizes are in the searched voxels.
constexpr struct {
  /// Hysteresis joins the points whose depth exceeds `faint` times the noise, if enough exceed `deep` times
  /// it.
  float faint = 2.0F, deep = 4;
  /// Dentine's own texture counts as noise of at least this share of its contrast with air. So the narrowest
  /// crack that is found is about a quarter of a voxel wide.
  float least_noise = 0.012F;
  /// A point is in a sheet's core if it is deep, and `broad` points lie within `hops` links. A whole sheet
  /// has 49 there. A flat canal, or a groove in the surface, is a narrow ribbon with fewer.
  int hops = 3, broad = 38;
  int middle = 32;    // A point with fewer lies at a sheet's edge, or on a narrow trail.
  int min_core = 40;  // A piece of a crack has this many points in its core, and a whole crack twice as many.
  /// A crack's faces are parallel, whereas the gap between two roots opens by more than this many radians.
  float max_opening = 0.08F;
  /// A crack is followed for this many links into a stretch where it runs along a ring.
  int along_ring = 4;
} kCracks;

Points points_at(const Points& points, const std::vector<int>& indices) {
  Points chosen;
  chosen.reserve(indices.size());
  for (const int index : indices) chosen.push_back(points[index]);
  return chosen;
}

/// Returns a point's facet, whose normal is the mean over `patch`.
Facet facet_of(const Points& points, int point, const std::vector<int>& patch, const ValleyFinder& finder) {
  Float3 sum;
  for (const int other : patch) {
    const Float3 normal = points[other].normal;
    sum = sum + normal * (dot(normal, points[point].normal) < 0 ? -1.0F : 1.0F);
  }
  return {finder.place_of(points[point]), sum * (1 / length(sum))};
}

/// Returns the steepest slope of the shade over a patch, by least squares.
float shade_slope(const Points& points, const std::vector<int>& patch, Float3 sides) {
  const ValleyPoint& middle = points[patch[0]];
  Float3 sum;
  Float3 products;
  float shades = 0;
  float squares = 0;
  for (const int other : patch) {
    const Float3 step = to_float(points[other].voxel - middle.voxel) * sides;
    const float shade = points[other].shade - middle.shade;
    sum = sum + step;
    products = products + step * shade;
    shades += shade;
    squares += dot(step, step);
  }
  const float share = 1 / static_cast<float>(patch.size());
  // The patch is about round, so each of its two directions has half of its variance.
  return 2 * length(products - sum * (shades * share)) / (squares - dot(sum, sum) * share);
}

/// Samples the parts of a sheet that are broad. The facets grow with the sheet's width and not its area,
/// so that one large crack does not outvote the rings.
void add_facets(const Points& points, const std::vector<int>& sheet, ValleyGraph& graph,
                const ValleyFinder& finder, DarkSheets& found) {
  const auto stride = static_cast<std::size_t>(sqrtf(static_cast<float>(sheet.size())) / 8) + 1;
  for (std::size_t i = stride / 2; i < sheet.size(); i += stride) {
    const std::vector<int> patch = graph.around({sheet[i]}, kCracks.hops);
    if (std::ssize(patch) >= kCracks.broad) found.facets.push_back(facet_of(points, sheet[i], patch, finder));
  }
}

/// Streams the slabs. Between them it holds only the sheets that are deep, or that may go on in the next
/// slab.
DarkSheets stream_sheets(const ValleyFinder& finder, const SheetLimits& limits, i64 slab_voxels) {
  constexpr int kMinSlices = 32;  // Thinner slabs would spend most of their time on their halos.
  const Box& box = finder.box();
  const auto thickness = static_cast<int>(max<i64>(slab_voxels / slice_area(box.size()), kMinSlices));
  DarkSheets found{limits};
  Points open;
  for (int z = box.low.z; z < box.high.z; z += thickness) {
    const int end = min(z + thickness, box.high.z);
    Points points = std::exchange(open, {});
    std::ranges::copy_if(finder.points(z, end, limits.faint), std::back_inserter(points),
                         [&](const ValleyPoint& point) { return point.shade > limits.darkest; });
    ValleyGraph graph(points, finder.sides());
    std::vector<std::vector<int>> sheets = graph.sheets(std::vector(points.size(), true));
    // In this order, the sheets come in the same sequence wherever the slabs are cut.
    std::ranges::sort(sheets, {}, [](const std::vector<int>& sheet) { return sheet.back(); });
    std::vector<int> going_on;
    for (const std::vector<int>& sheet : sheets) {
      if (end < box.high.z && points[sheet.back()].voxel.z == end - 1) {
        going_on.insert(going_on.end(), sheet.begin(), sheet.end());
        continue;
      }
      const i64 deep =
          std::ranges::count_if(sheet, [&](int point) { return points[point].depth > limits.deep; });
      if (deep < kCracks.min_core) continue;
      add_facets(points, sheet, graph, finder, found);
      found.deep.push_back(points_at(points, sheet));
    }
    std::ranges::sort(going_on);
    open = points_at(points, going_on);
  }
  return found;
}

struct CrackPiece {
  Points points;
  i64 core;
};

/// Returns the pieces of cracks in a sheet, which may also hold rings that they touch.
std::vector<CrackPiece> cracks_in(const Points& sheet, const ValleyFinder& finder, const SheetLimits& limits,
                                  const std::optional<RingAxis>& rings) {
  const Float3 sides = finder.sides();
  ValleyGraph graph(sheet, sides);
  std::vector<bool> off_rings(sheet.size(), true);
  for (int point = 0; rings && point < std::ssize(sheet); ++point)
    off_rings[point] = !rings->is_faced_by({finder.place_of(sheet[point]), sheet[point].normal});
  const auto is_in_core = [&](int point) {
    if (sheet[point].depth <= limits.deep || is_in_shadow(sheet[point], finder)) return false;
    const std::vector<int> patch = graph.around({point}, kCracks.hops);
    return std::ranges::count_if(patch, [&](int other) { return off_rings[other]; }) >= kCracks.broad &&
           shade_slope(sheet, patch, sides) < kCracks.max_opening * limits.shade_per_voxel;
  };
  std::vector<bool> in_core(sheet.size());
  const auto core_of = [&](const std::vector<int>& piece) {
    return std::ranges::count_if(piece, [&](int point) { return in_core[point]; });
  };
  std::vector<int> proven;
  for (const std::vector<int>& piece : graph.sheets(off_rings)) {
    if (std::ssize(piece) < kCracks.min_core) continue;
    for (const int point : piece) in_core[point] = is_in_core(point);
    if (core_of(piece) >= kCracks.min_core) proven.insert(proven.end(), piece.begin(), piece.end());
  }
  // A canal that leaves the crack, or a trail of noise, is too narrow to have a middle.
  std::vector<int> middle = graph.around(proven, kCracks.along_ring);
  std::erase_if(middle,
                [&](int point) { return std::ssize(graph.around({point}, kCracks.hops)) < kCracks.middle; });
  std::vector<bool> in_crack(sheet.size());
  for (const int point : graph.around(middle, kCracks.hops - 1)) in_crack[point] = true;
  std::vector<CrackPiece> cracks;
  for (const std::vector<int>& piece : graph.sheets(in_crack)) {
    if (core_of(piece) < kCracks.min_core) continue;
    Points crack = points_at(sheet, piece);
    if (Rim(crack, finder).is_that_of_a_crack()) cracks.push_back({std::move(crack), core_of(piece)});
  }
  return cracks;
}

}  // namespace

DarkSheets find_sheets(const ValleyFinder& finder, const CrackSearch& search, i64 slab_voxels) {
  if (finder.box().empty()) return {};
  const auto [dentine, contrast, max_width] = search;
  const float noise = max(finder.noise(), kCracks.least_noise * contrast);
  // The shade is the mean of three samples, which stand for a flank's length each.
  const float shade_per_voxel = contrast / (3 * ValleyScale::kFlank);
  const SheetLimits limits{kCracks.faint * noise, kCracks.deep * noise,
                           dentine - shade_per_voxel * max_width / finder.unit(), shade_per_voxel};
  return stream_sheets(finder, limits, slab_voxels);
}

std::vector<Points> cracks_among(const DarkSheets& sheets, const ValleyFinder& finder,
                                 const std::optional<RingAxis>& rings) {
  std::vector<std::vector<CrackPiece>> by_sheet;
  by_sheet.reserve(sheets.deep.size());
  for (const Points& sheet : sheets.deep) by_sheet.push_back(cracks_in(sheet, finder, sheets.limits, rings));
  const std::vector<CrackPiece> pieces = joined(by_sheet);
  std::vector<Points> cracks;
  for (const CrackPiece& piece : pieces) {
    const auto goes_on = [&](const CrackPiece& other) {
      return &other != &piece && continues(piece.points, other.points, finder.sides());
    };
    if (piece.core / 2 >= kCracks.min_core || std::ranges::any_of(pieces, goes_on))
      cracks.push_back(piece.points);
  }
  return cracks;
}

bool continues(const Points& one, const Points& other, Float3 sides) {
  constexpr int kMaxGap = 2 * ValleyScale::kReach;
  constexpr float kMinCosine = 0.9F;
  constexpr float kMaxOffset = 1.5F;
  auto first = other.begin();
  for (const ValleyPoint& a : one) {
    while (first != other.end() && first->voxel.z < a.voxel.z - kMaxGap) ++first;
    for (auto b = first; b != other.end() && b->voxel.z <= a.voxel.z + kMaxGap; ++b) {
      const Float3 step = to_float(b->voxel - a.voxel) * sides;
      if (dot(step, step) <= square(kMaxGap) && fabsf(dot(a.normal, b->normal)) > kMinCosine &&
          max(fabsf(dot(step, a.normal)), fabsf(dot(step, b->normal))) < kMaxOffset)
        return true;
    }
  }
  return false;
}

}  // namespace gpuseg::tooth
