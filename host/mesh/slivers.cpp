// Improves tetrahedra by local steps, after Klingner and Shewchuk (2007): edge removal, and moves of single
// vertices. A tetrahedron's quality is the smallest sine of its dihedral angles.
#include "host/mesh/element_mesh.h"
#include "host/mesh/tet_mesh.h"

namespace gpuseg::mesh {
namespace {

constexpr struct {
  /// A tetrahedron is left alone if the sines of all its dihedral angles reach this, which is the sine of
  /// 21°.
  float good = 0.36F;
  /// A vertex on a surface may move only to mend a dihedral angle whose sine is below this, the sine of 12°.
  float bad = 0.21F;
  float max_shift = 0.15F;   // A vertex on a surface moves by at most this share of its shortest edge.
  std::size_t max_ring = 7;  // An edge is removed only if at most this many tetrahedra surround it.
  int rounds = 5;
} kSlivers;

using Corners = std::array<int, 4>;

class Improver {
 public:
  Improver(TetMesh& mesh, const CoarseSurface& surface, float max_edge)
      : at_(mesh.vertices), tets_(mesh.tets), surface_(surface), max_edge_(max_edge), around_(at_.size()) {
    for (int id = 0; id < std::ssize(tets_); ++id) {
      for (const int corner : tets_[id].corners) around_[corner].push_back(id);
    }
  }

  /// Halves the inner edges that are too long, longest first, until none is left.
  void split_long_edges() {
    for (std::vector<std::tuple<float, int, int>> edges;; edges.clear()) {
      for (const Tet& tet : tets_) {
        for (const auto& [i, j] : kTetEdges) {
          const auto [a, b] = std::minmax(tet.corners[i], tet.corners[j]);
          if (tet.label != 0 && length(at_[a] - at_[b]) > max_edge_ && !is_on_surface(a, b))
            edges.emplace_back(-length(at_[a] - at_[b]), a, b);
        }
      }
      if (edges.empty()) return;
      std::ranges::sort(edges);
      for (const auto& [negative_length, a, b] : edges) split(a, b);
    }
  }

  void remove_slivers() {
    for (int id = 0; id < std::ssize(tets_); ++id) {
      const auto is_poor = [&] { return tets_[id].label != 0 && quality(tets_[id].corners) < kSlivers.good; };
      if (!is_poor()) continue;
      const Corners corners = tets_[id].corners;
      for (const auto& [i, j] : kTetEdges) {
        if (tets_[id].label != 0) remove_edge(corners[i], corners[j]);
      }
      for (const int corner : corners) {
        if (is_poor() && (corner >= std::ssize(surface_.vertices) || quality(corners) < kSlivers.bad))
          move(corner);
      }
    }
  }

 private:
  [[nodiscard]] bool is_on_surface(int a, int b) const { return surface_.bulges.contains(edge_key(a, b)); }

  /// Returns a tetrahedron's quality, which is negative if it is inside out or has an edge that is too long.
  [[nodiscard]] float quality(const Corners& corners) const {
    const Float3 p[] = {at_[corners[0]], at_[corners[1]], at_[corners[2]], at_[corners[3]]};
    float areas[4];  // Each entry is twice the area of the face opposite to a corner.
    for (int i = 0; i < 4; ++i)
      areas[i] = length(cross(p[(i + 2) % 4] - p[(i + 1) % 4], p[(i + 3) % 4] - p[(i + 1) % 4]));
    const float volume = six_volumes(p[0], p[1], p[2], p[3]);
    const float product = areas[0] * areas[1] * areas[2] * areas[3];
    float least = 1;
    for (const auto& [i, j] : kTetEdges) {
      const float edge = length(p[i] - p[j]);
      least = min(least, edge > max_edge_ && !is_on_surface(corners[i], corners[j])
                             ? -1
                             : volume * edge * areas[i] * areas[j] / max(product, 1e-37F));
    }
    return least;
  }

  [[nodiscard]] float worst_of(const std::vector<int>& ids, float enough = -1) const {
    float worst = 1;
    for (auto id = ids.begin(); id != ids.end() && worst > enough; ++id)
      worst = min(worst, quality(tets_[*id].corners));
    return worst;
  }

  [[nodiscard]] std::vector<int> around_edge(int a, int b) const {
    std::vector<int> ids;
    std::ranges::copy_if(around_[a], std::back_inserter(ids),
                         [&](int id) { return std::ranges::count(tets_[id].corners, b) > 0; });
    return ids;
  }

  void add(const Tet& tet) {
    for (const int corner : tet.corners) around_[corner].push_back(static_cast<int>(tets_.size()));
    tets_.push_back(tet);
  }
  void remove(int id) {
    for (const int corner : tets_[id].corners) std::erase(around_[corner], id);
    tets_[id].label = 0;
  }

  void split(int a, int b) {
    const std::vector<int> ids = around_edge(a, b);
    if (ids.empty()) return;
    const int middle = static_cast<int>(at_.size());
    at_.push_back((at_[a] + at_[b]) * 0.5F);
    around_.emplace_back();
    for (const int id : ids) {
      for (const int end : {a, b}) {
        Tet half = tets_[id];
        std::ranges::replace(half.corners, end, middle);
        add(half);
      }
      remove(id);
    }
  }

  /// Returns the ring of vertices around the inner edge from a to b, or nothing if it is open. With a and b,
  /// any two neighbours in the ring make a tetrahedron of positive volume.
  [[nodiscard]] std::vector<int> ring_of(int a, int b, const std::vector<int>& ids) const {
    std::vector<std::pair<int, int>> steps;
    for (const int id : ids) {
      Corners corners = tets_[id].corners;
      bool is_odd = false;
      for (const auto& [place, end] : {std::pair{0, a}, {1, b}}) {
        for (int later = place + 1; later < 4; ++later) {
          if (corners[later] != end) continue;
          std::swap(corners[later], corners[place]);
          is_odd = !is_odd;
        }
      }
      steps.emplace_back(corners[is_odd ? 3 : 2], corners[is_odd ? 2 : 3]);
    }
    std::vector<int> ring;
    for (int next = steps[0].first; ring.size() < steps.size();) {
      const auto step = std::ranges::find(steps, ring.emplace_back(next), &std::pair<int, int>::first);
      if (step == steps.end()) return {};
      next = step->second;
    }
    return ring;
  }

  /// Replaces the tetrahedra around an edge by those over the best fan of its ring, if they are better.
  void remove_edge(int a, int b) {
    const std::vector<int> ids = around_edge(a, b);
    if (is_on_surface(a, b) || ids.size() < 3 || ids.size() > kSlivers.max_ring) return;
    const std::vector<int> ring = ring_of(a, b, ids);
    float best = worst_of(ids) + 1e-3F;
    std::vector<Corners> chosen;
    for (std::size_t first = 0; first < ring.size(); ++first) {
      std::vector<Corners> fan;
      float worst = 1;
      for (std::size_t i = 1; i + 1 < ring.size() && worst > best; ++i) {
        const int u = ring[(first + i) % ring.size()];
        const int v = ring[(first + i + 1) % ring.size()];
        for (const Corners& corners : {Corners{ring[first], u, v, b}, Corners{ring[first], v, u, a}})
          worst = min(worst, quality(fan.emplace_back(corners)));
      }
      if (worst > best) std::tie(best, chosen) = std::pair(worst, fan);
    }
    if (chosen.empty()) return;
    for (const Corners& corners : chosen) add({corners, tets_[ids[0]].label});
    for (const int id : ids) remove(id);
  }

  /// Moves a vertex by a pattern search, to where the worst tetrahedron around it is best.
  void move(int v) {
    constexpr int kSteps = 12;
    float shortest = INFINITY;
    for (const int id : around_[v]) {
      for (const int other : tets_[id].corners)
        shortest = other == v ? shortest : min(shortest, length(at_[other] - at_[v]));
    }
    const bool is_held = v < std::ssize(surface_.vertices);
    float best = worst_of(around_[v]);
    float step = shortest / 8;
    for (int i = 0; i < kSteps && best < (is_held ? kSlivers.bad : kSlivers.good); ++i) {
      const Float3 from = at_[v];
      Float3 chosen = from;
      for (int direction = 0; direction < kWindowVoxels; direction += 2) {
        at_[v] = from + unit_vector(to_float(window_step(direction))) * step;
        if (is_held && length(at_[v] - surface_.vertices[v]) > kSlivers.max_shift * shortest) continue;
        const float worst = worst_of(around_[v], best);
        if (worst > best) std::tie(best, chosen) = std::pair(worst, at_[v]);
      }
      at_[v] = chosen;
      step *= chosen == from ? 0.4F : 1;
    }
  }

  std::vector<Float3>& at_;
  std::vector<Tet>& tets_;  // A tetrahedron with the label 0 counts as deleted.
  const CoarseSurface& surface_;
  float max_edge_;
  std::vector<std::vector<int>> around_;
};

}  // namespace

void improve(TetMesh& mesh, const CoarseSurface& surface, float max_edge) {
  Improver improver(mesh, surface, max_edge);
  improver.split_long_edges();
  for (int round = 0; round < kSlivers.rounds; ++round) improver.remove_slivers();
  std::erase_if(mesh.tets, [](const Tet& tet) { return tet.label == 0; });
}

}  // namespace gpuseg::mesh
