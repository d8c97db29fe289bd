// Lays a lattice of cubes over a tooth's roots in the tooth's own frame, and measures how deep each point
// lies in the canals or in the roots. All the analysis of roots and canals starts from these two maps, so it
// turns and moves with the tooth.
#pragma once

#include "host/device/host_volume.h"
#include "host/measure/tooth_frame.h"
#include "kernels/measure/depths.h"

namespace gpuseg {

struct DepthMap {
  /// Each plane of the lattice is a section across the long axis, and they run from the neck down. The
  /// lattice's world is the tooth's frame.
  Grid lattice;
  HostVolume<u16> shares;  // The share of each cube that lies in the subject.
  HostVolume<u16> filled;  // The share that is filling. It is empty if there is no filling.
  /// The Euclidean distance transform, smoothed. Where the subject is thinner than a cube, it is the share.
  HostVolume<u16> depths;
};

/// Maps the pulp and any filling. The shares keep their volume, however thin they are. Waits for the GPU.
DepthMap canal_depths(const DeviceRuns& tooth, const ToothFrame& frame);
/// Maps the whole tooth on a coarser lattice, in which a crack is closed. Waits for the GPU.
DepthMap root_depths(const DeviceRuns& tooth, const ToothFrame& frame);

}  // namespace gpuseg
