// Estimates a tooth's surfaces as small oriented patches (surfels), free of the voxel staircase.
//
// Each voxel face's vector area is spread over the nearest nodes of a coarse lattice with trilinear weights.
// The vector areas of a staircase sum to that of the slope that it approximates.
#pragma once

#include <array>

#include "host/labels/label_runs.h"
#include "host/measure/space.h"

namespace gpuseg {

struct Patch {
  Float3 centre;
  Float3 normal;   // The normal points out of the tooth, the pulp or the filling.
  float area = 0;  // The area is in mm².
  /// A patch is central if its lattice node lies close to the surface, which makes the patch precise.
  bool central = false;
};

/// The first four interfaces are where a tissue or the pulp meets the background. kJunction is the
/// enamel-dentine junction, and the two walls are where the pulp or a filling meets a hard tissue.
enum Interface {
  kOuterEnamel,
  kOuterDentine,
  kOuterFilling,
  kOpening,
  kJunction,
  kPulpWall,
  kFillingWall,
  kInterfaces
};

struct Patches {
  Float3 pitch;  // The lattice's nodes lie this many mm apart along the grid's axes.
  std::array<std::vector<Patch>, kInterfaces> of;

  [[nodiscard]] double area(Interface which) const;
  [[nodiscard]] std::vector<Patch> canal_walls() const {
    return joined<Patch>({of[kPulpWall], of[kFillingWall]});
  }
};

/// Finds the patches of a tooth's surfaces in the grid's world, on the host's threads.
Patches find_patches(const LabelRuns& tooth, const Grid& grid, Executor& threads);

}  // namespace gpuseg
