// Parses the .pcr file that Waygate's reconstruction, phoenix datos|x, writes beside a .vol file.
#include "host/core/text.h"
#include "host/io/formats/formats.h"
#include "host/io/formats/scanner_log.h"
#include "host/io/refusals.h"

namespace gpuseg {

BlockLayout parse_pcr(std::string_view text) {
  const Fields volume = ini_sections(std::string(text))["[volumedata]"];
  if (!volume.has("Volume_SizeX")) throw input_error("its .pcr file gives no size, so it is damaged");
  const std::map<i64, const char*> types{{1, "uint8"}, {5, "uint16"}, {10, "float32"}};
  const auto type = types.find(volume.whole("Format", 0));
  if (type == types.end()) throw unknown_voxel_type();

  BlockLayout layout;
  layout.header.format = "Waygate PCR";
  layout.type = SampleType::named(type->second).value();
  Geometry& geometry = layout.header.geometry;
  geometry.size = checked_size(volume.whole("Volume_SizeX", 0), volume.whole("Volume_SizeY", 0),
                               volume.whole("Volume_SizeZ", 0));
  geometry.unit_code = Geometry::kMillimetres;
  if (const double mm = parse_number(volume.text("VoxelSizeRec")).value_or(0); is_sane_length(mm))
    geometry.voxel_size = {mm, mm, mm};
  return layout;
}

}  // namespace gpuseg
