#include "host/io/series_choice.h"

#include <algorithm>
#include <charconv>

#include "host/core/error.h"

namespace gpuseg {

SeriesChoice::SeriesChoice(const std::filesystem::path& given) : path(given) {
  const std::string& text = given.native();
  const std::size_t mark = text.rfind('#');
  if (std::error_code error; mark == text.npos || std::filesystem::exists(given, error)) return;
  std::size_t value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(&text[mark + 1], end, value).ptr != end || value == 0) return;
  path = text.substr(0, mark);
  number = value;
}

std::size_t choose_series(const std::vector<SeriesSummary>& series, std::optional<std::size_t> number) {
  constexpr std::size_t kMinScanSlices = 16, kMinRatio = 4, kMaxListed = 50;
  if (number && *number <= series.size()) return *number - 1;
  const auto largest = std::ranges::max_element(series, {}, &SeriesSummary::slices);
  const auto is_rival = [&](const SeriesSummary& other) {
    return other.slices >= kMinScanSlices || kMinRatio * other.slices > largest->slices;
  };
  if (!number && std::ranges::count_if(series, is_rival) == 1) return largest - series.begin();
  std::string list;
  for (std::size_t i = 0; i < min(series.size(), kMaxListed); ++i)
    list += fmt::format("\n    {}: {}", i + 1, series[i].description);
  throw input_error("holds {} series; choose one with #N after the path, or in a command with `series` N:{}",
                    series.size() == 2 ? "two" : std::to_string(series.size()), list);
}

}  // namespace gpuseg
