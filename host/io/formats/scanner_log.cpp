#include "host/io/formats/scanner_log.h"

#include <algorithm>

#include "host/core/geometry.h"

namespace gpuseg {

std::map<std::string, Fields> ini_sections(std::string text) {
  // The fields that matter are ASCII, so dropping all other bytes handles every encoding.
  std::erase_if(text, [](unsigned char c) { return c == 0 || c > 127; });
  std::ranges::replace(text, ',', '.');
  std::ranges::replace(text, '\r', '\n');
  std::map<std::string, Fields> sections;
  std::string section;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (line.starts_with('[')) section = lower_case(std::string(line));
    sections[section].add(line, '=');
  }
  return sections;
}

ScannerLog parse_scanner_log(std::string text) {
  std::map<std::string, Fields> sections = ini_sections(std::move(text));
  const auto count = [&](const char* part, const char* name) {
    return static_cast<i64>(clamp(parse_number(sections[part].text(name)).value_or(0), 0.0, 1e9));
  };
  constexpr const char* kSlices = "[reconstruction]";
  ScannerLog log;
  if (const double mm = parse_number(sections[kSlices].text("Pixel Size (um)")).value_or(0) / 1000;
      is_sane_length(mm))
    log.pixel_mm = mm;
  log.step = clamp<i64>(count(kSlices, "Section to Section Step"), 1, 1 << 16);
  log.sections = count(kSlices, "Sections Count");
  log.first_section = count(kSlices, "First Section");
  log.slice_size = {count(kSlices, "Result Image Width (pixels)"),
                    count(kSlices, "Result Image Height (pixels)")};
  log.slice_prefix = lower_case(sections["[file name convention]"].text("Filename Prefix"));
  for (const auto& [part, projections, width, height] :
       {std::array{"[acquisition]", "Number Of Files", "Number Of Columns", "Number Of Rows"},
        {"[xtekct]", "Projections", "DetectorPixelsX", "DetectorPixelsY"},
        {"[ct]", "NumberImages", "", ""}}) {
    if (count(part, projections) == 0) continue;
    log.projections = count(part, projections);
    log.projection_size = {count(part, width), count(part, height)};
  }
  return log;
}

}  // namespace gpuseg
