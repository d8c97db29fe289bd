// This file has reductions, histograms and prefix sums for the CPU and for a GPU, where CUB and Thrust do
// the work. No function waits for the GPU, and every grid must have fewer than 2³¹ positions.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

namespace cuda {
template <class Domain, class Op>
void reduce(const Stream& stream, Executor& executor, Domain domain, const Op& op, typename Op::Result* out);
/// Stores in `counts` how often each value from 0 to kHistogramBins occurs in `bins`.
void count_bins(const Stream& stream, const Volume<i16>& bins, u32* counts);
void exclusive_scan(const Stream& stream, Volume<u32>& values);
}  // namespace cuda

/// Returns the result of calling `op(p, result)` for each position of the domain. `Op::Result{}` must be the
/// identity, and `Result::merge` must not depend on the order, as with integer sums, minima and maxima.
template <class Domain = Int3, class Op>
Pending<typename Op::Result> reduce(Executor& executor, Domain domain, const Op& op) {
  Volume<typename Op::Result> result(executor, 1);
  dispatch(
      executor, result.size(),
      [&](const auto& stream) { cuda::reduce(stream, executor, domain, op, result.data()); },
      [&] { *result.data() = cpu::reduce(executor, domain, op); });
  return Pending(std::move(result));
}

/// Replaces each value by the sum of the values before it.
inline void exclusive_scan(Volume<u32>& values) {
  u32* const first = values.data();
  dispatch(
      values.executor(), values.size(), [&](const auto& stream) { cuda::exclusive_scan(stream, values); },
      [&] { std::exclusive_scan(first, first + voxel_count(values.size()), first, 0U); });
}

/// Returns where each row's items start in a list of the items of all the rows of a grid, followed by the
/// length of that list. `count({0, y, z})` must return the number of a row's items as a u32.
template <class Count>
Volume<u32> row_offsets(Executor& executor, Int3 grid, const Count& count) {
  const Int3 rows{1, grid.y, grid.z};
  auto offsets = Volume<u32>::zeros(executor, {grid.y * grid.z + 1, 1, 1});
  for_each(executor, rows, Store<Count>{count, {offsets.data(), rows}});
  exclusive_scan(offsets);
  return offsets;
}

/// This functor writes each position's bin to memory, so that one instance of CUB's histogram serves every
/// functor. An instance for each functor would take several times as long to compile.
template <class Op>
struct StoreBin {
  Op op;
  View<i16> bins;

  GPUSEG_HD void operator()(Int3 p) const { bins[p] = static_cast<i16>(op(p)); }
};

/// Returns the cumulative counts of the bins `op(p)` over the domain, in the form that Histogram reads. `op`
/// must return a bin below kHistogramBins, or kNoBin to leave a position out.
template <class Domain = Int3, class Op>
Volume<u32> cumulative_counts(Executor& executor, Domain domain, const Op& op) {
  Volume<u32> counts(executor, kHistogramBins + 1);
  const auto on_gpu = [&](const auto& stream) {
    Volume<i16> bins(executor, grid_of(domain));
    if constexpr (!std::is_same_v<Domain, Int3>)
      executor.fill(bins.data(), static_cast<u8>(kNoBin), bins.bytes());
    if (!is_empty(bins.size())) cuda::for_each(stream, domain, StoreBin<Op>{op, bins.view()});
    cuda::count_bins(stream, bins, counts.data());
    cuda::exclusive_scan(stream, counts);
  };
  dispatch(executor, counts.size(), on_gpu, [&] { cpu::histogram(executor, domain, op, counts.data()); });
  return counts;
}

/// A PendingHistogram is a histogram that the host will read. Dereferencing it waits for the GPU.
struct PendingHistogram {
  Pending<u32> below;
  int bin_width = 1;

  Histogram operator*() const { return Histogram(below.values().data()).in_units(bin_width); }
};

/// Returns the histogram of the bins `op(p)` over the domain. Each bin is `bin_width` units wide.
template <class Domain = Int3, class Op>
PendingHistogram histogram(Executor& executor, Domain domain, const Op& op, int bin_width = 1) {
  return {Pending(cumulative_counts(executor, domain, op)), bin_width};
}

/// Calls `op(Int3{})` once on the executor and returns its value, so that a GPU can work out a few numbers
/// from earlier results without the host. GPUSEG_GENERATE compiles the functor.
template <class Op>
auto evaluate(Executor& executor, const Op& op) {
  return Pending(generate(executor, all_axes(1), op));
}

}  // namespace gpuseg
