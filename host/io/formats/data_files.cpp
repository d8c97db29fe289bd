// Parses the data file field that NRRD and MetaImage headers share.
#include <regex>

#include "host/core/text.h"
#include "host/io/formats/formats.h"
#include "host/io/refusals.h"

namespace gpuseg {

std::vector<std::string> data_files_named(const std::string& field, std::string_view rest) {
  constexpr std::size_t kMaxFiles = 1 << 16, kMaxField = 1024;
  if (field.empty()) return {};
  if (field.size() > kMaxField) throw damaged_header();
  std::vector<std::string> names;
  if (field == "LIST" || field.starts_with("LIST ")) {
    while (!rest.empty()) {
      if (const std::string_view line = take_line(rest); !line.empty()) names.emplace_back(line);
    }
  } else if (std::smatch match;
             field.find('%') != field.npos &&
             std::regex_match(
                 field, match,
                 std::regex(R"((.*)%[0.]?(\d?)d(\S*) +(\d{1,9}) +(\d{1,9})(?: +(-?\d{1,9}))?(?: +\d)?)"))) {
    const i64 last = std::stoll(match[5]);
    const i64 step = match[6].matched ? std::stoll(match[6]) : 1;
    for (i64 i = std::stoll(match[4]); (step > 0 ? i <= last : i >= last) && names.size() <= kMaxFiles;
         i += step)
      names.push_back(fmt::format("{}{:0{}}{}", match.str(1), i,
                                  static_cast<int>(parse_number(match.str(2)).value_or(0)), match.str(3)));
  } else {
    names = {field};
  }
  if (names.empty() || names.size() > kMaxFiles) throw damaged_header();
  return names;
}

}  // namespace gpuseg
