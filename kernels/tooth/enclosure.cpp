#include "kernels/tooth/enclosure.h"

#include "kernels/core/loops.h"
#include "kernels/tooth/enclosure_ops.h"

namespace gpuseg {

Enclosure::Enclosure(const Mask& walls) : size_(walls.size()) {
  const Int3 size = BlockedRays<u32>::size_for(size_);
  Volume<u32> blocked(walls.executor(), size * Int3{1, 1, 2 * Sweep::kCount});
  Int3 bundles{0, 0, 2 * Sweep::kCount};
  for (int i = 0; i < Sweep::kCount; ++i) bundles = max(bundles, Sweep::number(i).bundles(size_));
  for_each(walls.executor(), bundles, CastRays{walls.view(), {blocked.data(), size}});
  counts_ =
      generate(walls.executor(), word_grid(size_), CountBlockedRays{walls.view(), {blocked.data(), size}});
}

Mask Enclosure::at_least(int directions) const {
  Mask out(counts_.executor(), size_);
  for_each(counts_.executor(), counts_.size(),
           CountsAtLeast{counts_.view(), max(directions, 1), out.view().words});
  return out;
}

}  // namespace gpuseg
