// A team (cooperative.h) as one cooperative CUDA kernel, with a block on each multiprocessor.
#pragma once

#include <cooperative_groups.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "kernels/core/cooperative.h"
#include "kernels/core/loops.cuh"

namespace gpuseg::cuda {

inline constexpr int kTeamThreads = 512;

struct Merge {
  template <class Result>
  GPUSEG_HD Result operator()(Result a, const Result& b) const {
    a.merge(b);
    return a;
  }
};

struct TeamScratch {
  struct alignas(16) Slot {
    u8 bytes[64];

    template <class T>
    __device__ T& as() {
      static_assert(sizeof(T) <= sizeof bytes);
      return *reinterpret_cast<T*>(bytes);
    }
  };

  u32 counts[kHistogramBins];  // all 0 between histograms
  Slot parts[kTeamThreads];    // of a reduction, from each block
  Slot results[2];             // two take turns, so that one is never written while a block still reads it
};
static_assert(sizeof(TeamScratch) <= kTeamScratchBytes);

struct Block {
  template <class Op>
  __device__ __forceinline__ static void for_each(int count, const Op& op) {
    GPUSEG_NO_UNROLL
    for (int i = thread_index(); i < count; i += kTeamThreads) op(i);
    __syncthreads();
  }
};

class CooperativeGrid {
 public:
  __device__ explicit CooperativeGrid(TeamScratch& scratch) : scratch_(scratch) {}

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
    return alone([&](Block /*block*/) {
      return over_block(threadIdx.x < gridDim.x ? scratch_.parts[threadIdx.x].as<Result>() : Result{});
    });
  }

  /// Each block counts in shared memory. cub::DeviceHistogram counts this many bins in global memory, which
  /// touches seven times as many sectors.
  template <class Domain, class Op, class Then>
  __device__ __forceinline__ auto histogram(Domain domain, const Op& op, const Then& then) {
    u32* const table = bin_table();
    Block::for_each(kHistogramBins, [&](int bin) { table[bin] = 0; });
    Walk<Domain>{domain}([&](Int3 p) {
      if (const int bin = in_row(op, p.y, p.z)(p); bin != kNoBin) atomicAdd(&table[bin], 1);
    });
    __syncthreads();
    for (int bin = thread_index(); bin < kHistogramBins; bin += kTeamThreads) {
      if (table[bin] != 0) atomicAdd(&scratch_.counts[bin], table[bin]);
    }
    synchronise();
    return alone([&](Block block) {
      accumulate_counts(table);
      return then(block, Histogram(table));
    });
  }

  /// The first block takes the step, and all get its first thread's result.
  template <class Step>
  __device__ __forceinline__ auto alone(const Step& step) {
    using Result = decltype(step(Block()));
    if constexpr (std::is_void_v<Result>) {
      if (blockIdx.x == 0) step(Block());
      synchronise();
    } else {
      Result& shared = scratch_.results[turn_ ^= 1].as<Result>();
      if (blockIdx.x == 0) {
        const Result result = step(Block());
        if (thread_index() == 0) shared = result;
      }
      synchronise();
      return Result(shared);
    }
  }

 private:
  template <class Result>
  __device__ __forceinline__ static Result over_block(const Result& own) {
    using BlockReduce = cub::BlockReduce<Result, kTeamThreads>;
    __shared__ typename BlockReduce::TempStorage storage;
    return BlockReduce(storage).Reduce(own, Merge{});
  }

  __device__ static u32* bin_table() {
    __shared__ alignas(16) u32 table[kHistogramBins + 1];
    return table;
  }

  /// Moves the team's counts into `below` as cumulative ones.
  __device__ __forceinline__ void accumulate_counts(u32* below) {
    using BlockScan = cub::BlockScan<u32, kTeamThreads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ BlockScan::TempStorage storage;
    struct alignas(16) Bins {
      u32 of[kHistogramBins / kTeamThreads];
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

  TeamScratch& scratch_;
  int turn_ = 0;
};

template <class Program>
__global__ void __launch_bounds__(kTeamThreads, 1) team_kernel(Program program, TeamScratch* scratch) {
  load_parameters(program);
  CooperativeGrid team(*scratch);
  program(team);
}

template <class Program>
void run(const Stream& stream, i64 positions, const Program& program) {
  constexpr i64 kPositionsPerBlock = i64{4} * kTeamThreads;
  const i64 blocks =
      clamp<i64>(ceil_div(positions, kPositionsPerBlock), 1, min(stream.multiprocessors, kTeamThreads));
  launch<Residency::kAllBlocks>(team_kernel<Program>, stream, static_cast<unsigned>(blocks), kTeamThreads,
                                program, static_cast<TeamScratch*>(stream.team_scratch));
}

}  // namespace gpuseg::cuda

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define GPUSEG_PROGRAM(...) template void cuda::run(const Stream&, i64, const __VA_ARGS__&)
#define GPUSEG_PROGRAM_WITH_RESULT(...) GPUSEG_PROGRAM(Returning<__VA_ARGS__>)
#define GPUSEG_REDUCE(Domain, Op) GPUSEG_PROGRAM_WITH_RESULT(Reduce<Domain, Op>)
#define GPUSEG_HISTOGRAM(Domain, Op) GPUSEG_PROGRAM(CountBins<Domain, Op>)
// NOLINTEND(bugprone-macro-parentheses)
