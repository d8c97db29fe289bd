// These small kernels are compiled by nvcc, and their arguments decide whether they are correct or faulty.
#pragma once

#include "kernels/core/executor.h"

namespace gpuseg::planted {

inline constexpr int kThreads = 64;

/// Reverses kThreads numbers through shared memory.
void reverse(const Stream& stream, int* values, bool with_barrier);
/// Each of `threads` threads adds 1 to a counter in shared memory.
void count(const Stream& stream, int* total, int threads, bool atomically);
/// Each lane reads its neighbour's number from shared memory.
void swap_neighbours(const Stream& stream, int* values, bool with_warp_barrier);
/// Writes shared element 0 of 4, and reads element `index`.
void read_shared(const Stream& stream, int* out, int index);
/// Copies one number for each thread.
void copy(const Stream& stream, const int* from, int* to, unsigned blocks, unsigned threads, int stride = 1);
/// Copies 16 bytes with one load.
void copy_wide(const Stream& stream, const int* from, int* to);
void divide(const Stream& stream, int* value, int divisor);
/// The threads from `first_stray` wait at a barrier of their own, while the others wait at another or vote.
void part_ways(const Stream& stream, int* values, int first_stray, bool vote);
/// Lane i loops i times, and then each lane stores the mask of the lanes that are active with it.
void diverge_and_meet(const Stream& stream, int* values);
/// In a cooperative launch, each block writes its own number and then copies the next block's number into the
/// second half of `values`.
void pass_on(const Stream& stream, int* values, unsigned blocks, bool with_barrier);

/// Makes CUB count the GPUs, which it does only once in a process, and returns that count.
int count_devices_in_cub();

}  // namespace gpuseg::planted
