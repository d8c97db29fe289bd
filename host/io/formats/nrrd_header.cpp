// Parses an NRRD header (.nrrd, .nhdr) into a BlockLayout.
#include <algorithm>

#include "host/core/text.h"
#include "host/io/file_names.h"
#include "host/io/formats/formats.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

/// Returns the sample type, which NRRD may also give by its name in C, with or without a sign.
SampleType type_of(const Fields& fields, bool is_text) {
  std::string name = lower_case(fields.text("type"));
  if (name.ends_with("_t")) name.resize(name.size() - 2);
  if (name.ends_with(" int") && !name.ends_with("signed int")) name.resize(name.size() - 4);
  if (name.starts_with("signed ")) name.erase(0, 7);
  if (name.starts_with("unsigned ")) name.erase(1, 8);
  const bool is_unsigned = name.starts_with('u');
  const std::map<std::string, std::string> sized{
      {"char", "int8"},       {"short", "int16"},   {"int", "int32"},     {"longlong", "int64"},
      {"long long", "int64"}, {"float", "float32"}, {"double", "float64"}};
  if (const auto found = sized.find(name.substr(is_unsigned ? 1 : 0)); found != sized.end())
    name = (is_unsigned ? "u" : "") + found->second;
  std::optional<SampleType> type = SampleType::named(name);
  if (!type) throw unknown_voxel_type();
  if (type->bytes > 1 && !is_text && !fields.has("endian"))
    throw input_error("the header does not give the byte order");
  type->swapped = lower_case(fields.text("endian")) == "big";
  return *type;
}

/// Returns the indices of the spatial axes, from `first` on. Throws InputError if another axis is longer than
/// 1.
std::vector<std::size_t> space_axes(const Fields& fields, const std::vector<double>& sizes,
                                    std::size_t first) {
  const std::vector<std::string> kinds = split(lower_case(fields.text("kinds")));
  std::vector<std::size_t> axes;
  for (std::size_t axis = first; axis < sizes.size(); ++axis) {
    const std::string kind = axis < kinds.size() ? kinds[axis] : "domain";
    if (axes.size() < 3 && (kind == "domain" || kind == "space" || kind == "???" || kind == "none")) {
      axes.push_back(axis);
    } else if (sizes[axis] != 1) {
      if (kind.find("color") != std::string::npos) throw colour_voxels();
      throw kind == "time" ? time_series(whole_number(sizes[axis], "sizes"))
                           : multiple_channels(whole_number(sizes[axis], "sizes"));
    }
  }
  return axes;
}

/// Returns each axis's unit in mm, which is 1 if none is given and 0 if the unit is not a length.
Spacing units_of(const Fields& fields, const char* name, const std::vector<std::size_t>& axes) {
  std::vector<std::string> units;
  const std::string text = fields.text(name);
  for (std::size_t open = text.find('"'), close = 0;
       open != std::string::npos && (close = text.find('"', open + 1)) != std::string::npos;
       open = text.find('"', close + 1)) {
    units.push_back(text.substr(open + 1, close - open - 1));
  }
  if (text.find('"') == text.npos) units = split(text, " \t,");
  if (units.size() == 1) units.resize(4, units[0]);
  Spacing mm{1, 1, 1};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] < units.size() && !units[axes[i]].empty()) mm[i] = mm_in_unit(units[axes[i]]).value_or(0);
  }
  return mm;
}

/// Returns an axis's word of a field that has one for each axis, or an empty string if it is missing.
std::string word_of(const Fields& fields, const char* name, std::size_t axis) {
  const std::vector<std::string> words = split(fields.text(name));
  return axis < words.size() ? words[axis] : "";
}

/// Returns the transform that the nine numbers of the space directions give, with the space's origin.
Affine placed_in_space(const Fields& fields, const std::vector<std::string>& directions,
                       const Spacing& unit) {
  const bool has_origin = lower_case(fields.text("spaceorigin")).find("nan") == std::string::npos;
  const std::vector<double> origin = has_origin ? fields.numbers("spaceorigin", 3) : std::vector<double>();
  const std::string space = fmt::format("{}", fmt::join(split(lower_case(fields.text("space")), " -"), ""));
  const bool to_right = space.starts_with("right") || space.starts_with("ras");
  const bool to_front = to_right || space.starts_with("leftanterior") || space.starts_with("las");
  const Spacing sign{to_right ? -1.0 : 1.0, to_front ? -1.0 : 1.0, 1};
  Affine lps{};
  for (std::size_t row = 0; row < 3; ++row) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      lps[row][axis] = sign[row] * unit[row] * parse_number(directions[3 * axis + row]).value_or(NAN);
    lps[row][3] = origin.empty() ? 0 : sign[row] * unit[row] * origin[row];
  }
  return lps;
}

/// Returns the transform that each axis's own spacing and ends give. An axis ends at the faces of its
/// outermost voxels, or at their centres if its samples are nodes.
Affine placed_by_axes(const Fields& fields, const std::vector<std::size_t>& axes, Int3 size,
                      const Spacing& unit) {
  Affine lps{};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const auto word = [&](const char* name) { return word_of(fields, name, axes[i]); };
    const bool has_nodes = lower_case(word("centers") + word("centerings")) == "node";
    const std::optional<double> low = parse_number(word("axismins"));
    const std::optional<double> high = parse_number(word("axismaxs"));
    const int steps = max(size[static_cast<int>(i)] - (has_nodes ? 1 : 0), 1);
    const double step = parse_number(word("spacings")).value_or(low && high ? (*high - *low) / steps : 0);
    lps[i][i] = unit[i] * step;
    lps[i][3] = low ? unit[i] * (*low + (has_nodes ? 0 : step / 2)) : 0;
  }
  return lps;
}

void read_geometry(const Fields& fields, const std::vector<std::size_t>& axes, ScanHeader& header) {
  std::vector<std::string> directions = split(fields.text("spacedirections"), " \t(),");
  std::erase(directions, "none");
  const bool has_space = directions.size() == 9;
  const Spacing unit =
      has_space ? units_of(fields, "spaceunits", {0, 1, 2}) : units_of(fields, "units", axes);
  const Int3 size = header.geometry.size;
  header.geometry = Geometry::from_lps(
      size, has_space ? placed_in_space(fields, directions, unit) : placed_by_axes(fields, axes, size, unit));
  if (header.geometry.is_placed()) header.viewer.mm_per_unit = unit[0];
}

/// Returns a field's line with no spaces in its name, since NRRD allows each name with them and without.
std::string with_joined_name(std::string_view line) {
  const std::size_t colon = min(line.find(':'), line.size());
  return fmt::format("{}{}", fmt::join(split(line.substr(0, colon)), ""), line.substr(colon));
}

/// Returns the segments that a .seg.nrrd header lists. Before Slicer 4.11 each had a layer of its own.
std::vector<Segment> segments_of(const Fields& pairs) {
  constexpr int kMaxSegments = 255;
  std::vector<Segment> segments;
  for (int i = 0; pairs.has(fmt::format("Segment{}_Name", i)); ++i) {
    if (i == kMaxSegments) throw input_error("has over {} segments", kMaxSegments);
    const auto whole = [&](const char* key, int if_missing) {
      return static_cast<int>(
          clamp<i64>(pairs.whole(fmt::format("Segment{}_{}", i, key), if_missing), -1, INT_MAX));
    };
    segments.push_back({pairs.text(fmt::format("Segment{}_Name", i)), whole("LabelValue", 1),
                        whole("Layer", pairs.has(fmt::format("Segment{}_LabelValue", i)) ? 0 : i)});
  }
  return segments;
}

}  // namespace

BlockLayout parse_nrrd(std::string_view text) {
  std::string_view rest = text;
  Fields fields;
  Fields pairs;
  const auto data_file = [&] { return fields.text("datafile"); };
  take_line(rest);
  for (std::string_view line; !data_file().starts_with("LIST") && !(line = take_line(rest)).empty();) {
    if (line.starts_with('#')) continue;
    const std::size_t pair = line.find(":=");
    if (pair == line.npos) fields.add(with_joined_name(line), ':');
    if (pair != line.npos) pairs.add(std::string(line).erase(pair, 1), '=');
  }

  const std::vector<double> sizes = fields.numbers("sizes", fields.whole("dimension", 0));
  if (sizes.empty()) throw input_error("the header gives no size, so it is damaged or cut short");
  BlockLayout layout;
  layout.header.segments = segments_of(pairs);
  const bool has_layers = !layout.header.segments.empty() && sizes.size() == 4;
  if (has_layers) layout.layers = checked_size(whole_number(sizes[0], "sizes"), 1, 1).x;
  const std::vector<std::size_t> axes = space_axes(fields, sizes, has_layers ? 1 : 0);
  const auto along = [&](std::size_t i) {
    return i < axes.size() ? whole_number(sizes[axes[i]], "sizes") : 1;
  };
  layout.header.format = "NRRD";
  layout.header.geometry.size = checked_size(along(0), along(1), along(2));
  read_geometry(fields, axes, layout.header);

  const std::string encoding = lower_case(fields.text("encoding"));
  if (encoding == "ascii" || encoding == "text" || encoding == "txt") {
    layout.coding = Coding::kText;
  } else if (encoding == "gzip" || encoding == "gz") {
    layout.compression = Compression::kGzip;
  } else if (encoding != "raw") {
    throw input_error("has an encoding that cannot be read; save it as raw or gzip");
  }
  layout.type = type_of(fields, layout.coding == Coding::kText);
  layout.data_files = data_files_named(data_file(), rest);
  layout.skipped_lines = max<i64>(fields.whole("lineskip", 0), 0);
  layout.start = layout.data_files.empty() ? text.size() - rest.size() : 0;
  const i64 skip = fields.whole("byteskip", 0);
  layout.at_end = skip < 0;
  layout.skip = max<i64>(skip, 0);
  return layout;
}

}  // namespace gpuseg
