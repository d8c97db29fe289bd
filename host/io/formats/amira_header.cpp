// Parses the header of an Amira or Avizo .am file that holds a uniform lattice.
#include <utility>

#include "host/core/text.h"
#include "host/io/formats/formats.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

using Words = std::vector<std::string>;

struct Declarations {
  Words lattice;  // The lattice's declaration gives its sizes in voxels.
  Words data;  // A data declaration has "Lattice", the type, the name, the section's mark and any encoding.
  Words box;
  std::string coordinates = "uniform", unit;
  std::string_view header;  // The header ends with the first data section's mark, and the voxels follow.
};

/// Returns how many more braces the line opens than it closes.
i64 braces_opened(std::string_view line) {
  i64 depth = 0;
  for (bool is_quoted = false; const char letter : line) {
    is_quoted ^= letter == '"';
    if (!is_quoted) depth += int{letter == '{'} - int{letter == '}'};
  }
  return depth;
}

/// Reads one line of the header. Bounding boxes deep in braces belong to the file's history, and are ignored.
void read_declaration(std::string_view line, i64 depth, Declarations& found) {
  const Words words = split(line, " \t,\"{}()=");
  const auto after = [&](const char* key) {
    const auto at = std::ranges::find(words, key);
    return at == words.end() ? Words() : Words(at + 1, words.end());
  };
  if (line.starts_with("define") && found.lattice.empty()) found.lattice = after("Lattice");
  if (depth == 0 && line.starts_with("Lattice") && found.data.empty()) found.data = words;
  if (depth <= 1 && !after("BoundingBox").empty()) found.box = after("BoundingBox");
  if (depth <= 1 && !after("CoordType").empty()) found.coordinates = after("CoordType")[0];
  if (depth <= 2 && !after("Coordinates").empty()) found.unit = after("Coordinates")[0];
}

Declarations declarations_in(std::string_view text) {
  Declarations found;
  found.header = text;
  for (i64 depth = 0; !text.empty();) {
    const std::string_view line = take_line(text);
    if (line.starts_with('#')) continue;
    if (line.starts_with('@') && !found.data.empty()) {
      if (found.data.size() < 4 || line != found.data[3]) throw damaged_header();
      found.header.remove_suffix(text.size());
      return found;
    }
    read_declaration(line, depth, found);
    depth += braces_opened(line);
  }
  throw input_error("is an Amira file with no image in it, or is cut short");
}

/// Sets the geometry from Amira's bounding box, which runs between the centres of the outermost voxels.
void read_geometry(const Declarations& found, ScanHeader& header) {
  const auto number = [](const Words& words, std::size_t i) {
    return i < words.size() ? parse_number(words[i]).value_or(0) : 0;
  };
  const auto side = [&](std::size_t i) {
    return i < found.lattice.size() ? whole_number(number(found.lattice, i), "Lattice") : 1;
  };
  const Int3 size = checked_size(side(0), side(1), side(2));
  const double unit = found.unit.empty() ? 1 : mm_in_unit(found.unit).value_or(0);
  Spacing mm{};
  Spacing origin{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    origin[axis] = unit * number(found.box, 2 * axis);
    mm[axis] =
        (unit * number(found.box, 2 * axis + 1) - origin[axis]) / max(size[static_cast<int>(axis)] - 1, 1);
  }
  const bool is_default = found.unit.empty() && mm == Spacing{1, 1, 1};
  header.geometry = is_default ? Geometry{size} : Geometry::from_lps(size, mm, origin);
  if (found.unit.empty() && header.geometry.is_placed())
    header.notes.push_back(
        {fmt::format(
             "its voxel size of {:g} has no unit, and is taken as mm; if that is wrong give `spacing`",
             mm[0]),
         Note::Kind::kSpacing});
}

/// Returns the materials of a label field, which are the blocks within Materials, within Parameters. A
/// voxel's value is its material's place in that list, counted from 0, whatever Id the material states.
std::vector<Segment> materials_in(std::string_view header) {
  std::vector<Segment> materials;
  std::vector<std::string> blocks;  // These are the names of the blocks that are open.
  std::string words;                // These are the last words, which name a block if a brace follows.
  bool is_quoted = false;
  bool begins_anew = false;
  for (const char letter : header) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (letter == '\n' || (!is_quoted && letter == ',')) {
      begins_anew = true;
    } else if (!is_quoted && letter == '{') {
      const std::string name(trimmed(std::exchange(words, "")));
      if (blocks.size() == 2 && blocks[1] == "Materials")
        materials.push_back({name, static_cast<int>(materials.size())});
      blocks.push_back(name);
    } else if (!is_quoted && letter == '}') {
      if (!blocks.empty()) blocks.pop_back();
      words.clear();
    } else {
      if (static_cast<u8>(letter) > ' ' && std::exchange(begins_anew, false)) words.clear();
      words += letter;
    }
  }
  return materials;
}

/// After Amira's voxels, the file ends, or the next line begins another data section or a comment.
bool is_amira_footer(std::string_view rest) {
  const std::string_view text = trimmed(rest);
  return text.empty() || (text.data() != rest.data() && (text.starts_with('@') || text.starts_with('#')));
}

SampleType type_of(const std::string& name) {
  const std::map<std::string, const char*> types{
      {"byte", "uint8"},  {"sbyte", "int8"}, {"short", "int16"},   {"ushort", "uint16"}, {"int", "int32"},
      {"uint", "uint32"}, {"long", "int64"}, {"float", "float32"}, {"double", "float64"}};
  if (const Words parts = split(name, "[]"); parts.size() == 2)
    throw multiple_channels(whole_number(parse_number(parts[1]).value_or(0), "Lattice"));
  if (!types.contains(name)) throw unknown_voxel_type();
  return SampleType::named(types.at(name)).value();
}

}  // namespace

BlockLayout parse_amira(std::string_view text) {
  const std::string_view title = text.substr(0, text.find('\n'));
  const Declarations found = declarations_in(text);
  if (found.lattice.empty()) throw damaged_header();
  if (found.coordinates != "uniform")
    throw input_error("has unevenly spaced voxels; resample it to a uniform lattice");
  BlockLayout layout;
  layout.header.format = "Amira";
  read_geometry(found, layout.header);
  layout.type = type_of(found.data[1]);
  layout.type.swapped = title.find("LITTLE-ENDIAN") == title.npos;
  layout.header.segments = materials_in(found.header);
  layout.start = found.header.size();
  layout.is_footer = is_amira_footer;
  const std::string encoding = found.data.size() > 4 ? found.data[4] : "";
  if (title.find("ASCII") != title.npos) {
    layout.coding = Coding::kText;
  } else if (encoding == "HxZip") {
    layout.compression = Compression::kZlib;
  } else if (encoding == "HxByteRLE" && layout.type.bytes == 1) {
    layout.coding = Coding::kAmiraRuns;
    const std::optional<double> length = found.data.size() > 5 ? parse_number(found.data[5]) : std::nullopt;
    layout.stored_bytes = max<i64>(whole_number(length.value_or(0), "HxByteRLE"), 0);
  } else if (!encoding.empty()) {
    throw input_error("has an encoding that cannot be read; save it as binary");
  }
  return layout;
}

}  // namespace gpuseg
