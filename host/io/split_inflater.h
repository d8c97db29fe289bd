// Inflates one gzip stream on several threads, with ISA-L.
//
// A batch of the stream is split at the starts of deflate blocks. Each part but the first is inflated as if
// the 32 KiB before it were zeros, which spoils whatever is copied from them. Literals wash those errors out,
// in a scan usually within a megabyte. So each part's decoder then runs on into the next part and mends it,
// until the two agree over a whole window. From there on, both would give the same bytes.
#pragma once

#include <deque>
#include <span>
#include <utility>

#include "kernels/core/executor.h"

struct inflate_state;  // NOLINT(readability-identifier-naming)

namespace gpuseg {

/// While a loan lives, the gzip files that its thread reads are inflated on the executor's threads.
class ThreadLoan {
 public:
  /// The files are those of a scan whose voxels take `scan_bytes`.
  ThreadLoan(Executor& threads, u64 scan_bytes)
      : threads_(threads), scan_bytes_(scan_bytes), outer_(std::exchange(current_, this)) {}
  ThreadLoan(const ThreadLoan&) = delete;
  ThreadLoan& operator=(const ThreadLoan&) = delete;
  ~ThreadLoan() { current_ = outer_; }

  /// A part has room for this many times its stored bytes. A file that grows more is quick to inflate anyway.
  static constexpr int kMaxGrowth = 4;
  /// Returns the threads that this thread may use for a file of so many bytes, or null.
  static Executor* for_file(u64 bytes) {
    return current_ != nullptr && bytes * kMaxGrowth >= current_->scan_bytes_ ? &current_->threads_ : nullptr;
  }

 private:
  static inline thread_local const ThreadLoan* current_ = nullptr;
  Executor& threads_;
  u64 scan_bytes_;
  const ThreadLoan* outer_;
};

class SplitInflater {
 public:
  /// Fills a buffer with the stream's next stored bytes, and returns where they begin. The buffer has a cache
  /// line to spare.
  using Reader = std::function<u8*(u8* buffer, std::size_t bytes)>;

  /// A part has at most `part_bytes` stored bytes.
  explicit SplitInflater(std::size_t part_bytes = 8 << 20);
  ~SplitInflater();

  /// Inflates a batch of the `left` stored bytes, and returns false if they are not worth splitting. `state`
  /// must have used up its input. It goes on from where the batch ends, and may be left with some input.
  /// Damage is left for `state` to find.
  bool inflate(inflate_state& state, u64 left, const Reader& read, Executor& threads);
  /// Moves up to `bytes` of the batch's output to `out`, and returns their number, which is 0 at its end.
  std::size_t take(u8* out, std::size_t bytes);
  /// Returns how many parts have been inflated ahead of their turn, and kept.
  [[nodiscard]] int parts_ahead() const { return parts_ahead_; }

 private:
  class Part;

  /// Allocates up to so many parts, as far as the process may use memory.
  void reserve(std::size_t parts);

  std::size_t part_bytes_;
  int failures_ = 0, parts_ahead_ = 0;
  std::unique_ptr<u8[]> input_;
  std::vector<Part> parts_;
  std::deque<std::span<const u8>> output_;
};

}  // namespace gpuseg
