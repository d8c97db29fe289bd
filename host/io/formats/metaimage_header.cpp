// Parses a MetaImage header (.mha, .mhd) into a BlockLayout.
#include "host/core/text.h"
#include "host/io/file_names.h"
#include "host/io/formats/formats.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

bool is_true(const Fields& fields, const char* name) { return fields.text(name).find_first_of("Tt1") == 0; }

SampleType type_of(const Fields& fields) {
  // MET_LONG has 4 bytes in a file, whatever the machine's long has.
  const std::map<std::string, const char*> names{
      {"met_char", "int8"},         {"met_uchar", "uint8"},   {"met_short", "int16"},
      {"met_ushort", "uint16"},     {"met_int", "int32"},     {"met_uint", "uint32"},
      {"met_long", "int32"},        {"met_ulong", "uint32"},  {"met_long_long", "int64"},
      {"met_ulong_long", "uint64"}, {"met_float", "float32"}, {"met_double", "float64"}};
  const auto found = names.find(lower_case(fields.text("ElementType")));
  if (found == names.end()) throw unknown_voxel_type();
  SampleType type = SampleType::named(found->second).value();
  type.swapped = is_true(fields, "BinaryDataByteOrderMSB") || is_true(fields, "ElementByteOrderMSB");
  return type;
}

/// Returns the numbers of a field that has several synonyms, from the first of `names` that is present.
std::vector<double> numbers_of(const Fields& fields, std::initializer_list<const char*> names,
                               std::size_t count) {
  for (const char* name : names) {
    if (fields.has(name)) return fields.numbers(name, count);
  }
  return {};
}

Geometry geometry_of(const Fields& fields) {
  const auto dimensions = static_cast<std::size_t>(fields.whole("NDims", 0));
  const std::vector<double> sizes = fields.numbers("DimSize", dimensions);
  if (sizes.empty()) throw input_error("the header gives no size, so it is damaged");
  const auto along = [&](std::size_t axis) {
    return axis < dimensions ? whole_number(sizes[axis], "DimSize") : 1;
  };
  for (std::size_t axis = 3; axis < dimensions; ++axis) {
    if (along(axis) != 1) throw time_series(along(axis));
  }
  const Int3 size = checked_size(along(0), along(1), along(2));
  const std::vector<double> spacing = numbers_of(fields, {"ElementSpacing", "ElementSize"}, dimensions);
  if (spacing.size() < 3) return {size};

  // Where a header has several synonyms, they count in the order in which ITK prefers them.
  const std::vector<double> origin =
      numbers_of(fields, {"ImagePosition", "Origin", "Offset", "Position"}, dimensions);
  const std::vector<double> directions =
      numbers_of(fields, {"TransformMatrix", "Rotation", "Orientation"}, dimensions * dimensions);
  const double unit = mm_in_unit(fields.text("DistanceUnits")).value_or(1);
  Affine lps{};
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      lps[row][axis] = unit * spacing[axis] *
                       (!directions.empty() ? directions[axis * dimensions + row]
                        : axis == row       ? 1
                                            : 0);
    }
    lps[row][3] = origin.empty() ? 0 : unit * origin[row];
  }
  return Geometry::from_lps(size, lps);
}

}  // namespace

BlockLayout parse_metaimage(std::string_view text) {
  std::string_view rest = text;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);  // Notepad adds a byte order mark.
  Fields fields;
  while (!rest.empty() && !fields.has("ElementDataFile")) {
    const std::string_view line = take_line(rest);
    fields.add(line, line.find(':') < line.find('=') ? ':' : '=');
  }
  const std::string data_file = fields.text("ElementDataFile");
  if (data_file.empty())
    throw input_error("the header has no ElementDataFile, so it is damaged or cut short");
  if (const i64 channels = fields.whole("ElementNumberOfChannels", 1); channels != 1)
    throw channels == 3 ? colour_voxels() : multiple_channels(channels);

  BlockLayout layout;
  layout.header.format = "MetaImage";
  layout.header.geometry = geometry_of(fields);
  layout.header.viewer.mm_per_unit = mm_in_unit(fields.text("DistanceUnits")).value_or(1);
  layout.type = type_of(fields);
  layout.compression = is_true(fields, "CompressedData") ? Compression::kZlib : Compression::kNone;
  const bool local = lower_case(data_file) == "local";
  const i64 header_bytes = fields.whole("HeaderSize", 0);
  if (!local) layout.data_files = data_files_named(data_file, rest);
  if (fields.has("BinaryData") && !is_true(fields, "BinaryData")) layout.coding = Coding::kText;
  layout.at_end = header_bytes < 0;
  layout.start = header_bytes > 0 ? header_bytes : local ? text.size() - rest.size() : 0;
  return layout;
}

}  // namespace gpuseg
