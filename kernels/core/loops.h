// The parallel loops for_each, scatter, generate and select run a functor over a domain (domain.h), on the
// CPU or on a GPU. None of them waits for the GPU. Reductions and histograms are in reductions.h.
//
// The CPU loops are compiled where they are called. The CUDA loops are only declared here: a `.cu` file
// instantiates them for each functor with the macros of loops.cuh, and the link fails if one is missing.
#pragma once

#include <array>

#include "kernels/core/cpu_loops.h"
#include "kernels/core/pending.h"

namespace gpuseg {

namespace cuda {
template <class Domain, class Op>
void for_each(const Stream& stream, Domain domain, const Op& op);
template <class Domain, class Op, int kCount>
void select(const Stream& stream, Domain domain, const Op& op, MaskSet<kCount> out);
}  // namespace cuda

/// Calls `on_gpu(stream)` or `on_cpu()`, or neither if the grid is empty, so no launch is ever sized for an
/// empty grid. `on_gpu` is generic, so a build without CUDA never instantiates it.
template <class OnGpu, class OnCpu>
void dispatch(Executor& executor, Int3 grid, const OnGpu& on_gpu, const OnCpu& on_cpu) {
  if (is_empty(grid)) return;
  if constexpr (GPUSEG_WITH_CUDA) {
    if (executor.stream() != nullptr) return on_gpu(*executor.stream());
  }
  on_cpu();
}

/// Calls `op` for each position of the domain, in parallel and in any order.
template <class Domain = Int3, class Op>
void for_each(Executor& executor, Domain domain, const Op& op) {
  dispatch(
      executor, grid_of(domain), [&](const auto& stream) { cuda::for_each(stream, domain, op); },
      [&] { cpu::for_each(executor, domain, op); });
}
template <class Op>
void for_each(const Mask& mask, const Op& op) {
  for_each(mask.executor(), mask.view(), op);
}

/// Calls `op` for each position of a grid, like for_each, where it may `accumulate` (atomics.h) into memory
/// that it shares with positions up to `reach` slices away. On the CPU, a thread takes groups of so many
/// slices, and the even groups all end before the odd ones begin.
template <class Op>
void scatter(Executor& executor, Int3 grid, int reach, const Op& op) {
  dispatch(
      executor, grid, [&](const auto& stream) { cuda::for_each(stream, grid, op); },
      [&] { cpu::scatter(executor, grid, reach, op); });
}

/// This functor stores `op(p)` in a volume. Over MaskWords it stores 0 for the voxels outside the mask.
template <class Op>
struct Store {
  using Value = decltype(std::declval<Op>()(Int3{}));
  Op op;
  View<Value> out;

  GPUSEG_HD void load() { load_parameters(op); }
  GPUSEG_HD void operator()(Int3 p) const { out[p] = op(p); }
  GPUSEG_HD void operator()(Int3 p, bool inside) const requires std::is_arithmetic_v<Value> {
    const Value value = op(p);
    out[p] = inside ? value : Value();
  }
};

/// Returns a new volume that holds `op(p)` at each position of the grid.
template <class Op>
auto generate(Executor& executor, Int3 grid, const Op& op) {
  Volume<typename Store<Op>::Value> out(executor, grid);
  for_each(executor, grid, Store<Op>{op, out.view()});
  return out;
}
/// Returns a new volume that holds `op(p)` inside the mask and 0 outside it. `op` is also called for some
/// voxels beside the mask.
template <class Op>
auto generate(const Mask& mask, const Op& op) {
  auto out = Volume<typename Store<Op>::Value>::zeros(mask.executor(), mask.size());
  for_each(mask.executor(), MaskWords{mask.view()}, Store<Op>{op, out.view()});
  return out;
}

/// Returns `kCount` masks, of which mask i holds the voxels of the domain where `op(p)` has bit i set.
template <int kCount, class Domain, class Op>
std::array<Mask, kCount> select_each(Executor& executor, Domain domain, const Op& op) {
  std::array<Mask, kCount> masks;
  MaskSet<kCount> out;
  for (int i = 0; i < kCount; ++i) out.of[i] = (masks[i] = Mask(executor, grid_of(domain))).view();
  dispatch(
      executor, grid_of(domain), [&](const auto& stream) { cuda::select(stream, domain, op, out); },
      [&] { cpu::select(executor, domain, op, out); });
  return masks;
}

/// Returns the mask of the voxels of the domain for which `op(p)` is true.
template <class Domain = Int3, class Op>
Mask select(Executor& executor, Domain domain, const Op& op) {
  return std::move(select_each<1>(executor, domain, op)[0]);
}
template <class Op>
Mask select(const Mask& mask, const Op& op) {
  return select(mask.executor(), mask.view(), op);
}

}  // namespace gpuseg
