// Merges the layers in which 3D Slicer stores overlapping segments.
#include "host/io/formats/block_reader.h"

namespace gpuseg {

std::unique_ptr<ScanReader> merge_layers(std::unique_ptr<ScanReader> samples, ScanHeader header) {
  const std::vector<Segment> stored = header.segments;
  const int layers = samples->header().geometry.size.x / header.geometry.size.x;
  const i64 area = slice_area(header.geometry.size);
  header.encoding = {VoxelType::kU8};
  for (int number = 1; Segment & segment : header.segments) {
    if (segment.layer < 0 || segment.layer >= layers)
      throw input_error("the header puts a segment in a layer that the file lacks");
    segment.value = number++;
  }
  return slice_reader(header, false, [=, source = std::move(samples)](int z, u8* out) {
    const std::vector<float> values = read_values(*source, z, 1);
    std::fill_n(out, area, 0);
    for (u8 number = 1; const Segment& segment : stored) {
      for (i64 i = 0; i < area; ++i)
        out[i] = values[i * layers + segment.layer] == static_cast<float>(segment.value) ? number : out[i];
      ++number;
    }
  });
}

}  // namespace gpuseg
