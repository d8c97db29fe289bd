// Puts the frames of a DICOM series in order as one volume.
#include "host/io/formats/dicom/series.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace gpuseg::dicom {
namespace {

constexpr double kSamePlaceMm = 1e-6;

Point place(const Frame& frame) { return frame.position.value_or(Point{}); }

/// Returns the distance between slices that a frame states, or else its thickness, or else 0.
double nominal_step(const Frame& frame) { return frame.spacing.z > 0 ? frame.spacing.z : frame.thickness; }

InputError fault_between(const char* fault, const Frame& a, const Frame& b) {
  return input_error("{} between {} and {}", fault, a.name(), b.name());
}

/// Sorts frames by instance number, then by file name with its numbers in order, then by place in the file.
void sort_by_number(Series& frames) {
  std::ranges::stable_sort(frames, [](const Frame& a, const Frame& b) {
    if (a.instance_number != b.instance_number) return a.instance_number < b.instance_number;
    return strverscmp(a.file->name.c_str(), b.file->name.c_str()) < 0;
  });
}

/// Returns the index of the first frame whose instance number breaks the usual step, or the number of frames
/// if none does. Later frames of a multi-frame file never break it.
std::size_t first_gap_in_numbers(const Series& frames) {
  const auto step = [&](std::size_t i) {
    return frames[i].instance_number.value_or(0) - frames[i - 1].instance_number.value_or(0);
  };
  double usual = INFINITY;
  for (std::size_t i = 1; i < frames.size(); ++i) usual = frames[i].index == 0 ? min(usual, step(i)) : usual;
  std::size_t i = 1;
  while (i < frames.size() && (frames[i].index > 0 || step(i) == usual)) ++i;
  return i;
}

/// Fits a least-squares line to the frames' positions, as a function of their order.
struct Line {
  Point origin, step;
  double largest_error = 0;
  std::size_t worst = 0;

  explicit Line(const Series& frames) {
    const auto count = static_cast<double>(frames.size());
    const double middle = (count - 1) / 2;
    for (double i = 0; const Frame& frame : frames) {
      const Point offset = place(frame) - place(frames[0]);
      origin = origin + offset * (1 / count);
      step = step + offset * ((i++ - middle) * 12 / (count * (count * count - 1)));
    }
    origin = place(frames[0]) + origin - step * middle;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const double error = length(place(frames[i]) - origin - step * static_cast<double>(i));
      if (error > largest_error) worst = i;
      largest_error = max(largest_error, error);
    }
  }
};

bool is_multiple(double mm, double unit) { return std::abs(std::remainder(mm, unit)) < kSamePlaceMm; }

/// Returns the last decimal place that the frames' positions use, in mm.
double precision_of(const Series& frames) {
  double unit = 1;
  const auto is_rounded = [&](const Frame& frame) {
    const Point offset = place(frame) - place(frames[0]);
    return is_multiple(offset.x, unit) && is_multiple(offset.y, unit) && is_multiple(offset.z, unit);
  };
  while (unit > kSamePlaceMm && !std::ranges::all_of(frames, is_rounded)) unit /= 10;
  return unit;
}

/// Returns whether frames, sorted by number, are evenly spaced but have positions too rounded to show it.
bool are_rounded(const Series& frames) {
  // Rounded positions lie less than one unit of their last digit from the fitted line.
  constexpr double kMaxError = 0.95;
  // A step length that occurs under 3 times is more likely a missing slice than rounding.
  constexpr int kMinOddSteps = 3;
  const double unit = precision_of(frames);
  if (first_gap_in_numbers(frames) < frames.size() || Line(frames).largest_error > kMaxError * unit)
    return false;
  const double stated = nominal_step(frames[0]);
  if (stated > 0 && !is_multiple(stated, unit)) return true;
  std::map<i64, int> steps;
  for (std::size_t i = 1; i < frames.size(); ++i)
    ++steps[std::llround(length(place(frames[i]) - place(frames[i - 1])) / unit)];
  return steps.size() > 1 &&
         std::ranges::all_of(steps, [](const auto& step) { return step.second >= kMinOddSteps; }) &&
         !is_multiple(stated > 0 ? stated : unit / 2, unit);
}

/// Throws InputError unless the frames, which are sorted by position, are evenly spaced along the normal.
void require_even_steps(const Series& frames, Point normal) {
  constexpr double kMaxError = 0.25;  // A step or a position may be off by a quarter of a step.
  constexpr double kMinGap = 1.7;     // A gap of nearly two steps or more is reported as a missing slice.
  std::vector<double> steps;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    steps.push_back(dot(place(frames[i]) - place(frames[i - 1]), normal));
    if (steps.back() < kSamePlaceMm)
      throw input_error(
          "has {} and {} at the same place: a time series, several echoes or a copy; keep one volume",
          frames[i - 1].name(), frames[i].name());
  }
  std::vector<double> by_length = steps;
  std::ranges::sort(by_length);
  const double median = by_length[(by_length.size() - 1) / 2];
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (std::abs(steps[i] - median) > kMaxError * median)
      throw fault_between(steps[i] > kMinGap * median ? "a slice is missing" : "the slices' spacing changes",
                          frames[i], frames[i + 1]);
  }
  if (const Line line(frames); line.largest_error > kMaxError * length(line.step))
    throw input_error(
        "the slices' spacing changes, so that {} is {:.2g} mm out of place; resample the scan to even steps",
        frames[line.worst].name(), line.largest_error);
}

/// Sorts the frames along the normal, and returns the line that they lie on.
Line sort_by_position(Series& frames, Point normal) {
  const auto height = [&](const Frame& frame) { return dot(place(frame), normal); };
  const bool is_rounded = are_rounded(frames);
  if (!is_rounded) {
    std::ranges::stable_sort(frames, {}, height);
    require_even_steps(frames, normal);
  }
  if (height(frames.back()) < height(frames.front())) std::ranges::reverse(frames);
  // Where the fitted step differs only by rounding, the stated spacing or the step along the normal replaces
  // it, so that rounding does not pass for a tilted gantry.
  Line line(frames);
  const Point along = normal * dot(line.step, normal);
  const auto is_within_rounding = [&](Point step) {
    return length(line.step - step) * static_cast<double>(frames.size()) <= 2 * line.largest_error;
  };
  if (const Point stated = normal * nominal_step(frames[0]); is_rounded && is_within_rounding(stated)) {
    line.step = stated;
  } else if (is_within_rounding(along)) {
    line.step = along;
  }
  return line;
}

/// Gives the frames positions along the normal if they state only slice locations, or positions with no
/// orientation. Returns false if the frames have nothing to be placed by.
bool complete_positions(Series& frames, Point normal) {
  const Point start = place(frames.front());
  const Point span = place(frames.back()) - start;
  const auto has_position = [](const Frame& frame) { return frame.position.has_value(); };
  const auto has_moved = [&](const Frame& frame) { return length(place(frame) - start) > kSamePlaceMm; };
  if (std::ranges::all_of(frames, has_position) && std::ranges::any_of(frames, has_moved)) {
    if (!frames[0].is_oriented && std::abs(dot(span, normal)) < 0.999 * length(span)) {
      for (Frame& frame : frames)
        frame.position = start + normal * (dot(place(frame) - start, span) / length(span));
    }
    return true;
  }
  const std::optional<double> first = frames.front().slice_location;
  if (first == frames.back().slice_location ||
      !std::ranges::all_of(frames, [](const Frame& frame) { return frame.slice_location.has_value(); }))
    return false;
  const Point base = frames[0].position ? start - normal * first.value() : Point{};
  for (Frame& frame : frames) frame.position = base + normal * frame.slice_location.value();
  return true;
}

/// Returns the distance between frames that have no positions, or 0 if it is unknown, and notes any doubt.
/// The thickness stands for the distance only where it makes the voxels cubes, as in cone-beam and micro-CT.
double step_without_positions(const Series& frames, std::vector<Note>& notes) {
  constexpr double kTolerance = 0.01;
  const Frame& frame = frames[0];
  const double step = nominal_step(frame);
  const bool is_stated = frame.spacing.z > 0;
  if (step == 0 || frames.size() == 1 || (is_stated && frame.file == frames.back().file)) return step;
  if (is_stated || std::abs(step - frame.spacing.x) <= kTolerance * step) {
    notes.push_back(
        {fmt::format("its slices have no positions, so they are taken in the order of their numbers, "
                     "{:g} mm apart; if that is wrong give `spacing`",
                     step),
         Note::Kind::kSpacing});
    return step;
  }
  if (frame.spacing.x > 0)
    notes.push_back(
        {fmt::format("its slices state their thickness, but neither their positions nor their "
                     "distance; give `spacing` {:g},{:g},{:g} if they have no gaps and no overlap",
                     frame.spacing.x, frame.spacing.y, step),
         Note::Kind::kSpacing});
  return 0;
}

}  // namespace

ScanHeader stack_frames(Series& frames) {
  const Frame reference = frames[0];
  const Point u = reference.along_row;
  const Point v = reference.along_column;
  Point normal = cross(u, v);
  if (length(normal) < 0.5)
    throw input_error("{}: its rows and columns are not at right angles, so it is damaged", reference.name());
  normal = normal * (1 / length(normal));

  ScanHeader header;
  header.format = "DICOM";
  sort_by_number(frames);
  const Frame first_by_number = frames[0];
  Point origin = place(frames[0]);
  Point step;
  if (frames.size() > 1 && complete_positions(frames, normal)) {
    const Line line = sort_by_position(frames, normal);
    origin = line.origin;
    step = line.step;
  } else {
    if (const std::size_t gap = first_gap_in_numbers(frames); gap < frames.size())
      throw fault_between("its slices have no positions, and their numbers are uneven", frames[gap - 1],
                          frames[gap]);
    step = normal * step_without_positions(frames, header.notes);
  }
  Affine lps{};
  for (int row = 0; row < 3; ++row)
    lps[row] = {u[row] * reference.spacing.x, v[row] * reference.spacing.y, step[row], origin[row]};
  header.geometry =
      Geometry::from_lps(checked_size(reference.size.x, reference.size.y, std::ssize(frames)), lps);
  const auto is_scaled_alike = [&](const Frame& frame) { return frame.encoding() == reference.encoding(); };
  if (std::ranges::all_of(frames, is_scaled_alike) && reference.slope > 0)
    header.encoding = reference.encoding();
  header.viewer.slices_reversed = frames.size() > 1 && frames.back().file == first_by_number.file &&
                                  frames.back().index == first_by_number.index;
  return header;
}

}  // namespace gpuseg::dicom
