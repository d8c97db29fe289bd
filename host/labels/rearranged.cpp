#include "host/labels/rearranged.h"

#include <numeric>
#include <ranges>

#include "kernels/core/grid.h"

namespace gpuseg {
namespace {

/// Rearranges by a map that keeps rows as rows.
LabelRuns with_rows_moved(LabelRuns labels, const AffineTransform& map, Executor& threads) {
  if (map == AffineTransform()) return labels;
  LabelRuns moved(covering(Box::whole(labels.size()), map).size());
  const Box box = covering(labels.box(), map);
  const AffineTransform back = map.inverse();
  const int last = moved.size().x - 1;
  moved.fill_slices(threads, box.low.z, box.size().z, [&](int z, const auto& add) {
    for (int y = box.low.y; y < box.high.y; ++y) {
      const Int3 source = nearest_int(to_float(back(to_double(Int3{0, y, box.low.z + z}))));
      const std::span<const Run> row = labels.row(source.y, source.z);
      if (source.x == 0) {
        for (const Run& run : row) add(run, y);
        continue;
      }
      for (const Run& run : std::views::reverse(row))
        add({static_cast<u16>(last - run.last), static_cast<u16>(last - run.first), run.label}, y);
    }
  });
  return moved;
}

/// Exchanges x and y. A run along y ends wherever two neighbouring rows differ.
LabelRuns transposed(const LabelRuns& labels, Executor& threads) {
  const Box& box = labels.box();
  LabelRuns turned({labels.size().y, labels.size().x, labels.size().z});
  turned.fill_slices(threads, box.low.z, box.size().z, [&](int slice, const auto& add) {
    const int z = box.low.z + slice;
    const auto for_each_change = [&](const auto& visit) {
      for (int y = box.low.y; y <= box.high.y; ++y) {
        for_each_difference(labels.row(y - 1, z), labels.row(y, z),
                            [&](int first, int length, int before, int after) {
                              for (int x = first; x < first + length; ++x)
                                visit(x - box.low.x, y, before, after);
                            });
      }
    };
    // A counting sort puts the runs in the order of their columns.
    std::vector<int> ends(box.size().x + 1);
    for_each_change([&](int x, int /*y*/, int before, int /*after*/) { ends[x + 1] += before != 0 ? 1 : 0; });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    std::vector<Run> runs(ends.back());
    for_each_change([&](int x, int y, int before, int after) {
      if (before != 0) runs[ends[x]++].last = static_cast<u16>(y - 1);
      if (after != 0) runs[ends[x]] = {static_cast<u16>(y), 0, static_cast<u8>(after)};
    });
    for (int x = 0, run = 0; x < box.size().x; ++x) {
      for (; run < ends[x]; ++run) add(runs[run], box.low.x + x);
    }
  });
  return turned;
}

AffineTransform exchanging(int one, int other) {
  AffineTransform exchange;
  std::swap(exchange.axes[one], exchange.axes[other]);
  return exchange;
}

}  // namespace

LabelRuns rearranged(LabelRuns labels, const AffineTransform& map, Executor& threads) {
  const int new_rows = map.inverse().main_axis(0);
  if (new_rows == 0) return with_rows_moved(std::move(labels), map, threads);
  const AffineTransform first = exchanging(1, new_rows);
  return with_rows_moved(transposed(with_rows_moved(std::move(labels), first, threads), threads),
                         map * first * exchanging(0, 1), threads);
}

}  // namespace gpuseg
