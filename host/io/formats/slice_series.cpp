#include "host/io/formats/slice_series.h"

#include <charconv>
#include <map>

#include "host/core/error.h"
#include "host/io/file_names.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::string name(const SliceSeries::value_type& slice) { return slice.second.filename(); }

bool may_be_slice(const fs::path& file) {
  const std::string extension = lower_case(file.extension());
  std::string stem = lower_case(file.stem());
  stem.resize(stem.find_last_not_of("0123456789") + 1);
  const bool preview = stem.ends_with("_spr") || stem.ends_with("_pp") || stem.ends_with("_prev") ||
                       stem.ends_with("preview");  // as NRecon names them
  return !preview &&
         (extension == ".tif" || extension == ".tiff" || extension == ".png" || extension == ".bmp");
}

/// Adds a file to one series for each number in its name, under the name with that number left out.
void add_to_series(const fs::path& file, std::map<std::string, SliceSeries>& by_pattern) {
  constexpr const char* kDigits = "0123456789";
  const std::string stem = lower_case(file.stem());
  for (std::size_t begin = stem.find_first_of(kDigits); begin != std::string::npos;) {
    const std::size_t end = std::min(stem.find_first_not_of(kDigits, begin), stem.size());
    u64 number = 0;
    std::from_chars(stem.data() + begin, stem.data() + end, number);
    by_pattern[stem.substr(0, begin) + '/' + stem.substr(end)].emplace(number, file);
    begin = stem.find_first_of(kDigits, end);
  }
}

/// Removes the largest series from `files`, and returns it.
SliceSeries take_largest_series(std::vector<fs::path>& files) {
  std::map<std::string, SliceSeries> by_pattern;
  for (const fs::path& file : files) add_to_series(file, by_pattern);
  SliceSeries largest;
  for (auto& [pattern, series] : by_pattern) {
    if (series.size() > largest.size()) largest = std::move(series);
  }
  std::vector<fs::path> members;
  for (const auto& [number, file] : largest) members.push_back(file);
  std::sort(members.begin(), members.end());
  std::erase_if(
      files, [&](const fs::path& file) { return std::binary_search(members.begin(), members.end(), file); });
  return largest;
}

}  // namespace

SliceSeries find_slice_series(std::vector<fs::path> files) {
  std::erase_if(files, [](const fs::path& file) { return !may_be_slice(file); });
  SliceSeries series = take_largest_series(files);
  if (series.size() < 2)
    throw input_error(
        "holds no series of numbered TIFF, PNG or BMP slices, and no DICOM files; name the folder that does, "
        "or the scan's file");
  if (const SliceSeries other = take_largest_series(files); other.size() > 1) {
    throw input_error("holds two series, one with {} and one with {}; put each in a folder of its own",
                      name(*series.begin()), name(*other.begin()));
  }
  return series;
}

std::vector<fs::path> consecutive_slices(const SliceSeries& series, u64 step) {
  if (std::next(series.begin())->first == series.begin()->first + 1) step = 1;
  std::vector<fs::path> ordered{series.begin()->second};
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
