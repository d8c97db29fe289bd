#include "host/study/review_marks.h"

#include <fmt/chrono.h>
#include <sys/stat.h>

#include <charconv>
#include <ctime>

#include "host/io/digest.h"
#include "host/io/json.h"
#include "host/io/output_file.h"
#include "host/study/rows.h"

namespace gpuseg {
namespace {

constexpr int kMarksFormat = 1;

/// Returns an ISO 8601 time in seconds since 1970. A text that is no time comes before every time.
double instant_of(const std::string& time) {
  std::tm parts{};
  const char* rest = strptime(time.c_str(), "%F", &parts);
  if (rest == nullptr) return -HUGE_VAL;
  rest = *rest != '\0' ? strptime(rest + 1, "%R", &parts) : nullptr;
  double seconds = 0;
  if (rest != nullptr && *rest == ':')
    rest = std::from_chars(rest + 1, time.data() + time.size(), seconds).ptr;
  if (rest != nullptr) strptime(rest, "%z", &parts);
  const i64 offset = parts.tm_gmtoff;
  return static_cast<double>(timegm(&parts) - offset) + seconds;
}

}  // namespace

std::string ReviewMarks::time_of(const std::filesystem::path& file) {
  struct stat status {};
  stat(file.c_str(), &status);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(status.st_mtim.tv_sec),
                     status.st_mtim.tv_nsec / 1'000'000);
}

bool ReviewMarks::read(const std::filesystem::path& file) {
  const Json json = read_json(file);
  if (field(json, "format") != kMarksFormat || !field(json, "marks").is_array()) return false;
  for (const Json& entry : json["marks"]) {
    const auto text = [&](const char* key) -> std::string {
      return field(entry, key).is_string() ? entry.value(key, "") : "";
    };
    const std::string review = is_review(text("review")) ? text("review") : "";
    marks_.emplace(text("name"), ReviewMark{text("name"), review, text("labels"), text("time")});
  }
  return true;
}

void ReviewMarks::save(const std::filesystem::path& folder, const std::vector<ReviewMark>& marks) {
  Json json{{"format", kMarksFormat}, {"marks", Json::array()}};
  for (const ReviewMark& mark : marks) {
    json["marks"].push_back(
        {{"name", mark.name}, {"review", mark.review}, {"labels", mark.labels}, {"time", mark.time}});
    marks_.emplace(mark.name, mark);
  }
  const std::string text = to_text(json);
  write_synced_file(folder / ("review-typed-" + digest_of_text(text) + ".json"), text);
}

std::vector<ReviewMark> ReviewMarks::given_to(const std::string& name, const std::string& labels) const {
  std::vector<ReviewMark> found;
  for (auto [entry, end] = marks_.equal_range(name_in_tables(name)); entry != end; ++entry) {
    if (entry->second.labels.empty() || entry->second.labels == labels) found.push_back(entry->second);
  }
  return found;
}

ReviewMark ReviewMarks::of(const std::string& name, const std::string& labels) const {
  ReviewMark latest;
  for (const ReviewMark& mark : given_to(name, labels)) {
    if (instant_of(mark.time) >= instant_of(latest.time)) latest = mark;
  }
  return latest;
}

bool ReviewMarks::has(const std::string& name, const std::string& labels, const std::string& review) const {
  return std::ranges::count(given_to(name, labels), review, &ReviewMark::review) > 0;
}

}  // namespace gpuseg
