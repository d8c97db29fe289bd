// Functors behind components.h: a union-find whose nodes are the runs of set bits in each word of a mask.
#pragma once

#include "kernels/core/atomics.h"
#include "kernels/image/components.h"
#include "kernels/image/mask_ops.h"

namespace gpuseg {

/// Runs are numbered as the first run of every word, then the second run of every word, and so on. Most words
/// have one or two, so the tables are touched densely at their start and hardly at all further on.
struct Runs {
  static constexpr int kMaxInWord = kWordBits / 2;
  MaskView mask;

  GPUSEG_HD int node(Int3 w, int rank) const {
    return static_cast<int>(rank * voxel_count(mask.words.size) + offset_of(w, mask.words.size));
  }
  /// The run that holds a set bit.
  GPUSEG_HD int node_at(Int3 w, int bit) const {
    const u32 word = mask.words[w];
    return node(w, count_bits(word & ~(word << 1) & (~0U >> (31 - bit))) - 1);
  }
  /// Calls `visit(node, bits)` for each run of a word.
  template <class Visit>
  GPUSEG_HD void each(Int3 w, const Visit& visit) const {
    int rank = 0;
    for (u32 left = mask.words[w]; left != 0; ++rank) {
      const u32 run = left & ~(left + (left & (0U - left)));  // the carry clears exactly the lowest run
      visit(node(w, rank), run);
      left ^= run;
    }
  }
};

/// Parents only ever decrease, so a stale read costs a step and never gives a wrong root.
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
      a = root(before);  // another thread linked `high` first, so its new parent is joined instead
      b = root(low);
    }
  }
};

/// Makes each run its own root, with a value of 0.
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

/// Unites each run with those that it touches in the previous word, row and slice.
struct JoinRuns {
  Runs runs;
  Forest forest;

  GPUSEG_HD void join_rows(Int3 w, Int3 other) const {
    const u32 shared = runs.mask.words[w] & runs.mask.words[other];
    for (u32 starts = shared & ~(shared << 1); starts != 0; starts &= starts - 1) {
      forest.join(runs.node_at(w, lowest_bit(starts)), runs.node_at(other, lowest_bit(starts)));
    }
  }
  GPUSEG_HD void operator()(Int3 w) const {
    if (runs.mask.words[w] == 0) return;
    const Int3 left = w - Int3{1, 0, 0};
    if (w.x > 0 && (runs.mask.words[w] & runs.mask.words[left] >> 31) != 0)
      forest.join(runs.node(w, 0), runs.node_at(left, 31));
    if (w.y > 0) join_rows(w, w - Int3{0, 1, 0});
    if (w.z > 0) join_rows(w, w - Int3{0, 0, 1});
  }
};

/// Gives each root the next free slot.
struct NumberRoots {
  Runs runs;
  Forest forest;
  View<int> slots;
  View<int> count;

  GPUSEG_HD void operator()(Int3 w) const {
    runs.each(w, [&](int node, u32) {
      if (forest.parents[node] == node) slots[node] = atomic_add(count[0], 1);
    });
  }
};

/// Copies each root's slot to its runs, and measures the components.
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
      for (int axis = 0; axis < 3; ++axis) {  // few runs widen the box, so test before the atomic
        if (box.low[axis] < atomic_load(component.box.low[axis]))
          atomic_min(component.box.low[axis], box.low[axis]);
        if (box.high[axis] > atomic_load(component.box.high[axis]))
          atomic_max(component.box.high[axis], box.high[axis]);
      }
    });
  }
};

/// Counts, at each component's root, its voxels that are in `counted`, and finds the largest count.
struct CountComponentVoxels {
  Runs runs;
  Forest forest;
  MaskView counted;
  int count_limit;  // counting may stop here, which avoids contention on a large component's root
  View<int> counts;
  View<int> largest;

  GPUSEG_HD void operator()(Int3 w) const {
    runs.each(w, [&](int node, u32 bits) {
      const int voxels = count_bits(bits & counted.words[w]);
      if (voxels == 0) return;
      int& total = counts[forest.root(node)];
      if (atomic_load(total) >= count_limit) return;
      const int count = atomic_add(total, voxels) + voxels;
      if (count > atomic_load(largest[0])) atomic_max(largest[0], count);
    });
  }
};

struct KeepLargeComponents {
  Runs runs;
  Forest forest;
  View<const int> counts;
  View<const int> largest;
  int min_voxels;
  double min_share;
  View<u32> out;

  GPUSEG_HD void operator()(Int3 w) const {
    u32 word = 0;
    runs.each(w, [&](int node, u32 bits) {
      const int count = counts[forest.root(node)];
      word |= count >= min_voxels && count >= min_share * largest[0] ? bits : 0;
    });
    out[w] = word;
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
