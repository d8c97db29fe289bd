// Converts a volume of bytes to floats.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

struct ScaleBytes {
  View<const u8> bytes;
  float slope;

  GPUSEG_HD float operator()(Int3 p) const { return slope * static_cast<float>(bytes[p]); }
};

inline void to_floats(const Volume<u8>& bytes, float slope, float* out) {
  for_each(bytes.executor(), bytes.size(), Store<ScaleBytes>{{bytes.view(), slope}, {out, bytes.size()}});
}

}  // namespace gpuseg
