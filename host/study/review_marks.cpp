#include "host/study/review_marks.h"

#include "host/core/text.h"
#include "host/io/json.h"

namespace gpuseg {

bool ReviewMarks::read(const std::filesystem::path& file) {
  constexpr int kFormat = 1;
  const Json json = read_json(file);
  if (field(json, "format") != kFormat || !field(json, "marks").is_array()) return false;
  for (const Json& entry : json["marks"]) {
    const auto text = [&](const char* key) -> std::string {
      return field(entry, key).is_string() ? entry.value(key, "") : "";
    };
    marks_.emplace(text("name"), Mark{text("review"), text("labels"), text("time")});
  }
  return true;
}

std::string ReviewMarks::of(const std::string& name, const std::string& labels) const {
  Mark latest;
  for (auto [entry, end] = marks_.equal_range(escaped_bytes(name.substr(name.rfind('/') + 1))); entry != end;
       ++entry) {
    const Mark& mark = entry->second;
    if ((mark.labels.empty() || mark.labels == labels) && mark.time >= latest.time) latest = mark;
  }
  return latest.review == "accepted" || latest.review == "rejected" ? latest.review : "";
}

}  // namespace gpuseg
