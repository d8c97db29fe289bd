#include "kernels/tooth/slab.h"

namespace gpuseg {
namespace {

/// Repeats each decision `bin` times. The usual bins are compile-time constants, so that the loop vectorises.
template <int kBin = 1>
void repeat_each(const Decision* from, int count, int bin, Decision* to) {
  constexpr int kMaxConstantBin = 4;
  if constexpr (kBin <= kMaxConstantBin) {
    if (bin != kBin) return repeat_each<kBin + 1>(from, count, bin, to);
    bin = kBin;
  }
  GPUSEG_INDEPENDENT
  for (i64 i = 0; i < count; ++i) {
    for (int copy = 0; copy < bin; ++copy) to[i * bin + copy] = from[i];
  }
}

/// Fills one row on the CPU. Whole voxels of the overview are repeated directly, and the functor fills the
/// ends of the row.
void expand_row(const ExpandDecisions& op, int y, int z, View<Decision> out) {
  const int first = ceil_div(max(op.origin.x, 0), op.bin);
  const int last = min(op.origin.x + out.size.x, static_cast<int>(op.width)) / op.bin;
  const Int3 at{first, op.origin.y + y, op.origin.z + z};
  Decision* row = out.row(y, z);
  if (!within({0, at.y, at.z}, op.decisions.size)) {
    std::fill_n(row, out.size.x, Decision());
    return;
  }
  const int begin = first < last ? first * op.bin - op.origin.x : 0;
  const int end = begin + max(last - first, 0) * op.bin;
  for (int x = 0; x < begin; ++x) row[x] = op({x, y, z});
  repeat_each(&op.decisions.clamped(at), last - first, op.bin, row + begin);
  for (int x = end; x < out.size.x; ++x) row[x] = op({x, y, z});
}

}  // namespace

Volume<Decision> expand_along_x(Executor& executor, Int3 size, const ExpandDecisions& op) {
  Volume<Decision> out(executor, size);
  const auto expand_rows = [&](i64 begin, i64 end) {
    cpu::visit_rows(size, begin, end, [op, view = out.view()](int y, int z) { expand_row(op, y, z, view); });
  };
  dispatch(
      executor, size,
      [&](const auto& stream) {
        cuda::for_each(stream, size, Store<ExpandDecisions>{op, out.view()});
      },
      [&] { executor.parallel_for(cpu::row_count(size), expand_rows); });
  return out;
}

}  // namespace gpuseg
