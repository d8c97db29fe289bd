// Connected-component labelling (6-connected) of a mask, by a lock-free union-find over its runs of voxels.
// The constructor waits for the GPU; the free functions do not.
#pragma once

#include <functional>
#include <vector>

#include "kernels/core/volume.h"

namespace gpuseg {

struct Component {
  int voxels = 0;
  Box box;
  int root = 0;  // its lowest-numbered run: an identifier that does not depend on thread order
  int slot = 0;  // its index in tables on the executor
};

/// The mask has fewer than 2³¹ voxels.
class Components {
 public:
  explicit Components(Mask mask);

  /// Largest first.
  [[nodiscard]] const std::vector<Component>& list() const { return list_; }
  /// The union of the components whose index in `list()` satisfies `wanted`.
  [[nodiscard]] Mask keep(const std::function<bool(std::size_t)>& wanted) const;

 private:
  Mask mask_;
  Volume<int> slots_;  // for each run, its component's slot
  std::vector<Component> list_;
};

/// The components of `mask` that hold a voxel of `seeds`.
Mask connected_to(const Mask& mask, const Mask& seeds);
/// The components with at least `share` of the voxels of the largest.
Mask major_components(const Mask& mask, float share);
Mask remove_small_components(const Mask& mask, int min_voxels);
/// Adds what `mask` cuts off from the grid's border.
Mask fill_holes(const Mask& mask);

}  // namespace gpuseg
