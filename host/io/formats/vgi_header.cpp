// Parses a Volume Graphics .vgi file, as Nikon's and Waygate's scanners write one beside their .vol files.
#include "host/core/text.h"
#include "host/io/formats/formats.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

struct Sections {
  std::vector<Fields> files;  // The sections [file1], [file2] and so on describe the stored voxels.
  Fields geometry;  // Only the volume's [geometry] section is kept, and not a light's or a camera's.
};

Sections sections_of(std::string_view text) {
  Sections sections;
  std::string group;
  std::string section;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.starts_with('{')) {
      group = lower_case(std::string(line));
      section.clear();
      if (group == "{volume2}")
        throw input_error("describes several volumes; save the one to label as a file of its own");
    } else if (line.starts_with('[')) {
      section = lower_case(std::string(line));
      if (section.starts_with("[file")) sections.files.emplace_back();
    } else if (section.starts_with("[file")) {
      sections.files.back().add(line, '=');
    } else if (section == "[geometry]" && group.starts_with("{volumeprimitive")) {
      std::string field(line);  // Spaces separate a VGI file's numbers, so a comma is a decimal comma.
      std::ranges::replace(field, ',', '.');
      sections.geometry.add(field, '=');
    }
  }
  return sections;
}

SampleType type_of(const Fields& file) {
  const std::string name = lower_case(file.text("Datatype"));
  const char* kind = name == "float"                ? "float"
                     : name.starts_with("unsigned") ? "uint"
                     : name.ends_with("integer")    ? "int"
                                                    : "";
  std::optional<SampleType> type = SampleType::named(kind + std::to_string(file.whole("BitsPerElement", 0)));
  if (!type) throw unknown_voxel_type();
  type->swapped = lower_case(file.text("Endian")).starts_with("big");
  return *type;
}

}  // namespace

BlockLayout parse_vgi(std::string_view text) {
  const Sections sections = sections_of(as_plain_lines(std::string(text)));
  if (sections.files.empty()) throw damaged_header();
  const Fields& first = sections.files[0];
  BlockLayout layout;
  for (const Fields& file : sections.files) {
    if (file.has("FileFormat") && lower_case(file.text("FileFormat")) != "raw")
      throw input_error(
          "lists pictures, not a .vol file; name their folder, and give its resolution with `spacing`");
    // A data file's name may be a whole path on the scanner's computer.
    const std::vector<std::string> path = split(file.text("Name"), "\\/\"");
    if (path.empty() || file.text("Size") != first.text("Size")) throw damaged_header();
    layout.data_files.push_back(path.back());
  }
  const std::vector<double> sides = first.numbers("Size", 3);
  if (sides.empty()) throw damaged_header();
  const Int3 each = checked_size(whole_number(sides[0], "Size"), whole_number(sides[1], "Size"),
                                 whole_number(sides[2], "Size"));
  layout.header.format = "Volume Graphics";
  layout.header.geometry.size = checked_size(each.x, each.y, each.z * std::ssize(sections.files));
  layout.type = type_of(first);
  layout.start = max<i64>(first.whole("SkipHeader", 0), 0);

  const std::vector<double> resolution = sections.geometry.numbers("resolution", 3);
  const double unit =
      sections.geometry.has("unit") ? mm_in_unit(sections.geometry.text("unit")).value_or(0) : 1;
  layout.header.geometry.unit_code = Geometry::kMillimetres;
  for (std::size_t axis = 0; axis < resolution.size(); ++axis) {
    if (is_sane_length(unit * resolution[axis]))
      layout.header.geometry.voxel_size[axis] = unit * resolution[axis];
  }
  return layout;
}

}  // namespace gpuseg
