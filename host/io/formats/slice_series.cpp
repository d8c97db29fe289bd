#include "host/io/formats/slice_series.h"

#include <charconv>
#include <map>

#include "host/core/error.h"
#include "host/io/file_names.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::string name(const SliceSeries::value_type& slice) { return slice.second.name; }

/// Returns the picture format that a file's extension stands for, or an empty string for any other file.
std::string picture_format(const fs::path& name) {
  static const std::map<std::string, std::string> formats{{".tif", "tiff"}, {".tiff", "tiff"},
                                                          {".png", "png"},  {".bmp", "bmp"},
                                                          {".jpg", "jpeg"}, {".jpeg", "jpeg"}};
  const auto found = formats.find(lower_case(name.extension()));
  return found == formats.end() ? "" : found->second;
}

/// Returns whether the file is named like a preview from NRecon or a result from gpuseg.
bool is_preview(const fs::path& name) {
  std::string stem = lower_case(name.stem());
  const auto ends = [&](std::string_view ending) { return stem.ends_with(ending); };
  if (ends("_slices") || ends("_shaded") || ends("_dseg")) return true;
  stem.resize(stem.find_last_not_of("0123456789") + 1);
  return ends("_spr") || ends("_pp") || ends("_prev") || ends("preview");
}

/// Each candidate pairs the number in a file's name with the file's index in the list of all files.
using Candidates = std::vector<std::pair<u64, std::size_t>>;

/// Adds a file to one series for each number in its name, under the name with that number left out.
void add_to_series(const fs::path& file, std::size_t index, std::map<std::string, Candidates>& by_pattern) {
  constexpr const char* kDigits = "0123456789";
  const std::string stem = lower_case(file.stem());
  for (std::size_t begin = stem.find_first_of(kDigits); begin != std::string::npos;) {
    const std::size_t end = std::min(stem.find_first_not_of(kDigits, begin), stem.size());
    u64 number = 0;
    std::from_chars(stem.data() + begin, stem.data() + end, number);
    const std::string pattern = fmt::format("{}/{}/{}/{}", file.parent_path().string(), stem.substr(0, begin),
                                            stem.substr(end), picture_format(file));
    by_pattern[pattern].emplace_back(number, index);
    begin = stem.find_first_of(kDigits, end);
  }
}

}  // namespace

bool is_picture(const fs::path& name) { return !picture_format(name).empty(); }

std::vector<SliceSeries> find_slice_series(const std::vector<SourceFile>& files) {
  std::map<std::string, Candidates> by_pattern;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (is_picture(files[i].name) && !is_preview(files[i].name)) add_to_series(files[i].name, i, by_pattern);
  }
  std::vector<Candidates> by_size;
  by_size.reserve(by_pattern.size());
  for (auto& [pattern, candidates] : by_pattern) by_size.push_back(std::move(candidates));
  std::ranges::stable_sort(by_size, std::greater(),
                           [](const Candidates& candidates) { return candidates.size(); });
  std::vector<SliceSeries> all;
  std::vector<bool> is_taken(files.size());
  for (Candidates& candidates : by_size) {
    std::erase_if(candidates, [&](const auto& file) { return is_taken[file.second]; });
    if (candidates.size() < 2) continue;
    all.emplace_back();
    for (const auto& [number, index] : candidates) {
      all.back().emplace(number, files[index]);
      is_taken[index] = true;
    }
  }
  return all;
}

std::vector<SourceFile> consecutive_slices(const SliceSeries& series, u64 step) {
  if (std::next(series.begin())->first == series.begin()->first + 1) step = 1;
  std::vector<SourceFile> ordered{series.begin()->second};
  for (auto last = series.begin(), slice = std::next(last); slice != series.end(); last = slice++) {
    if (slice->first == last->first)
      throw input_error("{} and {} have the same number; remove one", name(*last), name(*slice));
    if (slice->first != last->first + step)
      throw input_error("a slice is missing between {} and {}", name(*last), name(*slice));
    ordered.push_back(slice->second);
  }
  return ordered;
}

}  // namespace gpuseg
