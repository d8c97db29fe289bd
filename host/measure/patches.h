// Finds the patches of a tooth's surfaces, which kernels/measure/patches.h defines.
#pragma once

#include <array>

#include "host/labels/device_runs.h"
#include "host/measure/space.h"
#include "kernels/measure/patches.h"

namespace gpuseg {

struct Patches {
  Float3 pitch;  // The lattice's nodes lie this many mm apart along the grid's axes.
  std::array<std::vector<Patch>, kInterfaces> of;

  [[nodiscard]] double area(Interface which) const;
  [[nodiscard]] std::vector<Patch> canal_walls() const {
    return joined<Patch>({of[kPulpWall], of[kFillingWall]});
  }
};

/// Finds the patches of a tooth's surfaces in the grid's world. Waits for the GPU.
Patches find_patches(const DeviceRuns& tooth, const Grid& grid);

}  // namespace gpuseg
