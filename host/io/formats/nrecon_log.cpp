#include "host/io/formats/nrecon_log.h"

#include <algorithm>

#include "host/core/geometry.h"
#include "host/core/text.h"
#include "host/io/file_names.h"

namespace gpuseg {

std::optional<NreconLog> parse_nrecon_log(std::string text) {
  // The fields that matter are ASCII, so dropping all other bytes handles every encoding.
  std::erase_if(text, [](unsigned char c) { return c == 0 || c > 127; });
  std::replace(text.begin(), text.end(), ',', '.');
  Fields fields;
  bool inside = false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (line.starts_with('[')) inside = lower_case(std::string(line)) == "[reconstruction]";
    if (inside) fields.add(line, '=');
  }
  const double pixel_mm = parse_number(fields.text("Pixel Size (um)")).value_or(0) / 1000;
  if (!is_sane_length(pixel_mm)) return std::nullopt;
  return NreconLog{pixel_mm, clamp<i64>(fields.whole("Section to Section Step", 1), 1, 1 << 16),
                   fields.whole("Sections Count", 0)};
}

}  // namespace gpuseg
