// This file smooths 16-bit intensities with a separable Gaussian, in one pass from any source to any sink.
// Beyond the source's grid, the nearest voxel repeats.
#pragma once

#include "kernels/core/loops.h"
#include "kernels/image/gaussian.h"
#include "kernels/image/values.h"

namespace gpuseg {

/// Smooths a volume with a standard deviation of `sigma` voxels along each axis, up to
/// GaussianTaps::kMaxSigma.
Volume<u16> smooth(const Volume<u16>& in, Float3 sigma);
/// Smooths a volume with a Gaussian whose weights an earlier kernel may still be computing
/// (kernels/core/pending.h). The Gaussian's radius must not exceed `max_radius` voxels.
Volume<u16> smooth(const Volume<u16>& in, Parameter<Gaussian> gaussian, int max_radius);

inline constexpr int kSmoothingTile = 32;  // A tile has this many voxels along each axis.

/// A Smoothing job calls `sink.row(y, z)(x, intensity)` for each position of a grid of `size`, which starts
/// at the source's voxel `origin`. values.h says what a source is.
template <class Source, class Sink>
struct Smoothing {
  Source source;
  Int3 origin, size;
  Parameter<Gaussian> gaussian;
  int max_radius;
  Sink sink;
  /// If this view is not null, it has a byte for each tile of the grid, and the tiles with 0 are skipped.
  View<const u8> wanted = {};

  GPUSEG_HD bool wants(Int3 tile) const { return wanted.data == nullptr || wanted[tile] != 0; }
};

struct StoreIntensity {
  View<u16> out;

  GPUSEG_HD auto row(int y, int z) const {
    return [voxels = &out[{0, y, z}]](int x, int intensity) { voxels[x] = static_cast<u16>(intensity); };
  }
};

namespace cuda {
template <class Source, class Sink>
void smooth(const Stream& stream, const Smoothing<Source, Sink>& job);
}

namespace cpu {

/// This class smooths a box slice by slice. A slice with its halo is one flat array, so each pass is one
/// vector loop.
class SliceFilter {
 public:
  // A box is at most this many voxels wide, so that its slices stay in the second-level cache.
  static constexpr int kMaxWidth = 8 * kSmoothingTile;

  explicit SliceFilter(const Gaussian& gaussian);

  /// Starts a box whose slices are `width` by `height` without their halos.
  void start(int width, int height);
  [[nodiscard]] int radius() const { return radius_; }
  [[nodiscard]] i64 pitch() const { return pitch_; }
  /// Returns the buffer that the caller must fill with the next slice and its halo.
  u16* next_slice();
  /// Smooths the middle one of the last 2·radius + 1 slices, and returns its first voxel.
  const u16* filter();

 private:
  [[nodiscard]] u16* buffer(int index) const { return first_ + index * capacity_; }

  Gaussian gaussian_;
  int radius_;
  i64 capacity_;
  std::vector<u16> storage_;
  u16* first_;
  i64 pitch_ = 0;
  int height_ = 0, slices_ = 0;
};

template <class Source, class Sink>
void smooth_box(const Smoothing<Source, Sink>& job, const Box& box, SliceFilter& filter) {
  const int radius = filter.radius();
  const Box halo = box.grown(radius);
  const Int3 size = box.size();
  filter.start(size.x, size.y);
  for (int z = halo.low.z; z < halo.high.z; ++z) {
    u16* row = filter.next_slice();
    vectorised([&] {
      for (int y = halo.low.y; y < halo.high.y; ++y, row += filter.pitch())
        convert_row(job.source, job.origin + Int3{halo.low.x, y, z}, halo.size().x, row);
    });
    if (z - radius < box.low.z) continue;
    vectorised([sink = job.sink, box, z = z - radius, smoothed = filter.filter(), pitch = filter.pitch()] {
      for (int y = box.low.y; y < box.high.y; ++y) {
        const u16* line = smoothed + (y - box.low.y) * pitch - box.low.x;
        auto store = sink.row(y, z);
        GPUSEG_INDEPENDENT
        for (int x = box.low.x, end = box.high.x; x < end; ++x) store(x, line[x]);
      }
    });
  }
}

/// Smooths the wanted tiles on the CPU, and joins neighbouring tiles along x into one box.
template <class Source, class Sink>
void smooth(Executor& executor, const Smoothing<Source, Sink>& job) {
  const Int3 tiles = ceil_div(job.size, all_axes(kSmoothingTile));
  executor.parallel_for(row_count(tiles), [&](i64 begin, i64 end) {
    SliceFilter filter(*job.gaussian);
    for (i64 row = begin; row < end; ++row) {
      for (Int3 tile{0, static_cast<int>(row % tiles.y), static_cast<int>(row / tiles.y)};
           tile.x < tiles.x;) {
        const Int3 first = tile;
        while (tile.x < min(tiles.x, first.x + SliceFilter::kMaxWidth / kSmoothingTile) && job.wants(tile))
          ++tile.x;
        if (tile.x == first.x) {
          ++tile.x;
          continue;
        }
        const Box run{first, tile + Int3{0, 1, 1}};
        smooth_box(job, run.scaled(all_axes(kSmoothingTile)).clipped(Box::whole(job.size)), filter);
      }
    }
  });
}

}  // namespace cpu

template <class Source, class Sink>
void smooth(Executor& executor, const Smoothing<Source, Sink>& job) {
  dispatch(
      executor, job.size, [&](const auto& stream) { cuda::smooth(stream, job); },
      [&] { cpu::smooth(executor, job); });
}

}  // namespace gpuseg
