#include "host/labels/label_runs.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace gpuseg {
namespace {

/// One past the last voxel of the run that begins at `x`. Eight voxels are compared at a time.
int end_of_run(const u8* row, int x, int width) {
  const u8 label = row[x];
  for (u64 word = 0; x + 8 <= width; x += 8) {
    memcpy(&word, row + x, sizeof word);
    if (const u64 differing = word ^ label * 0x0101010101010101U) return x + std::countr_zero(differing) / 8;
  }
  while (x < width && row[x] == label) ++x;
  return x;
}

}  // namespace

LabelRuns LabelRuns::read(ScanReader& reader) {
  LabelRuns labels(reader.header().geometry.size);
  for (int z = 0; z < labels.size().z; ++z) labels.append(read_label_slice(reader, z));
  return labels;
}

void LabelRuns::append(std::span<const u8> slices) {
  for (const u8* voxels = slices.data(); voxels < slices.data() + slices.size(); ++appended_) {
    for (int y = 0; y < size_.y; ++y, voxels += size_.x) {
      for (int x = 0, end = 0; x < size_.x; x = end) {
        end = end_of_run(voxels, x, size_.x);
        if (voxels[x] != 0) add({static_cast<u16>(x), static_cast<u16>(end - 1), voxels[x]}, y, appended_);
      }
    }
  }
}

void LabelRuns::add(Run run, int y, int z) {
  Slice& slice = slices_[z];
  if (slice.runs.empty()) slice.first_row = y;
  slice.starts.resize(y - slice.first_row + 1, static_cast<u32>(slice.runs.size()));
  Run* before = slice.runs.size() > slice.starts.back() ? &slice.runs.back() : nullptr;
  if (before != nullptr && before->label == run.label && before->end() == run.first) {
    before->last = run.last;
  } else {
    slice.runs.push_back(run);
  }
  voxels_[run.label] += run.length();
  box_.merge({{run.first, y, z}, {run.end(), y + 1, z + 1}});
}

i64 LabelRuns::labelled_voxels() const { return std::accumulate(voxels_.begin(), voxels_.end(), i64{0}); }

std::span<const Run> LabelRuns::row(int y, int z) const {
  if (z < 0 || z >= size_.z) return {};
  const Slice& slice = slices_[z];
  const auto index = static_cast<std::size_t>(y - slice.first_row);
  if (index >= slice.starts.size()) return {};
  return {
      slice.runs.data() + slice.starts[index],
      slice.runs.data() + (index + 1 < slice.starts.size() ? slice.starts[index + 1] : slice.runs.size())};
}

u8 LabelRuns::at(Int3 p) const {
  const std::span<const Run> runs = row(p.y, p.z);
  const auto run = std::partition_point(runs.begin(), runs.end(), [&](Run r) { return r.last < p.x; });
  return run != runs.end() && run->first <= p.x ? run->label : 0;
}

}  // namespace gpuseg
