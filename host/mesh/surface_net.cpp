#include "host/mesh/surface_net.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace gpuseg::mesh {
namespace {

/// A vertex stays among the centres of its eight cells, so the two sides of a thin layer cannot cross.
constexpr float kLeeway = 0.47F;

class SurfaceNetBuilder {
 public:
  explicit SurfaceNetBuilder(const Cells& cells) : cells_(cells), numbers_(cells.labels.size(), -1) {}

  /// Vertex p is the lowest corner of cell p.
  void add_faces() {
    for (int cell = dot(cells_.strides(), all_axes(1)); cell < std::ssize(cells_.labels); ++cell) {
      for (int axis = 0; axis < 3; ++axis) {
        const u8 before = cells_.labels[cell - stride(axis)];
        if (before == cells_.labels[cell]) continue;
        const int u = stride(axis + 1);
        const int v = stride(axis + 2);
        const std::array quad{vertex_at(cell), vertex_at(cell + u), vertex_at(cell + u + v),
                              vertex_at(cell + v)};
        net_.triangles.push_back({{quad[0], quad[1], quad[2]}, before, cells_.labels[cell]});
        net_.triangles.push_back({{quad[0], quad[2], quad[3]}, before, cells_.labels[cell]});
      }
    }
  }

  /// Taubin's filter: each step that shrinks is followed by one that swells, so steps go and thin canals
  /// stay.
  void smooth(Executor& threads) {
    constexpr int kSteps = 160;
    const std::vector<std::array<int, 7>> links = link_vertices();
    std::vector<Float3> next(net_.vertices.size());
    for (int step = 0; step < kSteps; ++step) {
      const float gain = step % 2 == 0 ? 0.63F : -0.64F;
      threads.parallel_for(std::ssize(next), [&](i64 begin, i64 end) {
        for (i64 i = begin; i < end; ++i) {
          Float3 pull;
          for (int n = 1; n <= links[i][0]; ++n) pull = pull + net_.vertices[links[i][n]] - net_.vertices[i];
          next[i] = net_.vertices[i] + pull * (gain / static_cast<float>(links[i][0]));
          if (gain < 0) next[i] = held(i, next[i]);
        }
      });
      net_.vertices.swap(next);
    }
  }

  /// Newton's method for the least movement that gives every tissue its volume.
  void restore_volumes(const std::vector<double>& volumes) {
    constexpr int kMaxSteps = 40;
    constexpr double kTolerance = 1e-4;
    for (int step = 0; step < kMaxSteps; ++step) {
      Eigen::VectorXd lack = Eigen::VectorXd::Zero(kLabelValues);
      Eigen::MatrixXd coupling = Eigen::MatrixXd::Zero(kLabelValues, kLabelValues);
      for (const Triangle& t : net_.triangles) {
        const Float3 area = area_of(t);
        const double cone = dot(net_.vertices[t.corners[0]], area) / 3;
        lack[t.inner] -= cone, lack[t.outer] += cone;
        for (const u8 a : {t.inner, t.outer}) {
          for (const u8 b : {t.inner, t.outer}) coupling(a, b) += a == b ? length(area) : -length(area);
        }
      }
      std::vector<int> present;
      bool close = true;
      for (int label = 1; label < kLabelValues; ++label) {
        if (coupling(label, label) == 0) continue;
        present.push_back(label);
        lack[label] += volumes[label];
        close = close && std::abs(lack[label]) < kTolerance * volumes[label];
      }
      if (close) return;
      Eigen::VectorXd pressures = Eigen::VectorXd::Zero(kLabelValues);
      pressures(present) = Eigen::VectorXd(
          Eigen::MatrixXd(coupling(present, present)).ldlt().solve(Eigen::VectorXd(lack(present))));
      push(pressures);
    }
  }

  SurfaceNet take() { return std::move(net_); }

 private:
  [[nodiscard]] int stride(int axis) const { return cells_.strides()[axis % 3]; }

  int vertex_at(int cell) {
    if (numbers_[cell] < 0) {
      numbers_[cell] = static_cast<int>(homes_.size());
      homes_.push_back(position_of(cell, cells_.size));
      net_.vertices.push_back(to_float(homes_.back()));
    }
    return numbers_[cell];
  }

  [[nodiscard]] Float3 held(std::size_t vertex, Float3 place) const {
    const Float3 home = to_float(homes_[vertex]);
    for (int axis = 0; axis < 3; ++axis)
      place[axis] = clamp(place[axis], home[axis] - kLeeway, home[axis] + kLeeway);
    return place;
  }

  /// How many labels meet along the edge that runs from a cell's lowest corner.
  [[nodiscard]] int labels_at_edge(int cell, int axis) const {
    const u8* at = &cells_.labels[cell];
    std::array four{at[0], at[-stride(axis + 1)], at[-stride(axis + 2)],
                    at[-stride(axis + 1) - stride(axis + 2)]};
    std::sort(four.begin(), four.end());
    return static_cast<int>(std::unique(four.begin(), four.end()) - four.begin());
  }

  /// For each vertex, a count and its neighbours. One on a line where three labels meet follows that line
  /// alone, which keeps the surfaces from pulling it aside.
  [[nodiscard]] std::vector<std::array<int, 7>> link_vertices() const {
    std::vector<std::array<int, 7>> links(homes_.size());
    for (std::size_t i = 0; i < links.size(); ++i) {
      const int cell = dot(homes_[i], cells_.strides());
      for (int least = 3; links[i][0] < 2; --least) {
        links[i][0] = 0;
        for (int axis = 0; axis < 3; ++axis) {
          if (labels_at_edge(cell, axis) >= least) links[i][++links[i][0]] = numbers_[cell + stride(axis)];
          if (labels_at_edge(cell - stride(axis), axis) >= least)
            links[i][++links[i][0]] = numbers_[cell - stride(axis)];
        }
      }
    }
    return links;
  }

  [[nodiscard]] Float3 area_of(const Triangle& t) const {
    const Float3 first = net_.vertices[t.corners[0]];
    return cross(net_.vertices[t.corners[1]] - first, net_.vertices[t.corners[2]] - first) * 0.5F;
  }

  /// Moves each face outwards by the difference of the pressures on its two sides.
  void push(const Eigen::VectorXd& pressures) {
    std::vector<Float3> moves(homes_.size());
    std::vector<float> areas(homes_.size());
    for (const Triangle& t : net_.triangles) {
      const Float3 area = area_of(t);
      const auto drop = static_cast<float>(clamp(pressures[t.inner] - pressures[t.outer], -0.2, 0.2));
      for (const int corner : t.corners)
        moves[corner] = moves[corner] + area * drop, areas[corner] += length(area);
    }
    for (std::size_t i = 0; i < moves.size(); ++i)
      net_.vertices[i] = held(i, net_.vertices[i] + moves[i] * (1 / areas[i]));
  }

  const Cells& cells_;
  std::vector<int> numbers_;
  std::vector<Int3> homes_;
  SurfaceNet net_;
};

}  // namespace

SurfaceNet make_surface_net(const Cells& cells, const std::vector<double>& volumes, Executor& threads) {
  SurfaceNetBuilder maker(cells);
  maker.add_faces();
  maker.smooth(threads);
  maker.restore_volumes(volumes);
  return maker.take();
}

}  // namespace gpuseg::mesh
