// This file finds the 6-connected components of a mask by a lock-free union-find over its runs of voxels. The
// constructor of Components waits for the GPU, and the free functions do not.
#pragma once

#include <functional>
#include <vector>

#include "kernels/core/volume.h"

namespace gpuseg {

struct Component {
  int voxels = 0;
  Box box;
  int root = 0;  // The root is the component's lowest-numbered run, and identifies it in any thread order.
  int slot = 0;  // The slot is the component's index in the tables on the executor.
};

/// This class lists the connected components of a mask, which must have fewer than 2³¹ voxels.
class Components {
 public:
  explicit Components(Mask mask);

  /// Returns the components, with the largest first.
  [[nodiscard]] const std::vector<Component>& list() const { return list_; }
  /// Returns the union of the components whose index in `list()` satisfies `wanted`.
  [[nodiscard]] Mask keep(const std::function<bool(std::size_t)>& wanted) const;

 private:
  Mask mask_;
  Volume<int> slots_;  // This table holds the slot of each run's component.
  std::vector<Component> list_;
};

/// Returns the components of `mask` that hold at least one voxel of `seeds`.
Mask connected_to(const Mask& mask, const Mask& seeds);
/// Returns the components that have at least `share` times as many voxels as the largest component.
Mask major_components(const Mask& mask, float share);
Mask remove_small_components(const Mask& mask, int min_voxels);
/// Returns the mask together with every region that it cuts off from the grid's border.
Mask fill_holes(const Mask& mask);

}  // namespace gpuseg
