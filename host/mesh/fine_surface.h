// The fine surface is the smooth one that a coarse surface must follow. It says how long, in mm, the coarse
// surface's edges may be at each place.
#pragma once

#include <span>

#include "host/mesh/triangle_fans.h"

namespace gpuseg::mesh {

/// A vertex lies within a sheet between two labels, on a seam where sheets meet, or at a corner of seams.
enum class Kind : u8 { kSheet, kSeam, kCorner };

class FineSurface {
 public:
  /// Places a surface net in the image's world and finds its edge lengths, which `refinement` scales.
  static FineSurface analyse(SurfaceNet net, const MeshImage& image, float max_size, float refinement);

  std::vector<Float3> vertices;
  /// Each of the surface's triangles is turned so that the lower of its two labels is inside.
  TriangleFans fans;
  std::vector<Kind> kinds;
  /// Each vertex has a unit normal, or a zero vector if it lies on a seam or at a corner.
  std::vector<Float3> normals;
  std::vector<float> sizes;
  float voxel_mm;

  /// Walks from the vertex `start` towards `place` along its own sheet or seam, and returns the nearest
  /// vertex.
  [[nodiscard]] int walk(int start, Float3 place) const;
  /// Projects a place onto the tangent plane at a vertex. On a seam or a corner, it returns the vertex
  /// itself.
  [[nodiscard]] Float3 projected(int vertex, Float3 place) const;

 private:
  FineSurface(SurfaceNet net, const MeshImage& image);
  [[nodiscard]] std::span<const int> neighbours(int vertex) const {
    return std::span(neighbours_).subspan(starts_[vertex], starts_[vertex + 1] - starts_[vertex]);
  }
  void classify();
  void find_normals();
  [[nodiscard]] float size_needed(int vertex, const MeshImage& image) const;
  void grade_sizes();

  std::vector<int> starts_, neighbours_;
};

}  // namespace gpuseg::mesh
