// These functors gather what a tooth's frame is found from: its moments, its bounds and its cervical line.
// Each runs over the rows of the labels' box.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/run_view.h"
#include "kernels/measure/space.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// The raw moments of some voxels of one slice. They are whole numbers, and cannot overflow within a slice.
struct SliceMoments {
  u64 count = 0, x = 0, xx = 0, y = 0, xy = 0, yy = 0;

  /// Adds a run to the sums that do not depend on y.
  GPUSEG_HD void add(const Run& run) {
    const u64 n = run.length();
    count += n;
    x += n * (u64{run.first} + run.last) / 2;
    xx += n * run.first * run.last + n * (n - 1) * (2 * n - 1) / 6;
  }
  /// Accumulates the runs that `row` has summed, which lie at `row_y`.
  GPUSEG_HD void add_row(const SliceMoments& row, u64 row_y) {
    if (row.count == 0) return;
    accumulate(count, row.count);
    accumulate(x, row.x);
    accumulate(xx, row.xx);
    accumulate(y, row.count * row_y);
    accumulate(xy, row.x * row_y);
    accumulate(yy, row.count * row_y * row_y);
  }
};

/// Sums the moments of the whole tooth and of its enamel, for each slice of the box.
struct SumMoments {
  RunView tooth;
  SliceMoments *all, *enamel;

  GPUSEG_HD void operator()(Int3 row) const {
    SliceMoments own_all, own_enamel;
    tooth.for_each_run_of(row, [&](const Run& run, int /*y*/, int /*z*/) {
      own_all.add(run);
      if (run.label == kEnamel) own_enamel.add(run);
    });
    all[row.z].add_row(own_all, tooth.box.low.y + row.y);
    enamel[row.z].add_row(own_enamel, tooth.box.low.y + row.y);
  }
};

/// Bounds the voxel centres of the runs that have a label of `least_label` or more, and that reach below
/// `ceiling`.
struct BoundRuns {
  using Result = Bounds;
  RunView tooth;
  AffineTransform to_world;
  int least_label = 1;
  float ceiling = INFINITY;

  GPUSEG_HD void operator()(Int3 row, Bounds& bounds) const {
    tooth.for_each_run_of(row, [&](const Run& run, int y, int z) {
      if (run.label < least_label) return;
      Bounds own;
      own.add(mapped(to_world, Int3{run.first, y, z}));
      own.add(mapped(to_world, Int3{run.last, y, z}));
      if (own.low.z < ceiling) bounds.merge(own);
    });
  }
};

/// Counts the voxels of dentine and pulp above a plane, for each slice of the box.
struct CountCrownCore {
  RunView tooth;
  AffineTransform to_world;
  Plane neck;
  u32* counts;

  GPUSEG_HD void operator()(Int3 row) const {
    u32 count = 0;
    tooth.for_each_run_of(row, [&](const Run& run, int y, int z) {
      if (run.label != kDentine && run.label != kPulp) return;
      const auto [first, end] = neck.voxels_above(run, y, z, to_world);
      count += end - first;
    });
    accumulate(counts[row.z], count);
  }
};

/// Tells in which sector around the z axis a point lies, without an arc tangent.
struct Sectors {
  /// Each of these sectors gives one point of the cervical line.
  static constexpr int kCount = 36;
  static constexpr int kInQuadrant = kCount / 4;
  float slopes[kInQuadrant - 1];  // The sectors of the first quadrant meet at these slopes.

  GPUSEG_HD int operator()(Float3 p) const {
    int in_quadrant = 0;
    GPUSEG_UNROLL
    for (const float slope : slopes) in_quadrant += int{fabsf(p.y) >= slope * fabsf(p.x)};
    const int in_half = p.x < 0 ? 2 * kInQuadrant - 1 - in_quadrant : in_quadrant;
    return 2 * kInQuadrant + (p.y < 0 ? -1 - in_half : in_half);
  }
};

/// Finds, in each sector of each slice, the lowest voxel of enamel that lies above the sector's floor and
/// below `ceiling`.
struct LowestEnamel {
  /// A key orders a slice's voxels by their height, and then by y and x. It is this if there is no voxel.
  static constexpr u64 kNone = ~u64{0};
  RunView tooth;
  AffineTransform to_world;
  Sectors sector_of;
  const float* floors;
  float ceiling;
  View<u64> keys;  // A row has a key for each sector, and there is a row for each slice of the box.

  static Int3 voxel_of(u64 key, int z) { return {static_cast<u16>(key), static_cast<u16>(key >> 16), z}; }

  GPUSEG_HD void operator()(Int3 row) const {
    tooth.for_each_run_of(row, [&](const Run& run, int y, int z) {
      if (run.label != kEnamel) return;
      const Plane::Range range = Plane{{0, 0, ceiling}, {0, 0, -1}}.voxels_above(run, y, z, to_world);
      for (int x = range.first; x < range.end;) x = offer_stretch({x, y, z}, range.end) + 1;
    });
  }

  /// Halves the stretch of a row from `start` to `end` until it lies in one sector, and on one side of its
  /// floor. Only its lower end can then be the lowest voxel. Returns the last x of the stretch.
  GPUSEG_HD int offer_stretch(Int3 start, int end) const {
    const Float3 first = mapped(to_world, start);
    const int sector = sector_of(first);
    const float floor = floors[sector];
    for (int last_x = end - 1;; last_x = (start.x + last_x) / 2) {
      const Float3 last = mapped(to_world, Int3{last_x, start.y, start.z});
      if (sector_of(last) != sector || (last.z > floor) != (first.z > floor)) continue;
      if (first.z > floor) {
        const u32 bits = bits_as<u32>(min(first.z, last.z));
        const u32 height = bits ^ (all_bits_if(bits >> 31 != 0) | 1U << 31);  // This sorts as the float does.
        const auto place = static_cast<u32>(start.y) << 16 | (last.z < first.z ? last_x : start.x);
        keep_least(keys[{sector, start.z - tooth.box.low.z, 0}], u64{height} << 32 | place);
      }
      return last_x;
    }
  }
};

}  // namespace gpuseg
