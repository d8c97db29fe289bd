// Binning shrinks a scan by averaging blocks of its voxels.
#pragma once

#include "kernels/core/volume.h"
#include "kernels/image/values.h"

namespace gpuseg {

inline constexpr int kMaxBlockWidth = 128;

/// Stores in `out` the mean of each block's finite voxels, or NaN if it has none. The blocks start at voxel
/// `origin`, and may be smaller at the scan's far edges. A block must be at most kMaxBlockWidth wide and have
/// fewer than 2¹⁵ rows. Only every `stride`-th row and slice of a block counts.
void bin_values(Executor& executor, const StoredView& scan, Int3 origin, Int3 block, View<float> out,
                int stride = 1);

/// A block is summed column by column: each column by z and then y, and then the columns along x. Voxels
/// are summed as they are stored, and only the mean is decoded.
template <class T>
struct ColumnSum {
  int sum;

  GPUSEG_HD void add(T stored) { sum += stored; }
  GPUSEG_HD static float mean(const ColumnSum* columns, int count, int rows) {
    float total = 0;
    for (int i = 0; i < count; ++i) total += static_cast<float>(columns[i].sum);
    return total / static_cast<float>(count * rows);
  }
};

template <>
struct ColumnSum<float> {
  float sum, count;

  GPUSEG_HD void add(float stored) {
    sum += fabsf(stored) < INFINITY ? stored : 0.0F;
    count += fabsf(stored) < INFINITY ? 1.0F : 0.0F;
  }
  GPUSEG_HD static float mean(const ColumnSum* columns, int count, int /*rows*/) {
    ColumnSum total{};
    for (int i = 0; i < count; ++i) {
      total.sum += columns[i].sum;
      total.count += columns[i].count;
    }
    return total.sum / total.count;
  }
};

template <class T>
struct Binning {
  Values<T> values;
  Int3 origin, block;
  View<float> out;
  int stride;

  /// Returns the box of the scan's voxels that one row of blocks covers.
  GPUSEG_HD Box covered(int y, int z) const {
    const Int3 low = origin + Int3{0, y, z} * block;
    return {low, min(low + Int3{out.size.x, 1, 1} * block, values.voxels.size)};
  }
  GPUSEG_HD float mean(const ColumnSum<T>* columns, int count, int rows) const {
    return values.decoding.value(ColumnSum<T>::mean(columns, count, rows));
  }
};

namespace cuda {
template <class T>
void bin_values(const Stream& stream, const Binning<T>& job);
}

}  // namespace gpuseg
