// Parallel loops that run a functor over a grid, on the CPU or a GPU: for_each, generate, select, reduce
// and histogram. Only reduce and histogram wait for the GPU.
//
// The CPU loops are compiled where they are called. The CUDA loops are only declared here: a `.cu` file
// instantiates them for each functor with the macros of loops.cuh and reduce.cuh, and the link fails if one
// is missing.
#pragma once

#include <mutex>
#include <vector>

#include "kernels/core/vectorised.h"
#include "kernels/core/volume.h"

namespace gpuseg {

inline constexpr int kHistogramBins = 4096;
inline constexpr int kNoBin = -1;

namespace cuda {
template <class Op>
void for_each(const Stream& stream, Int3 grid, const Op& op);
template <class Op>
void select(const Stream& stream, const Op& op, BitView<u32> out);
/// These two wait for their result.
template <class Op>
typename Op::Result reduce(const Stream& stream, Executor& executor, Int3 grid, const Op& op);
template <class Op>
std::vector<i64> histogram(const Stream& stream, Executor& executor, Int3 grid, const Op& op);
}  // namespace cuda

/// Calls `on_gpu(stream)` or `on_cpu()`, or neither if the grid is empty, so no launch is ever sized for an
/// empty grid. `on_gpu` is generic, so a build without CUDA never instantiates it.
template <class OnGpu, class OnCpu>
void dispatch(Executor& executor, Int3 grid, const OnGpu& on_gpu, const OnCpu& on_cpu) {
  if (min(grid.x, min(grid.y, grid.z)) <= 0) return;
  if constexpr (GPUSEG_WITH_CUDA) {
    if (executor.stream() != nullptr) return on_gpu(*executor.stream());
  }
  on_cpu();
}

namespace cpu {

/// Calls `row(y, z)` for rows [begin, end) of the grid. `row` is copied so that the compiler sees that no
/// store can change what it holds.
template <class Row>
void visit_rows(Int3 grid, i64 begin, i64 end, const Row& row) {
  vectorised([&] {
    Row own = row;
    int y = static_cast<int>(begin % grid.y);
    int z = static_cast<int>(begin / grid.y);
    for (i64 left = end - begin, height = grid.y; left > 0; --left) {
      own(y, z);
      if (++y == height) y = 0, ++z;
    }
  });
}

inline i64 row_count(Int3 grid) { return i64{grid.y} * grid.z; }

template <class Op>
void for_each(Executor& executor, Int3 grid, const Op& op) {
  executor.parallel_for(row_count(grid), [&](i64 begin, i64 end) {
    visit_rows(grid, begin, end, [op, width = grid.x](int y, int z) {
      GPUSEG_INDEPENDENT
      for (int x = 0; x < width; ++x) op(Int3{x, y, z});
    });
  });
}

template <class Op>
void select(Executor& executor, const Op& op, BitView<u32> out) {
  executor.parallel_for(row_count(out.size), [&](i64 begin, i64 end) {
    std::vector<u8> row(i64{out.words.size.x} * kWordBits);
    visit_rows(out.size, begin, end, [op, out, flags = row.data()](int y, int z) {
      GPUSEG_INDEPENDENT
      for (int x = 0; x < out.size.x; ++x) flags[x] = op(Int3{x, y, z});
      for (int w = 0; w < out.words.size.x; ++w)
        out.words[{w, y, z}] = pack_flags(flags + i64{w} * kWordBits);
    });
  });
}

template <class Op>
void reduce(Executor& executor, Int3 grid, const Op& op, typename Op::Result& total) {
  std::mutex mutex;
  executor.parallel_for(row_count(grid), [&](i64 begin, i64 end) {
    typename Op::Result part{};
    visit_rows(grid, begin, end, [op, &part, width = grid.x](int y, int z) {
      typename Op::Result row{};
      for (int x = 0; x < width; ++x) op(Int3{x, y, z}, row);
      part.merge(row);
    });
    const std::lock_guard lock(mutex);
    total.merge(part);
  });
}

/// Neighbouring voxels are counted in separate tables, since they often share a bin and each increment would
/// wait for the one before.
struct BinTables {
  static constexpr int kTables = 4;
  u32* counts;

  void add(int bin, int x) const { ++counts[(bin - kNoBin) * kTables + (x & (kTables - 1))]; }
};

/// Sums what `count(begin, end, tables)` finds in each range of rows.
template <class Count>
std::vector<i64> count_bins(Executor& executor, Int3 grid, const Count& count) {
  std::vector<i64> counts(kHistogramBins);
  std::mutex mutex;
  executor.parallel_for(row_count(grid), [&](i64 begin, i64 end) {
    std::vector<u32> tables(i64{BinTables::kTables} * (kHistogramBins + 1));
    count(begin, end, BinTables{tables.data()});
    const std::lock_guard lock(mutex);
    for (std::size_t i = BinTables::kTables; i < tables.size(); ++i)
      counts[i / BinTables::kTables - 1] += tables[i];
  });
  return counts;
}

/// Bins are computed a row at a time in a vector loop, and then counted.
template <class Op>
std::vector<i64> histogram(Executor& executor, Int3 grid, const Op& op) {
  return count_bins(executor, grid, [&](i64 begin, i64 end, BinTables tables) {
    std::vector<int> row(grid.x);
    visit_rows(grid, begin, end, [op, width = grid.x, bins = row.data(), tables](int y, int z) {
      int all = -1;
      GPUSEG_INDEPENDENT
      for (int x = 0; x < width; ++x) all &= bins[x] = op(Int3{x, y, z});
      for (int x = 0; all >= 0 && x < width; ++x) tables.add(bins[x], x);
    });
  });
}

}  // namespace cpu

/// Calls `op(p)` for each position of the grid, in parallel and in any order.
template <class Op>
void for_each(Executor& executor, Int3 grid, const Op& op) {
  dispatch(
      executor, grid, [&](const auto& stream) { cuda::for_each(stream, grid, op); },
      [&] { cpu::for_each(executor, grid, op); });
}

/// Stores what `op(p)` returns.
template <class Op>
struct Store {
  using Value = decltype(std::declval<Op>()(Int3{}));
  Op op;
  View<Value> out;
  GPUSEG_HD void operator()(Int3 p) const { out[p] = op(p); }
};

/// The volume of `op(p)`.
template <class Op>
auto generate(Executor& executor, Int3 grid, const Op& op) {
  Volume<typename Store<Op>::Value> out(executor, grid);
  for_each(executor, grid, Store<Op>{op, out.view()});
  return out;
}

/// The voxels for which `op(p)` holds.
template <class Op>
Mask select(Executor& executor, Int3 grid, const Op& op) {
  Mask out(executor, grid);
  dispatch(
      executor, grid, [&](const auto& stream) { cuda::select(stream, op, out.view()); },
      [&] { cpu::select(executor, op, out.view()); });
  return out;
}

/// Folds the grid with `op(p, result)`. `Op::Result{}` is the identity, and its `merge` must not depend on
/// order: integer sums, minima and maxima.
template <class Op>
typename Op::Result reduce(Executor& executor, Int3 grid, const Op& op) {
  typename Op::Result total{};
  dispatch(
      executor, grid, [&](const auto& stream) { total = cuda::reduce(stream, executor, grid, op); },
      [&] { cpu::reduce(executor, grid, op, total); });
  return total;
}

/// Counts the bins, below kHistogramBins, that `op(p)` returns; kNoBin leaves a voxel out.
/// The grid has fewer than 2³² positions.
template <class Op>
std::vector<i64> histogram(Executor& executor, Int3 grid, const Op& op) {
  std::vector<i64> counts(kHistogramBins);
  dispatch(
      executor, grid, [&](const auto& stream) { counts = cuda::histogram(stream, executor, grid, op); },
      [&] { counts = cpu::histogram(executor, grid, op); });
  return counts;
}

}  // namespace gpuseg
