// These functions find the machine's GPUs and make executors on them, without exposing any CUDA type.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/core/executor.h"

namespace gpuseg {

struct Gpu {
  int index = 0;
  std::string name;
  int major = 0, minor = 0;  // The GPU's compute capability is `major`.`minor`.
  std::size_t memory_bytes = 0;
};

struct GpuSurvey {
  std::vector<Gpu> gpus;
  std::string problem;  // `problem` says why there is no GPU, or why one was left out.
};

/// Lists the machine's GPUs. It makes no CUDA context and throws nothing.
GpuSurvey find_gpus();

/// Makes the GPU's context. Throws CudaError if the GPU is busy, full or faulted, or cannot run this build's
/// kernels.
void probe_gpu(int gpu);

/// A thread that spins notices soonest that its GPU is done. One that sleeps leaves its core to another scan.
enum class Waiting { kSpins, kSleeps };

/// Returns an executor with a stream of its own. The calling thread's current device stays unchanged.
std::unique_ptr<Executor> make_cuda_executor(int gpu, int host_threads, Waiting waiting = Waiting::kSpins);

/// Describes one GPU without querying the others. Throws CudaError if there is no such GPU.
Gpu gpu_at(int index);

/// Makes `stream` wait for all the work queued so far on `other`, which is any stream of the same GPU.
void follow(const Stream& stream, void* other);

/// Allocates GPU memory that may outlive every executor. Freeing it waits for the whole GPU, so it is safe to
/// drop while a stream still uses it.
std::shared_ptr<void> allocate_result(int gpu, std::size_t bytes);

/// Returns pinned host memory that every GPU can reach, from those buffers that the GPU `gpu` keeps for
/// reuse. It must not be dropped while a copy still uses it.
std::shared_ptr<void> allocate_pinned(int gpu, std::size_t bytes);
/// These queue a copy between pinned memory and the stream's GPU, and do not wait.
void queue_upload(const Stream& stream, void* to, const void* pinned, std::size_t bytes);
void queue_download(const Stream& stream, void* pinned, const void* from, std::size_t bytes);

/// While a range lives, a profiler's timeline shows its name for this thread.
struct ProfileRange {
  explicit ProfileRange(const char* name);
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange();  // NOLINT(performance-trivially-destructible): it ends the range in a build with CUDA.
};

}  // namespace gpuseg
