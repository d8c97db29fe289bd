// How closely walls surround each voxel: in how many of the 26 lattice directions a ray from it meets one.
// Unlike filling holes, this finds a cavity that has openings, and it treats the three axes alike.
#pragma once

#include "kernels/core/volume.h"

namespace gpuseg {

class Enclosure {
 public:
  static constexpr int kDirections = 26;

  /// The counts of 32 voxels, one binary digit in each word.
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
