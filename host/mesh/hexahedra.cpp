// Meshes a tooth as cubic elements, which lean with the voxels on a sheared grid.
#include "host/mesh/element_mesh.h"
#include "host/mesh/mesh_image.h"

namespace gpuseg::mesh {
namespace {

/// A C3D8 element lists its corners anticlockwise around the lower face, and then around the upper.
constexpr Int3 kCorners[] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0},
                             {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}};

/// Returns the outward direction at a node, from the background voxels among the 4×4×4 around it.
Float3 outwards(View<const u8> labels, Int3 node) {
  Float3 sum;
  for (int i = 0; i < 64; ++i) {
    const Int3 step = position_of(i, all_axes(4)) - all_axes(2);
    if (labels.clamped(node + step) == 0) sum = sum + to_float(step) + all_axes(0.5F);
  }
  return sum;
}

/// Adds the lowest corner of each voxel as a node if it touches the tooth. Returns the nodes' indices by
/// voxel.
std::vector<int> add_nodes(const MeshImage& image, ElementMesh& mesh) {
  const View<const u8> labels{image.labels.data(), image.size};
  const AffineTransform to_frame = mesh.zones.frame.to_world.inverse() * mesh.to_world;
  const double outward_sign = to_frame.determinant() < 0 ? -1 : 1;
  std::vector<int> indices(image.labels.size());
  std::vector<int> root;
  std::vector<int> biting;
  for (int voxel = 0; voxel < std::ssize(indices); ++voxel) {
    const Int3 p = position_of(voxel, image.size);
    const auto count = [&](u8 label) {
      return std::ranges::count(kCorners, label, [&](Int3 corner) { return labels.clamped(p - corner); });
    };
    const auto outside = count(kOutside);
    if (outside == std::ssize(kCorners)) continue;
    indices[voxel] = static_cast<int>(mesh.nodes.size());
    const Float3 place = mapped(to_frame, mesh.nodes.emplace_back(to_float(p)));
    if (outside == 0) continue;
    if (count(kEnamel) == 0 && mesh.zones.in_root(place)) {
      root.push_back(indices[voxel]);
    } else if (mesh.zones.bites(
                   place, to_float(to_frame.area_vector(to_double(outwards(labels, p))) * outward_sign))) {
      biting.push_back(indices[voxel]);
    }
  }
  mesh.node_sets = {{"ROOT_SURFACE", root}, {"BITING_SURFACE", biting}};
  return indices;
}

}  // namespace

double default_cube_size(const Source& tooth) {
  constexpr double kElements = 30'000;
  return round_to_digits(std::cbrt(tooth.volume_mm3(tooth.labels.labelled_voxels()) / kElements), 1).value();
}

ElementMesh make_hexahedra(const Source& tooth, double element_mm, Executor& threads) {
  const Grid grid = grid_in_mm(tooth.geometry);
  const Float3 step = all_axes(static_cast<float>(element_mm)) / to_float(grid.spacing());
  if (const double count = resampled_count(tooth.labels.box(), step); count > kMaxVoxels) {
    throw input_error(
        "elements of {:g} mm would divide the tooth's box into {:.3g} cubes, and the limit is 2²⁶; give a "
        "larger `element_size`",
        element_mm, count);
  }
  if (static_cast<double>(tooth.labels.labelled_voxels()) < 8.0 * step.x * step.y * step.z)
    throw input_error("has too little volume for elements of {:g} mm; give a smaller `element_size`",
                      element_mm);
  const MeshImage image = resample_for_mesh(tooth.labels, grid, step, true, threads);
  const Zones zones(find_frame({tooth.labels, threads.host()}, grid).frame,
                    static_cast<float>(2 * element_mm));
  ElementMesh mesh{zones, image.corners_to_world(), element_mm, 8};
  const int mirror = grid.to_world.determinant() < 0 ? 4 : 0;  // A mirrored cube lists its upper face first.
  const std::vector<int> indices = add_nodes(image, mesh);
  for (u8 part = kEnamel; part < kToothLabels; ++part) {
    for (int voxel = 0; voxel < std::ssize(indices); ++voxel) {
      if (image.labels[voxel] != part) continue;
      for (int i = 0; i < 8; ++i)
        mesh.connectivity.push_back(indices[voxel + dot(kCorners[i ^ mirror], image.strides())]);
      mesh.parts.push_back(part);
      mesh.volumes_mm3[part] += image.voxel_volume();
    }
  }
  return mesh;
}

}  // namespace gpuseg::mesh
