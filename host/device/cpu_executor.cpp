#include "host/device/cpu_executor.h"

#include <sys/mman.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <climits>
#include <map>
#include <mutex>
#include <new>

#include "host/core/control_groups.h"
#include "host/core/memory.h"

namespace gpuseg {

int available_threads() {
  // Threads beyond a quota use it up early in each period, and then all of them stand still until the next.
  static const int quota = cpu_quota().value_or(INT_MAX);
  return min(tbb::info::default_concurrency(), quota);
}

namespace {

/// BlockPool is a caching allocator for large blocks. The operating system zeroes fresh pages, which costs
/// more than most operations on them, so blocks use huge pages and are reused. A request that fits no free
/// block grows the next smaller one, or else first unmaps as many free bytes, so the pool stays near its peak
/// use. With mimalloc 2.0.9 in its place, a study of teeth has 22 times as many page faults, or 3 times as
/// many with mimalloc's large pages.
class BlockPool {
 public:
  BlockPool() = default;
  BlockPool(const BlockPool&) = delete;
  BlockPool& operator=(const BlockPool&) = delete;
  ~BlockPool() { unmap_free_blocks(SIZE_MAX); }

  void* allocate(std::size_t bytes) {
    if (bytes < kHugePage / 4) return ::operator new(bytes, kCacheLine);
    const std::lock_guard lock(mutex_);
    bytes = round_up(bytes, bytes >= kHugePage ? kHugePage : kHugePage / 4);
    if (const auto fit = free_.lower_bound(bytes); fit != free_.end()) {
      const auto [size, start] = *fit;
      free_.erase(fit);
      const std::size_t taken = size <= bytes + bytes / 2 ? size : min(round_up(bytes, kHugePage), size);
      if (taken < size) free_.emplace(size - taken, static_cast<u8*>(start) + taken);
      in_use_[start] = taken;
      return start;
    }
    void* memory = MAP_FAILED;
    if (const auto larger = free_.lower_bound(bytes); larger != free_.begin()) {
      const auto smaller = std::prev(larger);
      memory = mremap(smaller->second, smaller->first, bytes, MREMAP_MAYMOVE);
      if (memory != MAP_FAILED) free_.erase(smaller);
    }
    if (memory == MAP_FAILED) {
      unmap_free_blocks(bytes);
      memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (memory == MAP_FAILED) throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    in_use_[memory] = bytes;
    return memory;
  }

  void release(void* memory) {
    const std::lock_guard lock(mutex_);
    if (const auto block = in_use_.extract(memory)) {
      free_.emplace(block.mapped(), memory);
    } else {
      ::operator delete(memory, kCacheLine);
    }
  }

  /// Unmaps free blocks until at most `kept` bytes of them are left.
  void trim(std::size_t kept) {
    const std::lock_guard lock(mutex_);
    std::size_t bytes = 0;
    for (const auto& [size, start] : free_) bytes += size;
    unmap_free_blocks(bytes - min(bytes, kept));
  }

 private:
  static constexpr std::size_t kHugePage = 2 << 20;
  static constexpr std::align_val_t kCacheLine{kCacheLineBytes};

  void unmap_free_blocks(std::size_t bytes) {
    for (std::size_t freed = 0; freed < bytes && !free_.empty();) {
      const auto block = free_.extract(std::prev(free_.end()));
      freed += block.key();
      munmap(block.mapped(), block.key());
    }
  }

  std::mutex mutex_;  // The tasks of a parallel loop may allocate.
  std::multimap<std::size_t, void*> free_;
  std::map<void*, std::size_t> in_use_;
};

/// Shares a fill or a copy among the threads, in pieces of a huge page, since touching a new page costs most.
template <class Piece>
void in_pieces(Executor& executor, std::size_t bytes, const Piece& piece) {
  constexpr i64 kPieceBytes = 2 << 20;
  const auto total = static_cast<i64>(bytes);
  executor.parallel_for(ceil_div(total, kPieceBytes), [&](i64 begin, i64 end) {
    piece(begin * kPieceBytes, min(end * kPieceBytes, total) - begin * kPieceBytes);
  });
}

}  // namespace

struct CpuExecutor::State {
  // TBB starts no more workers than there are cores, and complains if it is asked to.
  explicit State(int threads)
      : arena(min(threads, tbb::info::default_concurrency())), thread_count(threads) {}

  tbb::task_arena arena;
  int thread_count;  // This is the requested number of threads, which may exceed the cores.
  BlockPool pool;
};

CpuExecutor::CpuExecutor(int threads) : state_(std::make_unique<State>(threads)) {}
CpuExecutor::~CpuExecutor() = default;

void* CpuExecutor::allocate(std::size_t bytes) { return state_->pool.allocate(bytes); }
void CpuExecutor::release(void* memory) noexcept { state_->pool.release(memory); }

void CpuExecutor::trim() {
  constexpr std::size_t kKeptBytes = 256 << 20;  // This is enough to label a head at 1 mm.
  state_->pool.trim(kKeptBytes);
}

void CpuExecutor::fill(void* memory, u8 value, std::size_t bytes) {
  in_pieces(*this, bytes,
            [&](i64 first, i64 count) { std::memset(static_cast<u8*>(memory) + first, value, count); });
}

void CpuExecutor::copy(void* to, const void* from, std::size_t bytes) {
  in_pieces(*this, bytes, [&](i64 first, i64 count) {
    std::memcpy(static_cast<u8*>(to) + first, static_cast<const u8*>(from) + first, count);
  });
}

int CpuExecutor::thread_count() const { return state_->thread_count; }

void CpuExecutor::parallel_for(i64 count, const std::function<void(i64, i64)>& body) {
  // A loop is split into this many ranges for each thread, which balances uneven work and is still cheap to
  // set up.
  constexpr int kRangesPerThread = 8;
  if (count <= 0) return;
  if (state_->thread_count == 1 || count == 1) return body(0, count);
  const i64 ranges = min(count, i64{state_->thread_count} * kRangesPerThread);
  state_->arena.execute([&] {
    tbb::parallel_for(
        i64{0}, ranges, [&](i64 i) { body(count * i / ranges, count * (i + 1) / ranges); },
        tbb::simple_partitioner());
  });
}

}  // namespace gpuseg
