#include "host/mesh/surface_net.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace gpuseg::mesh {
namespace {

constexpr struct {
  int steps = 160;       // shrinking and inflating in turn; enough to remove the voxel staircase
  float lambda = 0.63F;  // Taubin's gain for a shrinking step
  float mu = -0.64F;     // and for an inflating one; just over lambda in size, so that little volume is lost
  float max_offset = 0.47F;  // cells from the grid point; under ½, so a thin layer's sides cannot cross
} kSmoothing;

constexpr struct {
  int max_steps = 40;       // constrained vertices may make a volume unreachable
  double tolerance = 1e-4;  // relative error of each volume at which to stop
  double max_shift = 0.2;   // cells a step, since the linearisation holds only for small moves
} kVolumeCorrection;

class SurfaceNetBuilder {
 public:
  explicit SurfaceNetBuilder(const Cells& cells) : cells_(cells), vertex_of_cell_(cells.labels.size(), -1) {}

  /// Adds two triangles for each face between cells of different labels. Grid point p is the lowest corner of
  /// cell p.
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

  /// Taubin's λ|μ smoothing, which removes the staircase without collapsing thin canals.
  void smooth(Executor& threads) {
    const std::vector<std::array<int, 7>> neighbours = find_neighbours();
    std::vector<Float3> next(net_.vertices.size());
    for (int step = 0; step < kSmoothing.steps; ++step) {
      const float gain = step % 2 == 0 ? kSmoothing.lambda : kSmoothing.mu;
      threads.parallel_for(std::ssize(next), [&](i64 begin, i64 end) {
        for (i64 i = begin; i < end; ++i) {
          Float3 laplacian;
          for (int n = 1; n <= neighbours[i][0]; ++n)
            laplacian = laplacian + net_.vertices[neighbours[i][n]] - net_.vertices[i];
          next[i] = net_.vertices[i] + laplacian * (gain / static_cast<float>(neighbours[i][0]));
          if (gain < 0) next[i] = constrained(i, next[i]);
        }
      });
      net_.vertices.swap(next);
    }
  }

  /// Newton's method for the smallest displacement that gives every tissue its volume. The unknowns are
  /// Lagrange multipliers, a "pressure" for each label.
  void restore_volumes(const std::vector<double>& volumes) {
    for (int step = 0; step < kVolumeCorrection.max_steps; ++step) {
      Eigen::VectorXd deficit = Eigen::VectorXd::Zero(kLabelValues);
      Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(kLabelValues, kLabelValues);
      for (const Triangle& t : net_.triangles) {
        const Float3 area = vector_area(t);
        const double cone =
            dot(net_.vertices[t.corners[0]], area) / 3;  // signed volume, with its apex at the origin
        deficit[t.inner] -= cone, deficit[t.outer] += cone;
        for (const u8 a : {t.inner, t.outer}) {
          for (const u8 b : {t.inner, t.outer}) jacobian(a, b) += a == b ? length(area) : -length(area);
        }
      }
      std::vector<int> present;
      bool converged = true;
      for (int label = 1; label < kLabelValues; ++label) {
        if (jacobian(label, label) == 0) continue;
        present.push_back(label);
        deficit[label] += volumes[label];
        converged = converged && std::abs(deficit[label]) < kVolumeCorrection.tolerance * volumes[label];
      }
      if (converged) return;
      Eigen::VectorXd pressures = Eigen::VectorXd::Zero(kLabelValues);
      pressures(present) = Eigen::VectorXd(
          Eigen::MatrixXd(jacobian(present, present)).ldlt().solve(Eigen::VectorXd(deficit(present))));
      displace(pressures);
    }
  }

  SurfaceNet take() { return std::move(net_); }

 private:
  [[nodiscard]] int stride(int axis) const { return cells_.strides()[axis % 3]; }

  int vertex_at(int cell) {
    if (vertex_of_cell_[cell] < 0) {
      vertex_of_cell_[cell] = static_cast<int>(grid_points_.size());
      grid_points_.push_back(position_of(cell, cells_.size));
      net_.vertices.push_back(to_float(grid_points_.back()));
    }
    return vertex_of_cell_[cell];
  }

  [[nodiscard]] Float3 constrained(std::size_t vertex, Float3 position) const {
    const Float3 grid_point = to_float(grid_points_[vertex]);
    for (int axis = 0; axis < 3; ++axis)
      position[axis] = clamp(position[axis], grid_point[axis] - kSmoothing.max_offset,
                             grid_point[axis] + kSmoothing.max_offset);
    return position;
  }

  /// How many labels meet along the edge that runs from a cell's lowest corner.
  [[nodiscard]] int labels_at_edge(int cell, int axis) const {
    const u8* at = &cells_.labels[cell];
    std::array four{at[0], at[-stride(axis + 1)], at[-stride(axis + 2)],
                    at[-stride(axis + 1) - stride(axis + 2)]};
    std::sort(four.begin(), four.end());
    return static_cast<int>(std::unique(four.begin(), four.end()) - four.begin());
  }

  /// For each vertex, the number of its neighbours and then their indices. A vertex on a curve where three
  /// labels meet has only its neighbours along that curve, so that the surfaces do not pull the curve aside.
  [[nodiscard]] std::vector<std::array<int, 7>> find_neighbours() const {
    std::vector<std::array<int, 7>> neighbours(grid_points_.size());
    for (std::size_t i = 0; i < neighbours.size(); ++i) {
      const int cell = dot(grid_points_[i], cells_.strides());
      for (int min_labels = 3; neighbours[i][0] < 2; --min_labels) {
        neighbours[i][0] = 0;
        for (int axis = 0; axis < 3; ++axis) {
          if (labels_at_edge(cell, axis) >= min_labels)
            neighbours[i][++neighbours[i][0]] = vertex_of_cell_[cell + stride(axis)];
          if (labels_at_edge(cell - stride(axis), axis) >= min_labels)
            neighbours[i][++neighbours[i][0]] = vertex_of_cell_[cell - stride(axis)];
        }
      }
    }
    return neighbours;
  }

  [[nodiscard]] Float3 vector_area(const Triangle& t) const {
    const Float3 first = net_.vertices[t.corners[0]];
    return cross(net_.vertices[t.corners[1]] - first, net_.vertices[t.corners[2]] - first) * 0.5F;
  }

  /// Moves each face outwards by the difference of the pressures on its two sides.
  void displace(const Eigen::VectorXd& pressures) {
    std::vector<Float3> moves(grid_points_.size());
    std::vector<float> areas(grid_points_.size());
    for (const Triangle& t : net_.triangles) {
      const Float3 area = vector_area(t);
      const auto shift = static_cast<float>(clamp(pressures[t.inner] - pressures[t.outer],
                                                  -kVolumeCorrection.max_shift, kVolumeCorrection.max_shift));
      for (const int corner : t.corners)
        moves[corner] = moves[corner] + area * shift, areas[corner] += length(area);
    }
    for (std::size_t i = 0; i < moves.size(); ++i)
      net_.vertices[i] = constrained(i, net_.vertices[i] + moves[i] * (1 / areas[i]));
  }

  const Cells& cells_;
  std::vector<int> vertex_of_cell_;  // -1 where the cell's lowest corner has no vertex
  std::vector<Int3> grid_points_;    // where each vertex started
  SurfaceNet net_;
};

}  // namespace

SurfaceNet make_surface_net(const Cells& cells, const std::vector<double>& volumes, Executor& threads) {
  SurfaceNetBuilder builder(cells);
  builder.add_faces();
  builder.smooth(threads);
  builder.restore_volumes(volumes);
  return builder.take();
}

}  // namespace gpuseg::mesh
