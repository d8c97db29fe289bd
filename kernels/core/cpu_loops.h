// This file runs the parallel loops on the CPU. Threads take ranges of rows, and vectors run along each row.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <vector>

#include "kernels/core/bytes.h"
#include "kernels/core/domain.h"
#include "kernels/core/executor.h"
#include "kernels/core/histogram.h"
#include "kernels/core/vectorised.h"

namespace gpuseg::cpu {

/// Calls `row(y, z)` for the rows [begin, end) of the grid. The functor is copied, so that the compiler can
/// see that no store changes its members.
template <class Row>
void visit_rows(Int3 grid, i64 begin, i64 end, const Row& row) {
  vectorised([&] {
    Row own = row;
    int y = static_cast<int>(begin % grid.y);
    int z = static_cast<int>(begin / grid.y);
    for (i64 left = end - begin, height = grid.y; left > 0; --left) {
      own(y, z);
      if (++y == height) {
        y = 0;
        ++z;
      }
    }
  });
}

inline i64 row_count(Int3 grid) { return is_empty(grid) ? 0 : i64{grid.y} * grid.z; }

/// This table holds each single bit of a word. GCC vectorises a test against it, but not a test after a
/// shift.
inline constexpr auto kSingleBits = [] {
  std::array<u32, kWordBits> bits{};
  for (int i = 0; i < kWordBits; ++i) bits[i] = 1U << i;
  return bits;
}();

/// Each overload of `visit_row` calls `visit` for the positions of a domain that lie in one row.
template <class Visit>
void visit_row(Int3 grid, int y, int z, Visit visit) {
  GPUSEG_INDEPENDENT
  for (int x = 0; x < grid.x; ++x) visit(Int3{x, y, z});
}
template <class Visit>
void visit_row(MaskView mask, int y, int z, Visit visit) {
  for (int w = 0; w < mask.words.size.x; ++w) {
    for (u32 bits = mask.words[{w, y, z}]; bits != 0; bits &= bits - 1)
      visit(Int3{w * kWordBits + lowest_bit(bits), y, z});
  }
}
template <class Visit>
void visit_row(MaskWords domain, int y, int z, Visit visit) {
  for (int w = 0, x = 0; w < domain.mask.words.size.x; ++w, x += kWordBits) {
    const u32 word = domain.mask.words[{w, y, z}];
    if (word == 0) continue;
    const auto run = [&](int count) {
      GPUSEG_INDEPENDENT
      for (int i = 0; i < count; ++i) visit(Int3{x + i, y, z}, (word & kSingleBits[i]) != 0);
    };
    if (x + kWordBits <= domain.mask.size.x) {
      run(kWordBits);
    } else {
      run(domain.mask.size.x - x);
    }
  }
}

template <class Domain, class Op>
void for_each(Executor& executor, Domain domain, const Op& op) {
  executor.parallel_for(row_count(grid_of(domain)), [&](i64 begin, i64 end) {
    visit_rows(grid_of(domain), begin, end,
               [domain, op](int y, int z) { visit_row(domain, y, z, in_row(op, y, z)); });
  });
}

template <class Op>
void scatter(Executor& executor, Int3 grid, int reach, const Op& op) {
  for (const int parity : {0, 1}) {
    executor.parallel_for((ceil_div(grid.z, reach) + 1 - parity) / 2, [&](i64 begin, i64 end) {
      for (i64 first = (2 * begin + parity) * reach; first < 2 * end * reach; first += i64{2} * reach) {
        visit_rows(grid, first * grid.y, min<i64>(first + reach, grid.z) * grid.y, [grid, op](int y, int z) {
          for (int x = 0; x < grid.x; ++x) op(Int3{x, y, z});
        });
      }
    });
  }
}

/// Fills masks from a functor. A vector loop stores a row's answers as bytes, which are then packed into
/// bits.
template <class Domain, class Op, int kCount>
void select(Executor& executor, Domain domain, const Op& op, MaskSet<kCount> out) {
  const int words = out.of[0].words.size.x;
  executor.parallel_for(row_count(grid_of(domain)), [&](i64 begin, i64 end) {
    std::vector<u8> row(i64{words} * kWordBits);
    visit_rows(grid_of(domain), begin, end, [domain, op, out, words, flags = row.data()](int y, int z) {
      visit_row(domain, y, z, [&](Int3 p, auto... /*inside*/) { flags[p.x] = op(p); });
      for (int w = 0; w < words; ++w) {
        u32 allowed = ~0U;
        if constexpr (std::is_same_v<Domain, MaskView>) allowed = domain.words[{w, y, z}];
        if constexpr (std::is_same_v<Domain, MaskWords>) allowed = domain.mask.words[{w, y, z}];
        for (int bit = 0; bit < kCount; ++bit)
          out.of[bit].words[{w, y, z}] = allowed & bits_of_bytes(flags + i64{w} * kWordBits, bit);
      }
    });
  });
}

template <class Domain, class Op>
typename Op::Result reduce(Executor& executor, Domain domain, const Op& op) {
  typename Op::Result total{};
  std::mutex mutex;
  executor.parallel_for(row_count(grid_of(domain)), [&](i64 begin, i64 end) {
    typename Op::Result part{};
    visit_rows(grid_of(domain), begin, end, [domain, op, &part](int y, int z) {
      typename Op::Result row{};
      visit_row(domain, y, z, [&](Int3 p, auto... inside) { op(p, inside..., row); });
      part.merge(row);
    });
    const std::lock_guard lock(mutex);
    total.merge(part);
  });
  return total;
}

/// This class counts a histogram over a range of rows. Neighbouring voxels go to separate tables, since they
/// often share a bin, and each increment would then wait for the one before.
class BinTables {
 public:
  explicit BinTables(int width) : counts_(i64{kTables} * (kHistogramBins + 1)), row_(width) {}

  /// Computes the bins of each row in a vector loop, and then counts them.
  template <class Op>
  void count(Int3 grid, i64 begin, i64 end, const Op& op) {
    visit_rows(grid, begin, end, [grid, op, bins = row_.data(), counts = counts_.data()](int y, int z) {
      int all = kNoBin;
      auto bin = in_row(op, y, z);
      visit_row(grid, y, z, [&](Int3 p) { all &= bins[p.x] = bin(p); });
      for (int x = 0; all != kNoBin && x < grid.x; ++x) add(counts, bins[x], x);
    });
  }
  template <class Op>
  void count(MaskView mask, i64 begin, i64 end, const Op& op) {
    visit_rows(mask.size, begin, end, [mask, op, counts = counts_.data()](int y, int z) {
      visit_row(mask, y, z, [&](Int3 p) { add(counts, in_row(op, y, z)(p), p.x); });
    });
  }

  void add_to(u32* bins) const {
    for (std::size_t i = kTables; i < counts_.size(); ++i) bins[i / kTables - 1] += counts_[i];
  }

 private:
  static constexpr int kTables = 4;

  static void add(u32* counts, int bin, int x) { ++counts[(bin - kNoBin) * kTables + (x & (kTables - 1))]; }

  std::vector<u32> counts_;
  std::vector<int> row_;
};

/// Stores in `below` the kHistogramBins + 1 cumulative counts of the bins `op(p)`, which Histogram reads.
template <class Domain, class Op>
void histogram(Executor& executor, Domain domain, const Op& op, u32* below) {
  std::fill_n(below, kHistogramBins + 1, 0);
  std::mutex mutex;
  executor.parallel_for(row_count(grid_of(domain)), [&](i64 begin, i64 end) {
    BinTables tables(grid_of(domain).x);
    tables.count(domain, begin, end, op);
    const std::lock_guard lock(mutex);
    tables.add_to(&below[1]);
  });
  std::partial_sum(below, below + kHistogramBins + 1, below);
}

}  // namespace gpuseg::cpu
