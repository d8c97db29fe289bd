// These functors fill the lattices of a tooth's depth maps (host/measure/depth_map.h).
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/float4.h"
#include "kernels/image/run_view.h"
#include "kernels/measure/space.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

inline constexpr int kWholeCube = 1 << 15;  // A share of this many is a whole cube of a lattice.
inline constexpr int kDepthStep = 1 << 10;  // A depth of this many is one step of a lattice.

/// Cuts the runs with a label of `least_label` or more into pieces, and spreads each piece's volume over the
/// eight nearest points of a lattice, by trilinear weights. A row of voxels is cut along y and z into thinner
/// rows, and the position (i, y, z) deposits the i-th of them.
struct DepositRuns {
  RunView tooth;
  int least_label;
  AffineTransform to_lattice;
  Float3 sides;  // A voxel should have this many pieces along its sides.
  float voxel_share;
  View<u32> sums;

  GPUSEG_HD Int3 pieces() const { return max(nearest_int(sides), all_axes(1)); }

  GPUSEG_HD void operator()(Int3 p) const {
    tooth.for_each_run_of(p, [&](const Run& run, int y, int z) {
      if (run.label < least_label) return;
      const Float3 extent{static_cast<float>(run.length()), 1, 1};
      // A run of voxels that are about a step long is cut at their faces.
      const Int3 count = pieces() * Int3{min(run.length(), nearest_int(sides.x * extent.x * 1.5F) + 1), 1, 1};
      const Float3 piece = extent / to_float(count);
      const Float3 along = to_float(to_lattice.axes[0]) * piece.x;
      const Float3 corner = to_float(Int3{run.first, y, z}) - all_axes(0.5F);
      Float3 position = mapped(
          to_lattice, corner + (to_float(position_of(p.x, {1, count.y, count.z})) + all_axes(0.5F)) * piece);
      if (max(position.z, position.z + along.z * static_cast<float>(count.x)) < -1) return;
      GPUSEG_NO_UNROLL
      for (int i = 0; i < count.x; ++i, position = position + along)
        deposit(position, voxel_share * piece.x * piece.y * piece.z);
    });
  }

  GPUSEG_HD void deposit(Float3 position, float amount) const {
    const Float3 whole{floorf(position.x), floorf(position.y), floorf(position.z)};
    const Int3 low = nearest_int(whole);
    // The first section also gathers from above, where no section takes a share.
    if (!within(low + Int3{0, 0, 1}, sums.size - Int3{1, 1, 0})) return;
    const Float3 high = position - whole;
    const Float4 along_x{1 - high.x, high.x, 1 - high.x, high.x};
    const Float4 along_y{1 - high.y, 1 - high.y, high.y, high.y};
    GPUSEG_UNROLL
    for (int side = 0; side < 2; ++side) {
      if (low.z + side < 0) continue;
      const Float4 amounts = (along_x * (along_y * (side == 0 ? 1 - high.z : high.z)) * amount).rounded();
      u32* const first = &sums[low + Int3{0, 0, side}];
      GPUSEG_UNROLL
      for (int i = 0; i < 4; ++i)
        accumulate(first[i / 2 * sums.size.x + i % 2], static_cast<u32>(static_cast<int>(amounts.of[i])));
    }
  }
};

struct ShareOfSum {
  View<const u32> sums;

  GPUSEG_HD u16 operator()(Int3 p) const { return static_cast<u16>(min<u32>(sums[p], 2 * kWholeCube - 1)); }
};

/// Gives a whole share to each point of a lattice whose nearest voxel lies in the tooth.
struct ShareOfTooth {
  RunView tooth;
  AffineTransform to_voxels;

  GPUSEG_HD u16 operator()(Int3 p) const {
    return tooth[nearest_voxel(to_voxels(to_double(p)))] != kOutside ? kWholeCube : 0;
  }
};

/// Returns a point's distance from the outside. The last step of it is the point's share.
struct DepthOfShare {
  View<const int> squared_distances;
  View<const u16> shares;

  GPUSEG_HD u16 operator()(Int3 p) const {
    const float inner = max(sqrtf(static_cast<float>(squared_distances[p])) - 1, 0.0F);
    return static_cast<u16>(nearest_int(inner * kDepthStep) + shares[p] / (kWholeCube / kDepthStep));
  }
};

}  // namespace gpuseg
