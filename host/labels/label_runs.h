// LabelRuns stores a label map without loss as runs along x. Its size, and the cost of most work on it, grow
// with the tissues' surface areas and not with their volumes.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "host/core/parallel.h"
#include "host/labels/label_map.h"
#include "kernels/core/vectorised.h"
#include "kernels/image/run_view.h"

namespace gpuseg {

class LabelRuns {
 public:
  explicit LabelRuns(Int3 size) : size_(size), slices_(size.z) {}
  /// Reads a label file. Throws InputError if the file is not a label map.
  static LabelRuns read(ScanReader& reader, Executor& threads);

  /// Encodes `labels`, which lie in the executor's memory, into the slices that they cover from `origin`. On
  /// a GPU their width must be a multiple of 32, and the call waits for the GPU twice.
  void encode(Executor& executor, View<const u8> labels, Int3 origin);
  /// Fills `count` slices from `first` on, in parallel. `slice(i, add)` calls `add(run, y)` for each run of
  /// the i-th of them, in order of y, then x.
  template <class Slices>
  void fill_slices(Executor& threads, int first, int count, const Slices& slice) {
    fill_parts(threads, first, count, [&](LabelRuns& part, int begin) {
      for (int z = 0; z < part.size_.z; ++z) slice(begin + z, [&](Run run, int y) { part.add(run, y, z); });
    });
  }
  /// Fills `out` with the labels of whole slices, starting at slice `first`.
  void decode(int first, View<u8> out, Executor& threads) const;
  /// Passes all the voxels to `sink`, a few slices at a time.
  void stream(const std::function<void(const void*, std::size_t bytes)>& sink, Executor& threads) const;
  /// Adds one run. The runs of a slice must come in order of y, then x.
  void add(Run run, int y, int z);

  [[nodiscard]] Int3 size() const { return size_; }
  /// Returns the bounding box of the labelled voxels.
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] i64 voxels(int label) const { return voxels_[label]; }
  /// Returns the number of voxels of each label, with 0 for the background.
  [[nodiscard]] const std::vector<i64>& counts() const { return voxels_; }
  [[nodiscard]] i64 labelled_voxels() const;

  /// Returns the runs of a row, or no runs if the row lies outside the grid.
  [[nodiscard]] RunRow row(int y, int z) const;
  [[nodiscard]] u8 at(Int3 p) const { return row(p.y, p.z).at(p.x); }

  [[nodiscard]] i64 run_count() const;
  /// These two list the rows of the box, as a RunList does.
  void list_offsets(u32* offsets) const;
  void list_runs(Run* runs) const;

  /// Returns the voxels that share a face with another label, the background or the side of the grid.
  [[nodiscard]] LabelRuns surface(Executor& threads) const;

  /// Calls `visit(run, y, z)` for each run of the slices [begin, end), in order.
  template <class Visit>
  void for_each(const Visit& visit, int begin = 0, int end = INT_MAX) const {
    for (int z = max(begin, box_.low.z); z < min(end, box_.high.z); ++z) {
      for (int y = box_.low.y; y < box_.high.y; ++y) {
        for (const Run& run : row(y, z)) visit(run, y, z);
      }
    }
  }

  /// Calls `visit(part, run, y, z)` for each run, in parallel, with a separate Part for each group of 8
  /// slices. Returns the parts in order of z. They do not depend on the number of threads.
  template <class Part, class Visit>
  std::vector<Part> in_parts(Executor& threads, const Visit& visit) const {
    constexpr int kSlices = 8;
    return parallel_map(threads, box_.empty() ? 0 : ceil_div(box_.size().z, kSlices), [&](int index) {
      Part part{};
      const int first = box_.low.z + index * kSlices;
      vectorised([&] {
        for_each([&](const Run& run, int y, int z) { visit(part, run, y, z); }, first, first + kSlices);
      });
      return part;
    });
  }

  /// Calls `for_each_face_of_row` for the rows of slice `z`. To visit every face, call it for `z` up to and
  /// including `box().high.z`.
  template <class Visit>
  void for_each_face(int z, const Visit& visit) const {
    for (int y = box_.low.y; y <= box_.high.y; ++y) for_each_face_of_row(*this, y, z, visit);
  }

 private:
  struct Slice {
    int first_row = 0;
    std::vector<u32> starts;  // Entry i is the index of the first run of row `first_row` + i.
    std::vector<Run> runs;

    void add(Run run, int y);
  };

  /// Fills the slices that a grid of `size` covers from `origin`, in parallel. `row(y, z, add)` calls `add`
  /// with the runs of one of its rows.
  template <class Row>
  void fill(Executor& threads, Int3 size, Int3 origin, const Row& row);

  /// Decodes like `decode`, but leaves the columns beside the box as they are.
  void decode_box(int first, View<u8> out, Executor& threads) const;
  /// Fills `count` slices from `first` on, in parallel. `fill(part, i)` fills some of them, from the i-th on.
  void fill_parts(Executor& threads, int first, int count, const std::function<void(LabelRuns&, int)>& fill);
  /// Sets a slice to the rows [begin, end) of a list, of which the first begins at `origin`.
  void set_slice(const RunList& list, i64 begin, i64 end, Int3 origin);

  Int3 size_;
  std::vector<Slice> slices_;
  Box box_;
  std::vector<i64> voxels_ = std::vector<i64>(kLabelValues);
};

inline RunRow LabelRuns::row(int y, int z) const {
  if (z < 0 || z >= size_.z) return {};
  const Slice& slice = slices_[z];
  const auto index = static_cast<std::size_t>(y - slice.first_row);
  if (index >= slice.starts.size()) return {};
  return {
      slice.runs.data() + slice.starts[index],
      slice.runs.data() + (index + 1 < slice.starts.size() ? slice.starts[index + 1] : slice.runs.size())};
}

}  // namespace gpuseg
