// A GPU rearranges by `gather`. On the CPU, a rearrangement that keeps the rows copies them with vector
// instructions, and any other transposes square tiles in registers.
#include "kernels/image/rearrange.h"

#include <utility>

#include "kernels/image/gather.h"

namespace gpuseg {
namespace {

/// Copies `count` voxels that lie `step` apart, and reads them in the order of their addresses. The usual
/// steps are constants, so that the loop vectorises.
template <class T, int kStep = -2>
void copy_row(const T* from, i64 step, int count, T* to) {
  if constexpr (kStep <= 2) {
    if (step != kStep) return copy_row<T, kStep + 1>(from, step, count, to);
    step = kStep;
  }
  if constexpr (kStep < 0) {
    from += (count - 1) * step;
    GPUSEG_INDEPENDENT
    for (i64 x = 0; x < count; ++x) to[count - 1 - x] = from[x * -step];
  } else {
    GPUSEG_INDEPENDENT
    for (int x = 0; x < count; ++x) to[x] = from[x * step];
  }
}

constexpr int kRowsAhead = 8;

/// Asks for a row. A slab's rows are too short for the CPU to foresee them.
template <class T>
void prefetch_row(const T* from, i64 step, int count) {
  constexpr i64 kLine = 64 / sizeof(T);
  const i64 span = (count - 1) * std::abs(step);
  from -= step < 0 ? span : 0;
  for (i64 at = 0; at < span + kLine; at += kLine) __builtin_prefetch(from + min(at, span));
}

template <class T>
struct Tile {
  static constexpr int kSide = 16 / sizeof(T);
  // NOLINTNEXTLINE(modernize-use-using): GCC ignores the attribute in an alias of a dependent type
  typedef T Row __attribute__((vector_size(16)));
  Row rows[kSide];

  /// Returns the lanes of `a` and `b` from `kFirst` on, by turns.
  template <int kFirst, int... kLanes>
  static Row interleaved(Row a, Row b, std::integer_sequence<int, kLanes...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (kFirst + kLanes / 2 + kLanes % 2 * kSide)...);
  }

  /// Each round interleaves the upper half of the rows with the lower, and log₂ kSide rounds transpose them.
  void transpose() {
    constexpr auto kLanes = std::make_integer_sequence<int, kSide>();
#pragma GCC unroll 4
    for (int round = 1; round < kSide; round *= 2) {
      const Tile old = *this;
#pragma GCC unroll 8
      for (int i = 0; i < kSide / 2; ++i) {
        rows[2 * i] = interleaved<0>(old.rows[i], old.rows[i + kSide / 2], kLanes);
        rows[2 * i + 1] = interleaved<kSide / 2>(old.rows[i], old.rows[i + kSide / 2], kLanes);
      }
    }
  }
};

/// Stores the transpose of `width` rows of `height` voxels, both at least a tile's side. The rows lie `pitch`
/// apart, and those of the result `to_pitch` apart. The last tiles overlap their neighbours.
template <class T>
void transpose(const T* from, i64 pitch, int width, int height, T* to, i64 to_pitch) {
  constexpr int kSide = Tile<T>::kSide;
  for (int next_y = 0; next_y < height; next_y += kSide) {
    const int y = min(next_y, height - kSide);
    for (int next_x = 0; next_x < width; next_x += kSide) {
      const int x = min(next_x, width - kSide);
      Tile<T> tile;
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) memcpy(&tile.rows[i], from + (x + i) * pitch + y, sizeof tile.rows[i]);
      tile.transpose();
#pragma GCC unroll 16
      for (int i = 0; i < kSide; ++i) memcpy(to + (y + i) * to_pitch + x, &tile.rows[i], sizeof tile.rows[i]);
    }
  }
}

/// Fills a box of `to` whose axis `along` follows the source's rows, plane by plane. The rows are first read
/// from end to end into a buffer, which the CPU's prefetcher follows better than it follows tiles.
template <class T>
void transpose_planes(Executor& executor, Strided<T> from, int along, View<T> to, const Box& box) {
  const int across = 3 - along;
  const Int3 size = box.size();
  const i64 height = size[along];
  const Vec3<i64> pitches{1, to.size.x, slice_area(to.size)};
  executor.parallel_for(size[across], [&](i64 begin, i64 end) {
    std::vector<T> rows(size.x * height);
    vectorised([&] {
      for (auto plane = static_cast<int>(begin); plane < end; ++plane) {
        for (int x = 0; x < size.x; ++x) {
          const T* row = from.first + plane * from.strides[across] + x * from.strides.x;
          if (x + kRowsAhead < size.x)
            prefetch_row(row + kRowsAhead * from.strides.x, from.strides[along], size[along]);
          copy_row(row, from.strides[along], size[along], &rows[x * height]);
        }
        transpose(rows.data(), height, size.x, size[along], &to[box.low] + plane * pitches[across],
                  pitches[along]);
      }
    });
  });
}

template <class T>
void copy_rows(Executor& executor, Strided<T> from, View<T> to, const Box& box) {
  const Int3 size = box.size();
  executor.parallel_for(cpu::row_count(size), [&](i64 begin, i64 end) {
    cpu::visit_rows(size, begin, end, [=](int y, int z) {
      const T* row = from.first + y * from.strides.y + z * from.strides.z;
      if (y + kRowsAhead < size.y) prefetch_row(row + kRowsAhead * from.strides.y, from.strides.x, size.x);
      copy_row(row, from.strides.x, size.x, &to[box.low + Int3{0, y, z}]);
    });
  });
}

/// Returns the range [first, end) of the indices i for which origin + i·step lies in [0, count).
std::pair<int, int> indices_within(double origin, double step, int count) {
  const auto [low, high] = std::minmax({-origin / step, (count - 1 - origin) / step});
  return {static_cast<int>(std::ceil(low)), static_cast<int>(std::floor(high)) + 1};
}

}  // namespace

template <class T>
Box rearrange(Executor& executor, std::type_identity_t<View<const T>> from, const AffineTransform& map,
              View<T> to) {
  const auto whole = [](Double3 v) {
    return Int3{static_cast<int>(v.x), static_cast<int>(v.y), static_cast<int>(v.z)};
  };
  Box box;
  Vec3<i64> strides;
  int along = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int source = map.main_axis(axis);
    std::tie(box.low[axis], box.high[axis]) =
        indices_within(map.origin[source], map.axes[axis][source], from.size[source]);
    strides[axis] = offset_of(whole(map.axes[axis]), from.size);
    if (source == 0) along = axis;
  }
  box = box.clipped(Box::whole(to.size));
  if (box.empty()) return {};
  const Strided<T> source{&from[whole(map(to_double(box.low)))], strides};
  if (executor.stream() != nullptr) {
    gather(executor, source, to, box);
  } else if (along == 0 || min(box.size().x, box.size()[along]) < Tile<T>::kSide) {
    copy_rows(executor, source, to, box);
  } else {
    transpose_planes(executor, source, along, to, box);
  }
  return box;
}
template Box rearrange<u8>(Executor&, View<const u8>, const AffineTransform&, View<u8>);
template Box rearrange<u16>(Executor&, View<const u16>, const AffineTransform&, View<u16>);
template Box rearrange<float>(Executor&, View<const float>, const AffineTransform&, View<float>);

}  // namespace gpuseg
