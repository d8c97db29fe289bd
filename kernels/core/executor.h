// The processor that operations run on: its memory, and its threads or its CUDA stream.
#pragma once

#include <cstddef>
#include <functional>

#include "kernels/core/portable.h"

struct CUstream_st;

namespace gpuseg {

/// A CUDA stream, its GPU, and that GPU's size for choosing grids.
struct Stream {
  CUstream_st* handle = nullptr;
  int device = 0;
  int multiprocessors = 0;
};

/// Work takes effect in the order it is given. On a GPU only `read` and `wait` block the caller.
/// One host thread uses an executor at a time.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  /// Null on the CPU.
  [[nodiscard]] virtual const Stream* stream() const = 0;

  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void fill(void* memory, u8 value, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Lends `producer` host memory to fill, which then becomes the content of `memory`. The CPU lends
  /// `memory` itself and a GPU a pinned buffer, so neither makes a spare copy.
  virtual void write(void* memory, std::size_t bytes, const std::function<void(void*)>& producer) = 0;
  /// The reverse of `write`.
  virtual void read(const void* memory, std::size_t bytes,
                    const std::function<void(const void*)>& consumer) = 0;
  virtual void wait() = 0;

  /// Shares [0, count) among the host's threads as ranges, and returns when all are done.
  virtual void parallel_for(i64 count, const std::function<void(i64 begin, i64 end)>& body) = 0;
};

}  // namespace gpuseg
