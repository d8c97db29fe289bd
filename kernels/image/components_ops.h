// These functors find connected components by a union-find whose nodes are the runs of set bits in a mask's
// words.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/core/cooperative.h"
#include "kernels/image/components.h"
#include "kernels/image/mask_ops.h"

namespace gpuseg {

/// Runs are numbered as the first run of every word, then the second run of every word, and so on. Most words
/// have one or two, so the tables are touched densely at their start and hardly at all further on.
struct Runs {
  static constexpr int kMaxInWord = kWordBits / 2;
  MaskView mask;
  u32 invert = 0;  // With all bits set, this selects the runs of the mask's complement.

  GPUSEG_HD u32 word(Int3 w) const { return (mask.words[w] ^ invert) & mask.valid_bits(w.x); }
  GPUSEG_HD int node(Int3 w, int rank) const {
    return static_cast<int>(rank * voxel_count(mask.words.size) + offset_of(w, mask.words.size));
  }
  /// Returns the number, counted from 0, of the run in `bits` that holds the set bit at position `bit`.
  GPUSEG_HD static int rank_at(u32 bits, int bit) {
    return count_bits(bits & ~(bits << 1) & (~0U >> (31 - bit))) - 1;
  }
  /// Calls `visit(node, bits)` for each run of a word.
  template <class Visit>
  GPUSEG_HD void each(Int3 w, const Visit& visit) const {
    int rank = 0;
    for (u32 left = word(w); left != 0; ++rank) {
      const u32 run = left & ~(left + (left & (0U - left)));  // The carry clears exactly the lowest run.
      visit(node(w, rank), run);
      left ^= run;
    }
  }
};

/// This is the union-find forest. A node's parent only ever decreases, so a stale read costs a step and never
/// gives a wrong root.
struct Forest {
  View<int> parents;

  GPUSEG_HD int root(int node) const {
    for (int parent = atomic_load(parents[node]); parent != node;) {
      const int next = atomic_load(parents[parent]);
      if (next != parent) atomic_min(parents[node], next);
      node = parent;
      parent = next;
    }
    return node;
  }
  GPUSEG_HD void join(int a, int b) const {
    for (a = root(a), b = root(b); a != b;) {
      const int high = max(a, b);
      const int low = min(a, b);
      const int before = atomic_min(parents[high], low);
      if (before == high) return;
      a = root(before);  // Another thread linked `high` first, so its new parent is joined instead.
      b = root(low);
    }
  }
};

/// This functor makes each run its own root, with a value of 0.
struct InitialiseRuns {
  Runs runs;
  Forest forest;
  View<int> values;

  GPUSEG_HD void operator()(Int3 w) const {
    runs.each(w, [&](int node, u32) {
      forest.parents[node] = node;
      values[node] = 0;
    });
  }
};

/// This functor unites each run with the runs that it touches in the previous word, row and slice. It skips a
/// contact whose two sides also meet one step back along x or y, since they are united there.
struct JoinRuns {
  Runs runs;
  Forest forest;

  GPUSEG_HD void operator()(Int3 w) const {
    const u32 own = runs.word(w);
    if (own == 0) return;
    const auto word_back = [&](Int3 step) {
      return w.x >= step.x && w.y >= step.y && w.z >= step.z ? runs.word(w - step) : 0;
    };
    const u32 left = word_back({1, 0, 0});
    const u32 before = word_back({0, 1, 0});
    const u32 continues = own & left >> 31;
    GPUSEG_NO_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Int3 step{axis == 0 ? 1 : 0, axis == 1 ? 1 : 0, axis == 2 ? 1 : 0};
      const u32 other = axis == 0 ? left : axis == 1 ? before : word_back(step);
      u32 starts = axis == 0 ? continues : own & other & ~((own & other) << 1);
      if (axis == 2 && starts != 0) starts &= ~(before & word_back({0, 1, 1}));
      if (axis > 0 && (starts & continues) != 0) starts &= ~(word_back(step + Int3{1, 0, 0}) >> 31);
      for (; starts != 0; starts &= starts - 1) {
        const int bit = lowest_bit(starts);
        forest.join(runs.node(w, Runs::rank_at(own, bit)),
                    runs.node(w - step, Runs::rank_at(other, axis == 0 ? 31 : bit)));
      }
    }
  }
};

/// Calls `visit(node)` for each root among the runs of a row.
template <class Visit>
GPUSEG_HD void for_each_root(const Runs& runs, const Forest& forest, Int3 row, const Visit& visit) {
  for (Int3 w = row; w.x < runs.mask.words.size.x; ++w.x) {
    runs.each(w, [&](int node, u32) {
      if (forest.parents[node] == node) visit(node);
    });
  }
}

struct CountRoots {
  Runs runs;
  Forest forest;

  GPUSEG_HD u32 operator()(Int3 row) const {
    u32 count = 0;
    for_each_root(runs, forest, row, [&](int /*node*/) { ++count; });
    return count;
  }
};

/// This functor gives the roots in each row consecutive slots, starting from that row's offset.
struct NumberRoots {
  Runs runs;
  Forest forest;
  View<const u32> offsets;
  View<int> slots;

  GPUSEG_HD void operator()(Int3 row) const {
    const u32* offset = &offsets[row];
    if (offset[0] == offset[1]) return;
    auto next = static_cast<int>(offset[0]);
    for_each_root(runs, forest, row, [&](int node) { slots[node] = next++; });
  }
};

/// This functor copies each root's slot to the runs under it, and measures each component's volume and box.
struct DescribeRuns {
  Runs runs;
  Forest forest;
  View<int> slots;
  View<Component> table;

  GPUSEG_HD void operator()(Int3 w) const {
    runs.each(w, [&](int node, u32 bits) {
      const int root = forest.root(node);
      const int slot = slots[root];
      Component& component = table[slot];
      if (node == root) {
        component.root = root;
        component.slot = slot;
      } else {
        slots[node] = slot;
      }
      atomic_add(component.voxels, count_bits(bits));
      const Box box = box_of_bits(w, bits);
      GPUSEG_UNROLL
      // Few runs widen the box, so a plain load saves most of the atomics.
      for (int axis = 0; axis < 3; ++axis) {
        if (box.low[axis] < atomic_load(component.box.low[axis]))
          atomic_min(component.box.low[axis], box.low[axis]);
        if (box.high[axis] > atomic_load(component.box.high[axis]))
          atomic_max(component.box.high[axis], box.high[axis]);
      }
    });
  }
};

/// This functor counts, at each component's root, the component's voxels that lie in `counted`, and finds the
/// largest count. It runs over rows and adds a row's share of a component in one atomic, since many threads
/// contend for a large component's root.
struct CountComponentVoxels {
  struct Result {
    int largest = 0;

    GPUSEG_HD void merge(const Result& other) { largest = max(largest, other.largest); }
  };
  Runs runs;
  Forest forest;
  /// Only the voxels in this mask are counted or, if it is null, those on the grid's border.
  MaskView counted;
  int count_limit;  // A component's count may stop growing once it reaches this limit.
  View<int> counts;

  GPUSEG_HD u32 counted_bits(Int3 w) const {
    if (counted.words.data != nullptr) return counted.words[w];
    const Int3 size = runs.mask.size;
    if (w.y == 0 || w.z == 0 || w.y + 1 == size.y || w.z + 1 == size.z) return ~0U;
    return ~bits_below(size.x - 1 - w.x * kWordBits) | (w.x == 0 ? 1 : 0);
  }
  GPUSEG_HD void operator()(Int3 w, Result& result) const {
    int root = 0;
    int voxels = 0;
    const auto add = [&] {
      if (voxels > 0 && atomic_load(counts[root]) < count_limit)
        result.merge({atomic_add(counts[root], voxels) + voxels});
      voxels = 0;
    };
    for (; w.x < runs.mask.words.size.x; ++w.x) {
      const u32 wanted = counted_bits(w);
      if (wanted == 0) continue;
      runs.each(w, [&](int node, u32 bits) {
        if ((bits & wanted) == 0) return;
        if (const int own = forest.root(node); own != root) {
          add();
          root = own;
        }
        voxels += count_bits(bits & wanted);
      });
    }
    add();
  }
};

struct KeepLargeComponents {
  Runs runs;
  Forest forest;
  View<const int> counts;
  int min_voxels;
  View<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    u32 word = 0;
    runs.each(w, [&](int node, u32 bits) { word |= counts[forest.root(node)] >= min_voxels ? bits : 0; });
    out[w] = (word ^ runs.invert) & runs.mask.valid_bits(w.x);
  }
};

/// This program keeps the components that have at least `min_voxels` voxels in `counted`, and at least
/// `min_share` of the largest such count. If the runs come from the mask's complement, the result is
/// complemented too. The program is cooperative because its last step needs that largest count.
struct FilterComponents {
  Runs runs;
  Forest forest;
  View<int> counts;
  MaskView counted;
  int min_voxels;
  float min_share;
  View<u32> out;

  template <class CooperativeGrid>
  GPUSEG_COOPERATIVE void operator()(CooperativeGrid& threads) const {
    threads.for_each(out.size, InitialiseRuns{runs, forest, counts});
    threads.for_each(out.size, JoinRuns{runs, forest});
    const int largest =
        threads
            .reduce({1, out.size.y, out.size.z},
                    CountComponentVoxels{runs, forest, counted, min_share > 0 ? INT_MAX : min_voxels, counts})
            .largest;
    const int least = max(min_voxels, static_cast<int>(ceil(double{min_share} * largest)));
    threads.for_each(out.size, KeepLargeComponents{runs, forest, counts, least, out});
  }
};

struct KeepRuns {
  Runs runs;
  View<const int> slots;
  View<const u8> wanted;
  View<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    u32 word = 0;
    runs.each(w, [&](int node, u32 bits) { word |= wanted[slots[node]] != 0 ? bits : 0; });
    out[w] = word;
  }
};

}  // namespace gpuseg
