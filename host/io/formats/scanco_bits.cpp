// Reads the masks that Scanco's software packs as bits, with a byte for each cube of 2 x 2 x 2 voxels.
#include "host/io/formats/block_reader.h"

#include "host/io/refusals.h"

namespace gpuseg {

std::unique_ptr<ScanReader> open_scanco_bits(const std::filesystem::path& file, const BlockLayout& layout) {
  const Int3 size = layout.header.geometry.size;
  const Int3 cubes = ceil_div(size, all_axes(2));
  const u64 cube_bytes = voxel_count(cubes);
  const u64 stored = layout.stored_bytes.value_or(0);
  if (stored > cube_bytes + 1) throw spare_voxels(layout, 8 * (stored - cube_bytes - 1));
  if (stored < cube_bytes + 1) throw damaged_header();
  const auto data = std::make_shared<InputFile>(file, Compression::kNone, layout.start);
  u8 value = 0;
  data->read_at(cube_bytes, &value, 1);

  ScanHeader header = layout.header;
  header.encoding.type = VoxelType::kU8;
  return slice_reader(header, true, [=](int z, u8* out) {
    std::vector<u8> layer(slice_area(cubes));
    data->read_at(z / 2 * layer.size(), layer.data(), layer.size());
    for (int y = 0; y < size.y; ++y) {
      for (int x = 0; x < size.x; ++x) {
        const int bit = 4 * (z % 2) + 2 * (y % 2) + x % 2;
        *out++ = (layer[offset_of({x / 2, y / 2, 0}, cubes)] >> bit & 1) != 0 ? value : 0;
      }
    }
  });
}

}  // namespace gpuseg
