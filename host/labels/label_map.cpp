#include "host/labels/label_map.h"

#include <algorithm>

#include "host/core/error.h"
#include "kernels/image/resample.h"

namespace gpuseg {
namespace {

void check_voxel_count(Int3 size) {
  if (voxel_count(size) > INT_MAX)
    throw input_error("has over 2³¹ voxels, too many to hold in memory for this");
}

}  // namespace

void read_labels(ScanReader& reader, int first, int count, u8* out) {
  constexpr float kTolerance = 0.01F;  // Labels that are stored with a slope are not quite whole.
  if (reader.header().encoding == Encoding{VoxelType::kU8}) return reader.read(first, count, out);
  std::ranges::transform(read_values(reader, first, count), out, [](float value) {
    if (value == 0 || std::isnan(value)) return u8{0};
    const float label = rintf(value);
    if (!(label >= 0 && label <= 255 && fabsf(value - label) < kTolerance)) {
      throw input_error(
          "is not a label map: it holds the value {:g}, and labels are whole numbers from 0 to 255{}", value,
          value == label ? "" : "; labels must be resampled by nearest neighbour, with no interpolation");
    }
    return static_cast<u8>(label);
  });
}

std::vector<u8> read_labels(ScanReader& reader) {
  check_voxel_count(reader.header().geometry.size);
  // The array grows slice by slice, so a header that claims too much cannot exhaust the memory.
  const Int3 size = reader.header().geometry.size;
  std::vector<u8> labels;
  for (int z = 0; z < size.z; ++z) {
    labels.resize((z + 1) * slice_area(size));
    read_labels(reader, z, 1, &labels[z * slice_area(size)]);
  }
  return labels;
}

std::vector<u8> read_mask(ScanReader& reader) {
  const Int3 size = reader.header().geometry.size;
  check_voxel_count(size);
  std::vector<u8> mask;
  for (int z = 0; z < size.z; ++z) {
    for (const float value : read_values(reader, z, 1)) mask.push_back(value > 0.5F ? 1 : 0);
  }
  return mask;
}

std::vector<u8> resample_labels(std::vector<u8> labels, const Geometry& from, const Geometry& onto,
                                Executor& threads) {
  if (same_grid(onto, from)) return labels;
  check_voxel_count(onto.size);
  const ImageView<u8> image{threads.host(), {labels.data(), from.size}, {from.size}};
  return resample(image, {onto.size, voxel_to_voxel(onto, from)}).download();
}

}  // namespace gpuseg
