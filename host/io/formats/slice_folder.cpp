#include "host/io/formats/slice_folder.h"

#include "host/io/file_names.h"
#include "host/io/formats/picture.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

Picture read_slice(const SourceFile& file) {
  return with_error_context(file.name, [&] { return read_picture(*file.open()); });
}

/// NRecon names its slices by adding "_rec" to the name of their projections, which tells the two apart.
bool is_named_by_nrecon(const SourceFile& file) {
  return lower_case(file.name.stem()).find("_rec") != std::string::npos;
}

ScannerLog::PictureSize size_of(const Picture& picture) { return {picture.size.x, picture.size.y}; }

/// Returns the reconstruction log whose stem begins the slices' names, or else any. Throws InputError if that
/// leaves several logs that disagree.
std::optional<ScannerLog> log_of(const SliceStack& stack) {
  std::vector<ScannerLog> logs;
  std::optional<ScannerLog> named;
  for (const auto& [file, log] : stack.logs) {
    if (log.pixel_mm == 0) continue;
    logs.push_back(log);
    if (lower_case(stack.first().name.filename()).starts_with(lower_case(file.name.stem())))
      named = log;  // The logs are sorted by name, so the longest match wins.
  }
  if (named || logs.empty()) return named;
  const auto key = [](const ScannerLog& log) { return std::tuple(log.pixel_mm, log.step, log.sections); };
  if (std::ranges::count(logs, key(logs[0]), key) < std::ssize(logs))
    throw input_error("holds NRecon logs that disagree; keep only that of these slices");
  return logs[0];
}

/// Returns why the log's voxel size cannot be used, or an empty string. Slices of another size, or fewer with
/// new numbers, may have been either cropped or resized, and only cropping keeps the voxel size.
std::string reason_to_distrust(const ScannerLog& log, Int3 size, u64 first_number) {
  if (log.slice_size[0] > 0 && log.slice_size != ScannerLog::PictureSize{size.x, size.y}) {
    return fmt::format(
        "its log is of slices of {} pixels, and these have {} x {}; give `spacing` {:g} if they were "
        "cropped, or {:g} if they were resized",
        fmt::join(log.slice_size, " x "), size.x, size.y, log.pixel_mm,
        log.pixel_mm * static_cast<double>(log.slice_size[0]) / size.x);
  }
  if (size.z < log.sections && first_number < static_cast<u64>(log.first_section)) {
    return fmt::format(
        "it holds {} of the {} slices that its log counts, with other numbers; give `spacing` {:g} if none "
        "between them was left out",
        size.z, log.sections, log.pixel_mm);
  }
  return "";
}

}  // namespace

bool SliceStack::holds_projections() const {
  constexpr i64 kSpareViews = 2;  // Some scanners repeat the first projection at the end.
  std::string stem = lower_case(first().name.stem());
  if (logs.empty() || is_named_by_nrecon(first())) return false;
  const ScannerLog::PictureSize size = size_of(read_slice(first()));
  bool found = false;
  for (const auto& [file, log] : logs) {
    if (size == log.slice_size) return false;
    const std::string scan = log.slice_prefix.substr(0, log.slice_prefix.rfind("_rec"));
    const bool by_name = scan != log.slice_prefix && stem.starts_with(scan) &&
                         stem.find_first_not_of("0123456789_~", scan.size()) == stem.npos;
    const bool by_count =
        log.projections > 0 && std::abs(std::ssize(slices) - log.projections) <= kSpareViews;
    const bool is_square = size[0] == size[1];  // Slices are usually square.
    found |= log.projection_size[0] > 0 ? size == log.projection_size && (by_count || !is_square)
                                        : by_name || by_count;
  }
  return found;
}

std::vector<SourceFile> SliceStack::files() const {
  std::vector<SourceFile> all;
  for (const auto& [number, slice] : slices) all.push_back(slice);
  for (const auto& [file, log] : logs) all.push_back(file);
  return all;
}

std::unique_ptr<ScanReader> SliceStack::open() const {
  const std::optional<ScannerLog> log = log_of(*this);
  const std::vector<SourceFile> ordered = consecutive_slices(slices, log ? log->step : 1);
  const Picture model = read_slice(ordered[0]);
  const Int3 size = checked_size(model.size.x, model.size.y, std::ssize(ordered));
  ScanHeader header{{size}, {model.type.voxel_type()}, "folder of slices", {}};
  if (const std::string reason = log ? reason_to_distrust(*log, size, slices.begin()->first) : "";
      !reason.empty()) {
    header.notes.push_back({reason, Note::Kind::kSpacing});
  } else if (log) {
    header.geometry.set_spacing(
        {log->pixel_mm, log->pixel_mm, log->pixel_mm * static_cast<double>(log->step)});
    if (size.z < log->sections)
      header.notes.push_back(
          {fmt::format("the folder holds {} of the {} slices that its log counts, and is read as a crop",
                       size.z, log->sections)});
  }
  // In NRecon's slices the palette is only how they are shown, and the indices are the attenuation.
  const bool is_nrecon = log || is_named_by_nrecon(first());
  return slice_reader(header, true, [=](int z, u8* out) {
    Picture picture = read_slice(ordered[z]);
    if (is_nrecon && picture.has_inverted_palette)
      std::ranges::transform(picture.samples, picture.samples.begin(), [](u8 grey) { return 255 - grey; });
    with_error_context(ordered[z].name, [&] { picture.store(model, out); });
  });
}

std::vector<SliceStack> find_slice_stacks(const std::vector<SourceFile>& files) {
  constexpr std::size_t kMaxLogBytes = 1 << 20;
  std::map<fs::path, std::vector<SourceFile>> logs;
  for (const SourceFile& file : files) {
    const std::string extension = lower_case(file.name.extension());
    if (extension == ".log" || extension == ".xtekct" || extension == ".pca")
      logs[file.name.parent_path()].push_back(file);
  }
  std::vector<SliceStack> stacks;
  for (SliceSeries& series : find_slice_series(files)) {
    SliceStack& stack = stacks.emplace_back(SliceStack{std::move(series), {}});
    for (const SourceFile& file : logs[stack.first().name.parent_path()]) {
      const ScannerLog log =
          with_error_context(file.name, [&] { return parse_scanner_log(file.start(kMaxLogBytes)); });
      if (log != ScannerLog()) stack.logs.emplace_back(file, log);
    }
  }
  return stacks;
}

}  // namespace gpuseg
