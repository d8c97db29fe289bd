#include "host/io/formats/dicom/series.h"

#include <algorithm>
#include <map>
#include <set>

namespace gpuseg::dicom {
namespace {

bool are_alike(const Frame& a, const Frame& b) {
  constexpr double kTolerance = 5e-3;  // The tolerance is absolute for directions, and relative for spacings.
  const auto near = [](Point p, Point q, double scale) {
    return dot(p - q, p - q) <= kTolerance * kTolerance * scale * scale;
  };
  const auto format = [](const Frame& f) {
    return std::tuple(f.size.x, f.size.y, f.pixels.type.voxel_type(), f.pixels.samples, f.is_colour,
                      f.is_localizer);
  };
  return format(a) == format(b) && are_of_one_kind(a, b) && near(a.along_row, b.along_row, 1) &&
         near(a.along_column, b.along_column, 1) &&
         near(a.spacing * Point{1, 1, 0}, b.spacing * Point{1, 1, 0}, a.spacing.x);
}

auto place_of(const Frame& frame) {
  const Point p = frame.position.value_or(Point{0, 0, frame.slice_location.value_or(0)});
  return std::tuple(p.x, p.y, p.z);
}

bool repeats_places(const Series& series) {
  std::set<std::tuple<double, double, double>> seen;
  return !std::ranges::all_of(series,
                              [&](const Frame& frame) { return seen.insert(place_of(frame)).second; });
}

void drop_copies(Series& series) {
  std::set<std::tuple<u64, std::optional<double>, int, std::tuple<double, double, double>, u64>> seen;
  std::erase_if(series, [&](const Frame& frame) {
    return frame.position && !seen.emplace(frame.instance, frame.instance_number, frame.index,
                                           place_of(frame), frame.file->bytes)
                                  .second;
  });
}

/// Splits the series into parts with equal keys, unless that would leave a part with a single frame.
template <class Key>
std::vector<Series> split_by(const Series& series, const Key& key) {
  std::map<decltype(key(series[0])), Series> by_key;
  for (const Frame& frame : series) by_key[key(frame)].push_back(frame);
  std::vector<Series> parts;
  for (auto& [shared, part] : by_key) {
    if (part.size() < 2) return {series};
    parts.push_back(std::move(part));
  }
  return parts;
}

/// Splits the frames of one file where they go through the same places again, as volumes do that no tag tells
/// apart.
std::vector<Series> passes_of(const Series& series) {
  const auto begins_pass = [&](const Frame& frame) { return place_of(frame) == place_of(series[0]); };
  const auto each =
      static_cast<std::size_t>(std::find_if(series.begin() + 1, series.end(), begins_pass) - series.begin());
  if (each < 2 || series.size() % each != 0 || series.front().file != series.back().file) return {series};
  std::vector<Series> passes(series.size() / each);
  for (std::size_t i = 0; i < series.size(); ++i) {
    if (place_of(series[i]) != place_of(series[i % each])) return {series};
    passes[i / each].push_back(series[i]);
  }
  return passes;
}

std::vector<Series> volumes_of(const Series& series) {
  if (!repeats_places(series)) return {series};
  // Where positions repeat, each multi-frame file, folder, stack or time point is a volume of its own.
  const auto key = [](const Frame& frame) {
    return std::pair(frame.size.z > 1 ? frame.file->name : frame.file->name.parent_path(), frame.volume);
  };
  std::vector<Series> volumes;
  for (const Series& part : split_by(series, key))
    std::ranges::move(passes_of(part), std::back_inserter(volumes));
  return volumes;
}

}  // namespace

std::string Frame::name() const {
  return size.z > 1 ? fmt::format("frame {} of {}", index + 1, file->name.string()) : file->name.string();
}

bool are_of_one_kind(const FrameHeader& a, const FrameHeader& b) {
  constexpr double kTolerance = 0.02;  // A scanner may round the time of one echo differently in each slice.
  return a.kind == b.kind && std::abs(a.echo_ms - b.echo_ms) <= kTolerance * std::abs(a.echo_ms);
}

std::vector<Series> sort_into_series(const std::vector<Frame>& frames) {
  // A limit on the shapes of frames in a series bounds the search among them.
  constexpr std::size_t kMaxShapes = 1000;
  std::set<u64> uids;
  for (const Frame& frame : frames) uids.insert(frame.series);
  // Some anonymisers give each slice its own series UID.
  const bool has_broken_uids = uids.size() == frames.size();
  std::map<u64, std::vector<Series>> by_uid;
  for (const Frame& frame : frames) {
    std::vector<Series>& shapes = by_uid[has_broken_uids ? 0 : frame.series];
    auto found =
        std::ranges::find_if(shapes, [&](const Series& series) { return are_alike(series[0], frame); });
    if (shapes.size() > kMaxShapes)
      throw input_error("is not a stack: its images are not parallel, or differ in size");
    (found == shapes.end() ? shapes.emplace_back() : *found).push_back(frame);
  }
  std::vector<Series> all;
  for (const auto& [uid, shapes] : by_uid) {
    for (const Series& series : shapes) std::ranges::move(volumes_of(series), std::back_inserter(all));
  }
  std::ranges::for_each(all, drop_copies);
  std::ranges::sort(all, {},
                    [](const Series& series) { return std::tie(series[0].file->name, series[0].index); });
  return all;
}

}  // namespace gpuseg::dicom
