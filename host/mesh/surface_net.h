// A multi-label surface net is one smooth triangle mesh of all the boundaries between labels. Each tissue's
// surface is a subset of it, so adjacent tissues share vertices.
#pragma once

#include <array>

#include "host/mesh/mesh_image.h"
#include "kernels/core/executor.h"

namespace gpuseg::mesh {

struct Triangle {
  std::array<int, 3> corners;  // The vertices go anticlockwise as seen from the side with the `outer` label.
  u8 inner, outer;
};

/// Returns a triangle's normal, with a length of twice its area.
inline Float3 area_vector(const std::vector<Float3>& vertices, const Triangle& t) {
  return cross(vertices[t.corners[1]] - vertices[t.corners[0]],
               vertices[t.corners[2]] - vertices[t.corners[0]]);
}

struct SurfaceNet {
  /// The vertices are in the mesh image's voxels, where the point p is the lowest corner of voxel p.
  std::vector<Float3> vertices;
  std::vector<Triangle> triangles;
};

/// Relabels the voxels where a tissue touches itself only by an edge or a corner, so that every surface is a
/// manifold. Labels later in `order` replace earlier ones, and any label replaces the background.
void make_well_composed(MeshImage& image, const std::vector<u8>& order, Executor& threads);

/// Extracts and smooths the boundaries of a well-composed image on the host's threads, and then moves them so
/// that each label encloses `volumes[label]` voxels. No two triangles cross. Each vertex stays within
/// `max_offset` voxels, which must be under ½, of its voxel corner. The labels from `surroundings` on, such
/// as a tooth's socket, lie on the others' surface without bending it.
SurfaceNet make_surface_net(const MeshImage& image, const std::vector<double>& volumes, float max_offset,
                            Executor& threads, int surroundings = kLabelValues);

}  // namespace gpuseg::mesh
