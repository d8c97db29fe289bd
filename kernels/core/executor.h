// The processor that operations run on: its memory, and its threads or its CUDA stream.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "kernels/core/portable.h"

struct CUstream_st;

namespace gpuseg {

/// Zeroed GPU memory through which the blocks of a team exchange their results. cooperative.cuh lays it out.
inline constexpr std::size_t kTeamScratchBytes = 64 << 10;

/// A CUDA stream, its GPU, and that GPU's size for choosing grids.
struct Stream {
  CUstream_st* handle = nullptr;
  int device = 0;
  int multiprocessors = 0;
  void* team_scratch = nullptr;
};

/// Bytes of an executor's memory that the host has asked for.
struct Download {
  const void* source = nullptr;
  std::size_t bytes = 0;
  const void* arrived = nullptr;  // where the host can read them, once it can
  std::vector<std::max_align_t> storage = {};
};

/// Operations run in the order they are issued. On a GPU only `read` and `wait` wait for the stream. One host
/// thread uses an executor at a time.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Null on the CPU.
  [[nodiscard]] virtual const Stream* stream() const = 0;

  /// An executor on the host's threads and memory, for work on what is there already. It may be this one.
  virtual Executor& host() = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void fill(void* memory, u8 value, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Uploads: calls `producer` with a host buffer to fill, which then becomes the content of `memory`. The
  /// buffer is `memory` itself on the CPU and pinned memory for a GPU, so neither makes a spare copy.
  virtual void write(void* memory, std::size_t bytes, const std::function<void(void*)>& producer) = 0;
  /// Downloads: waits for earlier work, then calls `consumer` with a host buffer that holds the bytes.
  virtual void read(const void* memory, std::size_t bytes,
                    const std::function<void(const void*)>& consumer) = 0;
  /// Does not wait. The bytes arrive with the next `read` or `wait`, unless the request is dropped before.
  virtual std::shared_ptr<const Download> request(const void* memory, std::size_t bytes) = 0;
  virtual void wait() = 0;

  /// Splits [0, count) into ranges for the host's threads, and returns when all are done.
  virtual void parallel_for(i64 count, const std::function<void(i64 begin, i64 end)>& body) = 0;
};

}  // namespace gpuseg
