// Cavity detection by ray casting: counts, for each voxel, the lattice directions (of 26) in which a ray from
// it hits a wall. Unlike hole filling, this finds a cavity that has openings, and it treats the three axes
// alike.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

class Enclosure {
 public:
  static constexpr int kDirections = 26;

  /// Bit-sliced counters for 32 voxels: word i holds bit i of each count.
  struct Counts {
    static constexpr int kDigits = 5;
    u32 digits[kDigits];
  };

  explicit Enclosure(const Mask& walls);

  /// The voxels outside the walls that are blocked in `directions` directions or more.
  [[nodiscard]] Mask at_least(int directions) const;

 private:
  Int3 size_;
  Volume<Counts> counts_;
};

}  // namespace gpuseg
