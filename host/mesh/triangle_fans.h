// Lists the triangles around each vertex of a surface in which several sheets may meet.
#pragma once

#include <algorithm>

#include "host/mesh/surface_net.h"

namespace gpuseg::mesh {

inline bool has_corner(const Triangle& triangle, int vertex) {
  return std::ranges::count(triangle.corners, vertex) > 0;
}

/// A spoke is the edge to a neighbouring vertex. Two triangles meet at it within a sheet, and more on a seam.
struct Spoke {
  int vertex;
  int triangles;

  [[nodiscard]] bool is_seam() const { return triangles != 2; }
};

struct TriangleFans {
  std::vector<Triangle> triangles;
  std::vector<std::vector<int>> around;  // Each vertex has a list of the indices of its triangles.

  TriangleFans(std::vector<Triangle> all, std::size_t vertices)
      : triangles(std::move(all)), around(vertices) {
    constexpr int kUsual = 8;
    for (std::vector<int>& fan : around) fan.reserve(kUsual);
    for (int id = 0; id < std::ssize(triangles); ++id) {
      for (const int corner : triangles[id].corners) around[corner].push_back(id);
    }
  }

  void find_spokes(int vertex, std::vector<Spoke>& spokes) const {
    spokes.clear();
    for (const int id : around[vertex]) {
      for (const int corner : triangles[id].corners) {
        if (corner == vertex) continue;
        auto found = std::ranges::find(spokes, corner, &Spoke::vertex);
        if (found == spokes.end()) found = spokes.insert(found, {corner, 0});
        ++found->triangles;
      }
    }
  }
};

}  // namespace gpuseg::mesh
