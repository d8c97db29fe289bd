#include "host/labels/label_runs.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "kernels/core/domain.h"

namespace gpuseg {

void LabelRuns::Slice::add(Run run, int y) {
  if (runs.empty()) first_row = y;
  starts.resize(y - first_row + 1, static_cast<u32>(runs.size()));
  Run* before = runs.size() > starts.back() ? &runs.back() : nullptr;
  if (before != nullptr && before->label == run.label && before->end() == run.first) {
    before->last = run.last;
  } else {
    runs.push_back(run);
  }
}

void LabelRuns::add(Run run, int y, int z) {
  slices_[z].add(run, y);
  voxels_[run.label] += run.length();
  box_.merge({{run.first, y, z}, {run.end(), y + 1, z + 1}});
}

template <class Row>
void LabelRuns::fill(Executor& threads, Int3 size, Int3 origin, const Row& row) {
  fill_slices(threads, origin.z, size.z, [&](int z, const auto& add) {
    for (int y = 0; y < size.y; ++y) {
      row(y, z, [&](Run run) {
        add({static_cast<u16>(origin.x + run.first), static_cast<u16>(origin.x + run.last), run.label},
            origin.y + y);
      });
    }
  });
}

void LabelRuns::fill_parts(Executor& threads, int first, int count,
                           const std::function<void(LabelRuns&, int)>& fill) {
  std::mutex mutex;
  threads.parallel_for(count, [&](i64 begin, i64 end) {
    LabelRuns part({size_.x, size_.y, static_cast<int>(end - begin)});
    fill(part, static_cast<int>(begin));
    const std::lock_guard lock(mutex);
    std::ranges::move(part.slices_, slices_.begin() + first + begin);
    std::ranges::transform(voxels_, part.voxels_, voxels_.begin(), std::plus());
    box_.merge(part.box_.moved({0, 0, first + static_cast<int>(begin)}));
  });
}

void LabelRuns::set_slice(const RunList& list, i64 begin, i64 end, Int3 origin) {
  while (end > begin && list.row(end - 1).empty()) --end;
  for (; begin < end && list.row(begin).empty(); ++origin.y) ++begin;
  if (begin == end) return;
  Slice& slice = slices_[origin.z];
  slice = {origin.y,
           {&list.offsets[begin], &list.offsets[end]},
           {list.runs.begin() + list.offsets[begin], list.runs.begin() + list.offsets[end]}};
  for (u32& start : slice.starts) start -= list.offsets[begin];
  int left = INT_MAX;
  int right = 0;
  for (Run& run : slice.runs) {
    run = {static_cast<u16>(origin.x + run.first), static_cast<u16>(origin.x + run.last), run.label};
    voxels_[run.label] += run.length();
    left = min<int>(left, run.first);
    right = max(right, run.end());
  }
  box_.merge({{left, origin.y, origin.z}, {right, origin.y + static_cast<int>(end - begin), origin.z + 1}});
}

void LabelRuns::encode(Executor& executor, View<const u8> labels, Int3 origin) {
  if (is_empty(labels.size)) return;
  if (executor.stream() == nullptr) {
    return fill(executor, labels.size, origin,
                [&](int y, int z, const auto& add) { for_each_run(labels.row(y, z), labels.size.x, add); });
  }
  const RunList list = gpuseg::list_runs(executor, labels);
  const i64 rows = labels.size.y;
  fill_parts(executor, origin.z, labels.size.z, [&](LabelRuns& part, int first) {
    for (int z = 0; z < part.size_.z; ++z)
      part.set_slice(list, (first + z) * rows, (first + z + 1) * rows, {origin.x, origin.y, z});
  });
}

void LabelRuns::decode(int first, View<u8> out, Executor& threads) const {
  threads.host().fill(out.data, 0, voxel_count(out.size));
  decode_box(first, out, threads);
}

void LabelRuns::decode_box(int first, View<u8> out, Executor& threads) const {
  threads.parallel_for(out.size.z, [&](i64 begin, i64 end) {
    for (auto z = static_cast<int>(begin); z < end; ++z) {
      for (int y = box_.low.y; y < box_.high.y; ++y) {
        std::fill_n(&out[{box_.low.x, y, z}], box_.size().x, 0);
        for (const Run& run : row(y, first + z))
          std::fill_n(&out[{run.first, y, z}], run.length(), run.label);
      }
    }
  });
}

void LabelRuns::stream(const std::function<void(const void*, std::size_t)>& sink, Executor& threads) const {
  constexpr i64 kSlabVoxels = 1 << 23;
  auto slab = Volume<u8>::zeros(
      threads.host(),
      {size_.x, size_.y, static_cast<int>(clamp<i64>(kSlabVoxels / slice_area(size_), 1, size_.z))});
  for (int z = 0; z < size_.z; z += slab.size().z) {
    const View<u8> slices = slab.view().slices(0, min(slab.size().z, size_.z - z));
    decode_box(z, slices, threads);
    sink(slices.data, voxel_count(slices.size));
  }
}

LabelRuns LabelRuns::surface(Executor& threads) const {
  LabelRuns found(size_);
  if (box_.empty()) return found;
  const Int3 origin{0, box_.low.y, box_.low.z};
  found.fill(threads, box_.size(), origin, [&](int y, int z, const auto& add) {
    y += origin.y;
    z += origin.z;
    RunCursor beside[] = {{row(y - 1, z)}, {row(y + 1, z)}, {row(y, z - 1)}, {row(y, z + 1)}};
    for (const Run& run : row(y, z)) {
      for (int x = run.first, end = 0; x < run.end(); x = end) {
        bool exposed = x == run.first || x == run.last;
        end = exposed ? x + 1 : run.last;
        for (RunCursor& cursor : beside) {
          const auto [label, until] = cursor.at(x);
          exposed = exposed || label != run.label;
          end = min(end, until);
        }
        if (exposed) add(Run{static_cast<u16>(x), static_cast<u16>(end - 1), run.label});
      }
    }
  });
  return found;
}

LabelRuns LabelRuns::read(ScanReader& reader, Executor& threads) {
  constexpr i64 kSlabVoxels = 1 << 20;  // A slab of this many voxels stays in the cache.
  const Int3 size = reader.header().geometry.size;
  const auto thickness = static_cast<int>(clamp<i64>(kSlabVoxels / slice_area(size), 1, size.z));
  LabelRuns labels(size);
  std::vector<u8> slab(thickness * slice_area(size));
  std::vector<u8> next(slab.size());
  const auto count_from = [&](int z) { return min(thickness, size.z - z); };
  // One thread unpacks the next slab while the others encode this one.
  for (int z = -thickness; z < size.z; z += thickness, slab.swap(next)) {
    parallel_invoke(
        threads,
        [&] {
          if (z + thickness < size.z)
            read_labels(reader, z + thickness, count_from(z + thickness), next.data());
        },
        [&] {
          if (z >= 0)
            labels.encode(threads.host(), {slab.data(), {size.x, size.y, count_from(z)}}, {0, 0, z});
        });
  }
  return labels;
}

i64 LabelRuns::run_count() const {
  return std::transform_reduce(slices_.begin(), slices_.end(), i64{0}, std::plus(),
                               [](const Slice& slice) { return std::ssize(slice.runs); });
}

void LabelRuns::list_offsets(u32* offsets) const {
  u32 first = 0;
  for (int z = box_.low.z; z < box_.high.z; ++z) {
    const Slice& slice = slices_[z];
    u32* const end = offsets + box_.size().y;
    if (!slice.runs.empty()) offsets = std::fill_n(offsets, slice.first_row - box_.low.y, first);
    offsets = std::ranges::transform(slice.starts, offsets, [first](u32 start) { return first + start; }).out;
    first += static_cast<u32>(slice.runs.size());
    offsets = std::fill_n(offsets, end - offsets, first);
  }
  *offsets = first;
}

void LabelRuns::list_runs(Run* runs) const {
  for (const Slice& slice : slices_) runs = std::ranges::copy(slice.runs, runs).out;
}

i64 LabelRuns::labelled_voxels() const { return std::accumulate(voxels_.begin(), voxels_.end(), i64{0}); }

}  // namespace gpuseg
