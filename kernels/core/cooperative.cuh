// This file runs a cooperative program (cooperative.h) as one CUDA kernel whose blocks meet at barriers.
#pragma once

#include <cooperative_groups.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/core/cooperative.h"
#include "kernels/core/loops.cuh"
#include "kernels/core/merge.h"

namespace gpuseg::cuda {

/// A cooperative kernel has at most this many blocks, so that one block can merge the results of all.
inline constexpr int kMaxCooperativeBlocks = kCooperativeThreads;

/// The blocks of a cooperative kernel exchange their results through this global memory.
struct CooperativeScratch {
  struct alignas(16) Slot {
    u8 bytes[64];

    template <class T>
    __device__ T& as() {
      static_assert(sizeof(T) <= sizeof bytes);
      return *reinterpret_cast<T*>(bytes);
    }
  };

  /// The blocks add their histograms up here. The block that reads the sum sets it back to 0 for the next
  /// histogram.
  u32 counts[kHistogramBins];
  Slot parts[kMaxCooperativeBlocks];  // Each block leaves its part of a reduction here.
  /// One block passes a step's result to all the others here. The two slots take turns, so that no block
  /// reads a result that is being overwritten.
  Slot results[2];
};
static_assert(sizeof(CooperativeScratch) <= kCooperativeScratchBytes);

struct ThreadBlock {
  template <class Op>
  __device__ __forceinline__ static void for_each(int count, const Op& op) {
    GPUSEG_NO_UNROLL
    for (int i = thread_index(); i < count; i += kCooperativeThreads) op(i);
    __syncthreads();
  }
};

class CooperativeGrid {
 public:
  __device__ explicit CooperativeGrid(CooperativeScratch& scratch) : scratch_(scratch) {}

  __device__ static void synchronise() { cooperative_groups::this_grid().sync(); }

  template <class Domain = Int3, class Op>
  __device__ __forceinline__ void for_each(Domain domain, const Op& op) {
    Walk<Domain>{domain}(op);
    synchronise();
  }

  template <class Domain, class Op>
  __device__ __forceinline__ void select(Domain domain, const Op& op, BitView<u32> out) {
    select_words(WordWalk<Domain>(domain), op, MaskSet<1>{{out}});
    synchronise();
  }

  template <class Domain = Int3, class Op>
  __device__ __forceinline__ typename Op::Result reduce(Domain domain, const Op& op) {
    using Result = typename Op::Result;
    Result own{};
    Walk<Domain>{domain}([&](Int3 p, auto... inside) { op(p, inside..., own); });
    own = over_block(own);
    if (thread_index() == 0) scratch_.parts[blockIdx.x].as<Result>() = own;
    synchronise();
    return in_one_block([&](ThreadBlock /*block*/) {
      return over_block(threadIdx.x < gridDim.x ? scratch_.parts[threadIdx.x].as<Result>() : Result{});
    });
  }

  /// Each block counts its share of a histogram in shared memory, and then adds that to the global counts.
  template <class Domain, class Op, class Then>
  __device__ __forceinline__ auto histogram(Domain domain, const Op& op, const Then& then) {
    u32* const table = bin_table();
    ThreadBlock::for_each(kHistogramBins, [&](int bin) { table[bin] = 0; });
    Walk<Domain>{domain}([&](Int3 p) {
      if (const int bin = in_row(op, p.y, p.z)(p); bin != kNoBin) atomicAdd(&table[bin], 1);
    });
    __syncthreads();
    for (int bin = thread_index(); bin < kHistogramBins; bin += kCooperativeThreads) {
      if (table[bin] != 0) atomicAdd(&scratch_.counts[bin], table[bin]);
    }
    synchronise();
    return in_one_block([&](ThreadBlock block) {
      accumulate_counts(table);
      return then(block, Histogram(table));
    });
  }

  /// Runs `step` in the first block, and gives every thread the value that the block's first thread returned.
  template <class Step>
  __device__ __forceinline__ auto in_one_block(const Step& step) {
    using Result = decltype(step(ThreadBlock()));
    if constexpr (std::is_void_v<Result>) {
      if (blockIdx.x == 0) step(ThreadBlock());
      synchronise();
    } else {
      Result& shared = scratch_.results[turn_ ^= 1].as<Result>();
      if (blockIdx.x == 0) {
        const Result result = step(ThreadBlock());
        if (thread_index() == 0) shared = result;
      }
      synchronise();
      return Result(shared);
    }
  }

 private:
  template <class Result>
  __device__ __forceinline__ static Result over_block(const Result& own) {
    using BlockReduce = cub::BlockReduce<Result, kCooperativeThreads>;
    __shared__ typename BlockReduce::TempStorage storage;
    return BlockReduce(storage).Reduce(own, Merge{});
  }

  __device__ static u32* bin_table() {
    __shared__ alignas(16) u32 table[kHistogramBins + 1];
    return table;
  }

  /// Stores the cumulative sums of the global counts in `below`, and sets the global counts back to 0.
  __device__ __forceinline__ void accumulate_counts(u32* below) {
    using BlockScan = cub::BlockScan<u32, kCooperativeThreads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ BlockScan::TempStorage storage;
    struct alignas(16) Bins {
      u32 of[kHistogramBins / kCooperativeThreads];
    };
    Bins& counts = reinterpret_cast<Bins*>(scratch_.counts)[thread_index()];
    Bins own = counts;
    counts = {};
    u32 total = 0;
    BlockScan(storage).ExclusiveSum(own.of, own.of, total);
    reinterpret_cast<Bins*>(below)[thread_index()] = own;
    if (thread_index() == 0) below[kHistogramBins] = total;
    __syncthreads();
  }

  CooperativeScratch& scratch_;
  int turn_ = 0;
};

template <class Program>
__global__ void __launch_bounds__(kCooperativeThreads, 1)
    cooperative_kernel(Program program, CooperativeScratch* scratch) {
  load_parameters(program);
  CooperativeGrid threads(*scratch);
  program(threads);
}

template <class Program>
void run(const Stream& stream, i64 positions, const Program& program) {
  constexpr i64 kPositionsPerBlock = i64{4} * kCooperativeThreads;
  const CurrentDevice current(stream.device);
  // The blocks wait for each other, so the GPU must be able to hold all of them at once.
  const int resident =
      stream.multiprocessors * blocks_per_multiprocessor(cooperative_kernel<Program>, kCooperativeThreads);
  const i64 blocks =
      clamp<i64>(ceil_div(positions, kPositionsPerBlock), 1, min(resident, kMaxCooperativeBlocks));
  launch<Residency::kAllBlocks>(cooperative_kernel<Program>, stream, static_cast<unsigned>(blocks),
                                kCooperativeThreads, program,
                                static_cast<CooperativeScratch*>(stream.cooperative_scratch));
}

}  // namespace gpuseg::cuda

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define GPUSEG_PROGRAM(...) template void cuda::run(const Stream&, i64, const __VA_ARGS__&)
#define GPUSEG_PROGRAM_WITH_RESULT(...) GPUSEG_PROGRAM(Returning<__VA_ARGS__>)
// NOLINTEND(bugprone-macro-parentheses)
