#include "host/mesh/remesher.h"

#include <numeric>

#include "host/mesh/crossings.h"
#include "host/mesh/element_mesh.h"

namespace gpuseg::mesh {
namespace {

constexpr struct {
  float growth = 1.45F;  // Each pass allows edges this many times as long as the pass before.
  int final_passes = 8;
  float shortest = 0.8F;  // An edge collapses if it is shorter than this share of its target length.
  // After a collapse or a move, the worst triangle that it changed must have this quality, or be about as
  // good as the worst was before. An equilateral triangle has quality 1.
  float collapsed_quality = 0.4F, moved_quality = 0.7F;
  /// No step may take the cosine between a triangle's normal and the fine surface's below this, or lower it
  /// further.
  float min_alignment = 0.6F;
  /// No step may fold two neighbouring triangles so sharply that their angle's cosine exceeds this, or fold
  /// them further.
  float max_fold = 0.88F;
  float max_bulge = 0.2F;   // A curved edge bulges by at most this share of its length.
  double damping = 0.7;     // Each pass corrects this share of a volume's error.
  float max_offset = 0.3F;  // Correcting a volume moves its surface by at most this many voxels.
} kRemeshing;

/// A Shape holds the worst values among some triangles. An equilateral triangle has quality 1, and an edge of
/// its target size has length 1.
struct Shape {
  float quality = 1, alignment = 1, length = 0;
};

class Remesher {
 public:
  explicit Remesher(const FineSurface& fine)
      : fine_(fine), at_(fine.vertices), fans_(fine.fans), anchors_(at_.size()) {
    std::iota(anchors_.begin(), anchors_.end(), 0);
  }

  void pass(float cap, bool relaxes) {
    cap_ = cap;
    compact();
    double area = 0;
    for (const Triangle& t : fans_.triangles) area += length(area_vector(at_, t));
    grid_.emplace(at_, fans_.triangles,
                  static_cast<float>(2.5 * std::sqrt(area / static_cast<double>(fans_.triangles.size()))));
    const int count = static_cast<int>(at_.size());
    for (int v = 0; v < count; ++v) collapse(v);
    for (int v = 0; v < count; ++v) flip_around(v);
    for (int v = 0; v < count && relaxes; ++v) relax(v);
  }

  /// Sets an offset for each label, by which later passes move its surface towards the wanted volume. The
  /// enclosed volume is taken as the mean of what the flat facets and the curved faces hold.
  void correct_offsets(const std::vector<double>& volumes) {
    compact();
    std::array<double, kParts> enclosed{};
    std::array<double, kParts> areas{};
    for (const Triangle& t : fans_.triangles) {
      const Float3 area = area_vector(at_, t) * 0.5F;
      Float3 bulges;
      for (int i = 0; i < 3; ++i) bulges = bulges + bulge(t.corners[i], t.corners[(i + 1) % 3]);
      const double volume = dot(at_[t.corners[0]] - at_[0] + bulges * 0.5F, area) / 3.0;
      enclosed[t.inner] += volume;
      enclosed[t.outer] -= volume;
      for (const u8 label : {t.inner, t.outer}) areas[label] += length(area);
    }
    for (int label = 1; label < kParts; ++label) {
      if (areas[label] == 0 || volumes[label] == 0) continue;
      const auto step =
          static_cast<float>(kRemeshing.damping * (volumes[label] - enclosed[label]) / areas[label]);
      offsets_[label] = clamp(offsets_[label] + step, -kRemeshing.max_offset * fine_.voxel_mm,
                              kRemeshing.max_offset * fine_.voxel_mm);
    }
  }

  CoarseSurface take() {
    compact();
    CoarseSurface surface{at_, fans_.triangles, {}};
    for (const Triangle& t : fans_.triangles) {
      for (int i = 0; i < 3; ++i)
        surface.bulges[edge_key(t.corners[i], t.corners[(i + 1) % 3])] =
            bulge(t.corners[i], t.corners[(i + 1) % 3]);
    }
    return surface;
  }

 private:
  [[nodiscard]] Kind kind(int v) const { return fine_.kinds[anchors_[v]]; }
  [[nodiscard]] float size(int a, int b) const {
    return min(cap_, (fine_.sizes[anchors_[a]] + fine_.sizes[anchors_[b]]) / 2);
  }
  [[nodiscard]] float relative_length(int a, int b) const { return length(at_[a] - at_[b]) / size(a, b); }

  /// Drops the triangles and vertices that have collapsed, and renumbers the rest.
  void compact() {
    std::erase_if(fans_.triangles, [](const Triangle& t) { return t.corners[0] < 0; });
    std::vector<int> numbers(at_.size());
    int count = 0;
    for (std::size_t v = 0; v < at_.size(); ++v) {
      if (fans_.around[v].empty()) continue;
      at_[count] = at_[v];
      anchors_[count] = anchors_[v];
      numbers[v] = count++;
    }
    at_.resize(count);
    anchors_.resize(count);
    for (Triangle& t : fans_.triangles) {
      for (int& corner : t.corners) corner = numbers[corner];
    }
    fans_ = TriangleFans(std::move(fans_.triangles), count);
  }

  [[nodiscard]] Float3 on_surface(int anchor, Float3 place) const {
    const Triangle& sheet = fine_.fans.triangles[fine_.fans.around[anchor][0]];
    return fine_.projected(anchor, place) +
           fine_.normals[anchor] * (offsets_[sheet.inner] - offsets_[sheet.outer]);
  }

  /// Returns the vector from an edge's middle to the fine surface. An edge between seams stays straight.
  [[nodiscard]] Float3 bulge(int a, int b) const {
    if (kind(b) < kind(a) || (kind(b) == kind(a) && b < a)) std::swap(a, b);
    if (kind(a) != Kind::kSheet) return {};
    const Float3 middle = (at_[a] + at_[b]) * 0.5F;
    const Float3 offset = on_surface(fine_.walk(anchors_[a], middle), middle) - middle;
    return offset * min(1.0F, kRemeshing.max_bulge * length(at_[a] - at_[b]) / max(length(offset), 1e-20F));
  }

  [[nodiscard]] Shape shape_of(const std::vector<Triangle>& triangles) const {
    Shape worst;
    for (const Triangle& t : triangles) {
      const Float3 area = area_vector(at_, t);
      const float twice_area = max(length(area), 1e-30F);
      float squares = 0;
      for (int i = 0; i < 3; ++i) {
        const int a = t.corners[i];
        const int b = t.corners[(i + 1) % 3];
        squares += dot(at_[a] - at_[b], at_[a] - at_[b]);
        worst.length = max(worst.length, relative_length(a, b));
        if (kind(a) == Kind::kSheet)
          worst.alignment = min(worst.alignment, dot(area, fine_.normals[anchors_[a]]) / twice_area);
      }
      worst.quality = min(worst.quality, 2 * std::numbers::sqrt3_v<float> * twice_area / squares);
    }
    return worst;
  }

  /// Remembers the triangles that a step is about to replace, and returns their worst shape.
  Shape begin(const std::vector<int>& ids) {
    ids_ = ids;
    old_.clear();
    for (const int id : ids) old_.push_back(fans_.triangles[id]);
    return shape_of(old_);
  }

  /// Returns whether new triangles may replace the remembered ones. `toggle` must switch any moved vertices
  /// between their new places, where they are on entry, and their old ones.
  template <class Toggle>
  bool is_allowed(const std::vector<Triangle>& triangles, const Shape& before, float min_quality,
                  const Toggle& toggle) {
    const Shape after = shape_of(triangles);
    if (after.quality < min_quality || after.alignment < min(before.alignment, kRemeshing.min_alignment) ||
        after.length > max(before.length, kLongestEdge))
      return false;
    const float contact = grid_->worst_contact(triangles, ids_);
    if (contact <= kRemeshing.max_fold || contact == kCrossing) return contact != kCrossing;
    toggle();
    const float earlier = grid_->worst_contact(old_, ids_);
    toggle();
    return earlier != kCrossing && contact <= earlier;
  }

  void replace(int id, const Triangle& triangle) {
    for (const int corner : fans_.triangles[id].corners) {
      if (!has_corner(triangle, corner)) std::erase(fans_.around[corner], id);
    }
    for (const int corner : triangle.corners) {
      if (corner >= 0 && !has_corner(fans_.triangles[id], corner)) fans_.around[corner].push_back(id);
    }
    fans_.triangles[id] = triangle;
    if (triangle.corners[0] >= 0) grid_->add(id);
  }

  /// Returns whether an edge can collapse without changing the topology (the link condition of Dey et al.,
  /// 1999).
  bool keeps_topology(int from, const Spoke& edge) {
    if (kind(from) == Kind::kSeam && !edge.is_seam()) return false;
    fans_.find_spokes(edge.vertex, other_spokes_);
    int shared = 0;
    for (const Spoke& spoke : spokes_) {
      const auto found = std::ranges::find(other_spokes_, spoke.vertex, &Spoke::vertex);
      if (found == other_spokes_.end()) continue;
      if (spoke.is_seam() && found->is_seam()) return false;
      ++shared;
    }
    return shared == edge.triangles;
  }

  bool try_collapse(int from, int to, const Shape& before) {
    const auto moved = [&](Triangle t) {
      if (has_corner(t, to)) return Triangle{{-1, -1, -1}, 0, 0};
      std::ranges::replace(t.corners, from, to);
      return t;
    };
    new_.clear();
    for (const Triangle& t : old_) {
      if (has_corner(t, to)) continue;
      if (dot(area_vector(at_, t), area_vector(at_, new_.emplace_back(moved(t)))) <= 0) return false;
    }
    if (new_.empty() || !is_allowed(new_, before, min(before.quality, kRemeshing.collapsed_quality), [] {}))
      return false;
    for (std::size_t i = 0; i < ids_.size(); ++i) replace(ids_[i], moved(old_[i]));
    return true;
  }

  void collapse(int v) {
    if (kind(v) == Kind::kCorner) return;
    fans_.find_spokes(v, spokes_);
    std::ranges::sort(spokes_, {}, [&](const Spoke& spoke) {
      return std::pair(dot(at_[spoke.vertex] - at_[v], at_[spoke.vertex] - at_[v]), spoke.vertex);
    });
    std::optional<Shape> before;
    for (const Spoke& spoke : spokes_) {
      if (relative_length(v, spoke.vertex) > kRemeshing.shortest || !keeps_topology(v, spoke)) continue;
      if (!before) before = begin(fans_.around[v]);
      if (try_collapse(v, spoke.vertex, *before)) return;
    }
  }

  void flip_around(int a) {
    constexpr float kMinGain = 1.02F;
    fans_.find_spokes(a, spokes_);
    for (const auto [b, count] : spokes_) {
      if (b < a || count != 2) continue;
      // The edge from a to b lies between the triangles a b c and b a d.
      std::array<int, 2> pair{};
      std::array<int, 2> tips{};
      for (const int id : fans_.around[a]) {
        const auto& corners = fans_.triangles[id].corners;
        const auto first = std::ranges::find(corners, a) - corners.begin();
        for (const int side : {0, 1}) {
          if (corners[(first + 1 + side) % 3] != b) continue;
          pair[side] = id;
          tips[side] = corners[(first + 2 - side) % 3];
        }
      }
      const auto [c, d] = tips;
      if (dot(at_[c] - at_[d], at_[c] - at_[d]) > 1.5F * dot(at_[a] - at_[b], at_[a] - at_[b]) ||
          std::ranges::any_of(fans_.around[c],
                              [&, tip = d](int id) { return has_corner(fans_.triangles[id], tip); }))
        continue;
      const Shape before = begin({pair[0], pair[1]});
      new_ = old_;
      new_[0].corners = {a, d, c};
      new_[1].corners = {b, c, d};
      if (dot(area_vector(at_, new_[0]), area_vector(at_, new_[1])) <= 0 ||
          !is_allowed(new_, before, kMinGain * before.quality, [] {}))
        continue;
      for (const int side : {0, 1}) replace(pair[side], new_[side]);
    }
  }

  /// Moves a vertex towards the middle of its neighbours in its own sheet or seam, or else just onto the
  /// surface.
  void relax(int v) {
    if (kind(v) == Kind::kCorner || fans_.around[v].empty()) return;
    fans_.find_spokes(v, spokes_);
    Float3 sum;
    float weights = 0;
    for (const Spoke& spoke : spokes_) {
      if (kind(v) == Kind::kSeam && !spoke.is_seam()) continue;
      const float weight = relative_length(v, spoke.vertex) / size(v, spoke.vertex);
      sum = sum + (at_[spoke.vertex] - at_[v]) * weight;
      weights += weight;
    }
    const Shape before = begin(fans_.around[v]);
    for (const float share : {0.7F, 0.25F, 0.0F}) {
      const Float3 target = at_[v] + sum * (share / weights);
      int anchor = fine_.walk(anchors_[v], target);
      Float3 place = on_surface(anchor, target);
      const auto toggle = [&] {
        std::swap(at_[v], place);
        std::swap(anchors_[v], anchor);
      };
      toggle();
      if (is_allowed(old_, before, min(0.97F * before.quality, kRemeshing.moved_quality), toggle)) {
        for (const int id : ids_) grid_->add(id);
        return;
      }
      toggle();
    }
  }

  const FineSurface& fine_;
  std::vector<Float3> at_;
  TriangleFans fans_;
  std::vector<int> anchors_;  // A vertex's anchor is the nearest vertex of the fine surface.
  std::array<float, kParts> offsets_{};
  float cap_ = 0;
  std::optional<TriangleGrid> grid_;
  std::vector<int> ids_;
  std::vector<Triangle> old_, new_;
  std::vector<Spoke> spokes_, other_spokes_;
};

}  // namespace

CoarseSurface remesh(const FineSurface& fine, const std::vector<double>& volumes,
                     const std::stop_token& stop) {
  Remesher remesher(fine);
  const float largest = std::ranges::max(fine.sizes);
  float cap = fine.voxel_mm * kRemeshing.growth;
  for (int pass = 0, left = kRemeshing.final_passes; left > 0; ++pass) {
    throw_if_stopped(stop);
    cap *= kRemeshing.growth;
    if (cap > largest && left-- < kRemeshing.final_passes - 1) remesher.correct_offsets(volumes);
    remesher.pass(cap, pass > 0);
  }
  return remesher.take();
}

}  // namespace gpuseg::mesh
