// Finds a tooth's own frame, in which all its measuring is done. The origin is the tooth's centroid, z runs
// along the long axis from root to crown, and x runs along the widest direction across it. Lengths are in mm.
//
// The anatomy also chooses the signs of x and y, so a tooth and its mirror image have the same coordinates.
#pragma once

#include "host/measure/patches.h"

namespace gpuseg {

struct ToothFrame {
  Grid voxels;  // This is the label map's grid, with the tooth's frame as its world.
  /// These transforms lead from the tooth's frame to voxel indices, and to the scan's world.
  AffineTransform to_voxels, to_world;
  Bounds bounds;
  /// Limits scale with a tooth's size by the tooth unit, which is this many mm long. It is a tenth of the
  /// cube root of the tooth's volume, or about 1 mm for a molar.
  float unit = 1;
  /// The cervical plane is fitted to the enamel's lower edge. It is missing unless that edge goes over half
  /// way round the tooth and lies roughly level.
  std::optional<Plane> cervical_plane;

  [[nodiscard]] float bottom() const { return bounds.low.z; }
  [[nodiscard]] float top() const { return bounds.high.z; }
  /// Returns the height at which the long axis crosses the cervical plane, or the top if there is no plane.
  [[nodiscard]] float neck() const {
    return cervical_plane ? -cervical_plane->height_of({}) / cervical_plane->normal.z : top();
  }
  [[nodiscard]] float root_length() const { return neck() - bottom(); }
  /// Returns the side of a cube with a voxel's volume.
  [[nodiscard]] float voxel() const { return static_cast<float>(std::cbrt(voxels.voxel_volume())); }
  [[nodiscard]] bool in_root(Float3 p) const { return !cervical_plane || cervical_plane->height_of(p) < 0; }
  [[nodiscard]] Int3 voxel_at(Float3 p) const { return nearest_voxel(to_voxels(to_double(p))); }
  [[nodiscard]] std::array<double, 3> in_world(Float3 p) const { return to_array(to_world(to_double(p))); }
  /// Returns -1 if the frame mirrors the world, and else 1. Pictures multiply y by this to show the true
  /// tooth.
  [[nodiscard]] float handedness() const { return to_world.determinant() < 0 ? -1 : 1; }
};

struct FramedTooth {
  ToothFrame frame;
  Patches patches;
};

/// Finds the frame of a tooth, which must not be empty, and its surfaces in that frame. Waits for the GPU.
FramedTooth find_frame(const DeviceRuns& runs, const Grid& grid);

}  // namespace gpuseg
