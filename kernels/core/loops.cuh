// This file implements the loops of loops.h in CUDA, and has the macros that compile them for a functor. The
// kernels are our own because Thrust's loops can neither skip a mask's empty words, nor share work along a
// row, nor pack a warp's answers into the word of a mask.
#pragma once

#include "kernels/core/loops.h"
#include "kernels/core/walk.cuh"

namespace gpuseg::cuda {

inline constexpr int kLoopThreads = 256;

// This kernel has no launch bounds, since with them the assembler spills registers to reach full occupancy.
template <class Domain, class Op>
__global__ void for_each_kernel(Walk<Domain> walk, Op op) {
  load_parameters(op);
  walk(op);
}

template <class Domain, class Op, int kCount>
__global__ void __launch_bounds__(kLoopThreads)
    select_kernel(WordWalk<Domain> walk, Op op, MaskSet<kCount> out) {
  load_parameters(op);
  select_words(walk, op, out);
}

/// Returns the number of blocks for a loop, which is at most enough to fill the GPU twice over. More blocks
/// would only repeat each thread's set-up.
inline unsigned loop_blocks(const Stream& stream, u32 threads) {
  constexpr int kBlocksPerMultiprocessor = 16;
  return min<u32>(ceil_div<u32>(threads, kLoopThreads), kBlocksPerMultiprocessor * stream.multiprocessors);
}

template <class Domain, class Op>
void for_each(const Stream& stream, Domain domain, const Op& op) {
  const Walk<Domain> walk(domain);
  launch(for_each_kernel<Domain, Op>, stream, loop_blocks(stream, walk.threads()), kLoopThreads, walk, op);
}

template <class Domain, class Op, int kCount>
void select(const Stream& stream, Domain domain, const Op& op, MaskSet<kCount> out) {
  const WordWalk<Domain> walk(domain);
  launch(select_kernel<Domain, Op, kCount>, stream, loop_blocks(stream, walk.threads()), kLoopThreads, walk,
         op, out);
}

}  // namespace gpuseg::cuda

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define GPUSEG_FOR_EACH(Domain, Op) template void cuda::for_each(const Stream&, Domain, const Op&)
#define GPUSEG_GENERATE(Domain, Op) GPUSEG_FOR_EACH(Domain, Store<Op>)
#define GPUSEG_HISTOGRAM(Domain, Op) GPUSEG_FOR_EACH(Domain, StoreBin<Op>)
#define GPUSEG_SELECT_EACH(Domain, Op, count) \
  template void cuda::select(const Stream&, Domain, const Op&, MaskSet<count>)
#define GPUSEG_SELECT(Domain, Op) GPUSEG_SELECT_EACH(Domain, Op, 1)
// NOLINTEND(bugprone-macro-parentheses)
