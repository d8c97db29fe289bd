// Copies voxels that lie with any strides into a volume, and converts their type.
#pragma once

#include <optional>

#include "kernels/core/loops.h"

namespace gpuseg {

template <class T>
struct Strided {
  const T* first;
  Vec3<i64> strides;  // The step from a voxel to the next along each axis, counted in voxels.
};

/// A call copies a short run along the axis on which the source's voxels are closest. So whole cache lines
/// are used on both sides, even where the copy transposes them.
template <class From, class To>
struct Gather {
  static constexpr int kRun = max<int>(32 / sizeof(From), 8);
  Strided<From> from;
  View<To> to;
  Box box;
  /// The copied runs lie along z if this is true, and otherwise along y.
  bool along_z = std::abs(from.strides.z) < std::abs(from.strides.y);

  [[nodiscard]] Int3 grid() const {
    return ceil_div(box.size(), along_z ? Int3{1, 1, kRun} : Int3{1, kRun, 1});
  }

  GPUSEG_HD auto row(int y, int z) const {
    const Int3 p{0, along_z ? y : y * kRun, along_z ? z * kRun : z};
    return
        [source = from.first + p.y * from.strides.y + p.z * from.strides.z, out = &to[box.low + p],
         along_x = from.strides.x, step = along_z ? from.strides.z : from.strides.y,
         out_step = along_z ? slice_area(to.size) : to.size.x,
         count = min(kRun, along_z ? box.high.z - box.low.z - p.z : box.high.y - box.low.y - p.y)](Int3 at) {
          for (int i = 0; i < count; ++i)
            // NOLINTNEXTLINE(bugprone-signed-char-misuse): signed bytes are numbers here
            out[at.x + i * out_step] = static_cast<To>(source[at.x * along_x + i * step]);
        };
  }
};

/// Fills a box of `to`, or all of it.
template <class From, class To>
void gather(Executor& executor, Strided<From> from, View<To> to, const std::optional<Box>& box = {}) {
  const Gather<From, To> op{from, to, box.value_or(Box::whole(to.size))};
  for_each(executor, op.grid(), op);
}

}  // namespace gpuseg
