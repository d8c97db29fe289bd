// Reads voxels with no header, in the layout that the user describes.
#include "host/io/formats/formats.h"

namespace gpuseg {

SampleType checked_sample_type(const RawLayout& raw) {
  for (const i64 side : raw.size) require_range("raw_size", static_cast<double>(side), 1, INT_MAX);
  require_range("raw_offset", static_cast<double>(raw.offset), 0, 0x1p50);
  require_range("raw_trailer", static_cast<double>(raw.trailer), 0, 0x1p50);
  const std::optional<SampleType> type = SampleType::named(raw.type);
  if (!type) throw SettingError("raw_type", "expected a type such as uint8, int16 or float32");
  return {type->kind, type->bytes, raw.big_endian};
}

std::unique_ptr<ScanReader> open_raw(const std::filesystem::path& path, const RawLayout& raw) {
  BlockLayout layout;
  layout.header.format = "raw";
  layout.type = checked_sample_type(raw);
  layout.header.geometry.size = checked_size(raw.size[0], raw.size[1], raw.size[2]);
  layout.start = raw.offset;
  layout.is_footer = any_footer;
  const u64 bytes = InputFile(path, Compression::kNone).max_bytes();
  const u64 needed = raw.offset + layout.bytes() + raw.trailer;
  const std::string mismatch =
      fmt::format("has {} bytes, but `raw_size`, `raw_type` and `raw_offset` call for {}", bytes, needed);
  if (bytes < needed) throw InputError(mismatch);
  if (const u64 extra = bytes - needed; extra > 0) {
    // Spare bytes are a trailer only if the user has said where the voxels begin, and no mistyped side
    // explains them.
    const auto explains = [&](i64 side) { return extra % (layout.bytes() / side) == 0; };
    if (raw.offset == 0 || raw.trailer > 0 || extra >= layout.bytes() / raw.size[2] ||
        std::ranges::any_of(raw.size, explains))
      throw input_error(
          "{}; if the sizes are right, give `raw_offset` {} for a header, or `raw_trailer` {} for bytes "
          "after the voxels",
          mismatch, raw.offset + extra, raw.trailer + extra);
    layout.header.notes.push_back({fmt::format("its last {} bytes are not read", extra)});
  }
  return open_block(path, layout);
}

}  // namespace gpuseg
