// Opens DICOM series. Helper processes parse the headers and decode the compressed frames.
#include "host/io/formats/formats.h"

#include <tbb/concurrent_queue.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <set>

#include "host/io/file_names.h"
#include "host/io/formats/dicom/helper_process.h"
#include "host/io/formats/dicom/series.h"
#include "host/io/input_file.h"
#include "host/io/refusals.h"
#include "host/io/series_choice.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;
using dicom::Frame;
using dicom::FrameHeader;
using dicom::HelperProcess;
using dicom::Series;
using dicom::StoredPixels;

/// Sorts the frames of DICOM files into series, and reads them with a helper for each thread that needs one.
class DicomFiles {
 public:
  explicit DicomFiles(std::vector<SourceFile> files) : files_(std::move(files)) {
    std::vector<Frame> frames;
    const auto add = [&](const SourceFile& file, const auto& parse) {
      for (const FrameHeader& frame : naming(file, parse)) frames.push_back({frame, &file});
    };
    if (std::ranges::any_of(files_, [](const SourceFile& file) { return file.member.has_value(); })) {
      for (const SourceFile& file : files_) add(file, [&] { return headers_of_member(file); });
    } else if (!files_.empty()) {
      // The helper is kept several files ahead, since waking it takes as long as it takes to parse one.
      with_helper([&](const HelperProcess& helper) {
        for (std::size_t next = 0, asked = 0; next < files_.size(); ++next) {
          for (; asked < min(next + HelperProcess::kMaxPending, files_.size()); ++asked)
            helper.ask_for_frames(files_[asked].stored);
          add(files_[next], [&] { return helper.next_frames(); });
        }
      });
    }
    series = dicom::sort_into_series(frames);
  }

  void read(const Frame& frame, Encoding encoding, void* out) {
    naming(*frame.file, [&] {
      const OpenFile file = unpacked(frame);
      dicom::read_voxels(frame, encoding, out, [&](void* to, std::size_t bytes) {
        if (frame.pixels.form != StoredPixels::kEncapsulated)
          return InputFile(*file, Compression::kNone).read_at(frame.pixels.first, to, bytes);
        with_helper([&](const HelperProcess& helper) { helper.decode(*file, frame, to); });
      });
    });
  }

  std::vector<Series> series;

 private:
  template <class Work>
  auto naming(const SourceFile& file, const Work& work) const -> decltype(work()) {
    return files_.size() > 1 || file.member ? with_error_context(file.name, work) : work();
  }

  template <class Work>
  void with_helper(const Work& work) {
    std::unique_ptr<HelperProcess> helper;
    if (!idle_.try_pop(helper)) helper = std::make_unique<HelperProcess>();
    work(*helper);
    idle_.push(std::move(helper));
  }

  /// Returns the headers of the frames of an archive's member. For plain pixels, only its start is unpacked.
  std::vector<FrameHeader> headers_of_member(const SourceFile& file) {
    constexpr u64 kHeadBytes = 16 << 10;
    std::vector<FrameHeader> frames;
    const auto parse = [&](u64 head) {
      const OpenFile unpacked = file.open(head);
      with_helper([&](const HelperProcess& helper) {
        helper.ask_for_frames(*unpacked);
        frames = helper.next_frames();
      });
    };
    if (heads_suffice_) {
      try {
        parse(kHeadBytes);
        if (!frames.empty() && frames[0].pixels.form == StoredPixels::kPlain &&
            frames[0].pixels.first < kHeadBytes)
          return frames;
      } catch (const InputError&) {
        heads_suffice_ = false;
      }
    }
    parse(file.bytes);
    return frames;
  }

  /// Returns the unpacked file that holds a frame. The frames of one file share one copy.
  OpenFile unpacked(const Frame& frame) {
    const auto unpack = [&] {
      OpenFile file = frame.file->open();
      if (frame.pixels.form != StoredPixels::kDeflated) return file;
      InputFile stream(*file, Compression::kDeflate, frame.pixels.data_set);
      const u64 bytes = frame.pixels.first + frame.bytes() * (frame.size.z - frame.index);
      return memory_file(bytes, bytes, [&](void* to, std::size_t count) { stream.read(to, count); });
    };
    if (frame.size.z == 1) return unpack();
    const std::lock_guard lock(unpacking_);
    if (last_unpacked_.first != frame.file) last_unpacked_ = {frame.file, unpack()};
    return last_unpacked_.second;
  }

  std::vector<SourceFile> files_;
  bool heads_suffice_ = true;
  std::mutex unpacking_;
  tbb::concurrent_queue<std::unique_ptr<HelperProcess>> idle_;
  std::pair<const SourceFile*, OpenFile> last_unpacked_;
};

/// Stacks a series. If that fails, the error also names any images of another kind that were mixed into it.
ScanHeader stack_among(const std::vector<Series>& all, Series& frames) try {
  return dicom::stack_frames(frames);
} catch (const InputError& error) {
  const auto strays = std::ranges::find_if(all, [&](const Series& other) {
    return other[0].series == frames[0].series && other.size() < frames.size() && !other[0].is_localizer &&
           !dicom::are_of_one_kind(other[0], frames[0]);
  });
  if (strays == all.end()) throw;
  throw input_error(
      "{}; {} is of another echo or kind of image, such as the phase, so export the series again",
      error.what(), strays->front().name());
}

std::unique_ptr<ScanReader> open_series(const std::shared_ptr<DicomFiles>& files, Series frames) {
  if (frames[0].is_colour) throw colour_voxels();
  const ScanHeader header = stack_among(files->series, frames);
  return slice_reader(header, true, [=](int z, u8* out) { files->read(frames[z], header.encoding, out); });
}

SeriesSummary summary_of(const Series& series) {
  const Frame& first = series[0];
  const bool is_aside = first.is_colour || first.is_localizer;
  return {is_aside ? 1 : series.size(),
          fmt::format("{} x {} x {} {}{}{}, from {}", first.size.x, first.size.y, series.size(),
                      first.is_colour      ? "in colour"
                      : first.is_localizer ? "of a localizer"
                                           : "voxels",
                      first.spacing.x > 0 ? fmt::format(", {:g} mm wide", first.spacing.x) : "",
                      first.echo_ms > 0 ? fmt::format(", echo at {:g} ms", first.echo_ms) : "",
                      first.index > 0 ? first.name() : first.file->name.string())};
}

std::unique_ptr<ScanReader> open_chosen(const std::shared_ptr<DicomFiles>& files,
                                        std::optional<std::size_t> number) {
  if (files->series.empty())
    throw input_error("holds no DICOM images; name the folder that holds the series itself");
  std::vector<SeriesSummary> summaries;
  std::ranges::transform(files->series, std::back_inserter(summaries), summary_of);
  if (!number && summaries.size() > 1 &&
      std::ranges::all_of(files->series, [](const Series& series) { return series.size() == 1; }))
    throw input_error("is not a stack: its images are not parallel, or differ in size");
  const std::size_t chosen = choose_series(summaries, number);
  auto reader = open_series(files, files->series[chosen]);
  if (!number && summaries.size() > 1) {
    reader->add_note(fmt::format("series {} of {} is read, and smaller ones are left out, such as {}",
                                 chosen + 1, summaries.size(), summaries[chosen == 0 ? 1 : 0].description));
  }
  return reader;
}

}  // namespace

bool is_dicom(const SourceFile& file, const std::function<std::string()>& read_start) {
  const std::string extension = lower_case(file.name.extension());
  if (extension == ".dcm" || extension == ".ima") return true;
  if (file.bytes < kMagicBytes || (!file.member && access(file.stored.c_str(), R_OK) != 0)) return false;
  const std::string start = read_start();
  const auto begins = [&](std::string_view tag) { return start.starts_with(tag); };
  return start.ends_with("DICM") ||
         (extension.find_first_not_of(".0123456789") == extension.npos &&
          std::ranges::any_of(
              std::array{"\2\0\0\0UL"sv, "\10\0\0\0"sv, "\10\0\5\0"sv, "\10\0\10\0"sv, "\10\0\26\0"sv},
              begins));
}

std::unique_ptr<ScanReader> open_dicom_series(std::vector<SourceFile> files,
                                              std::optional<std::size_t> number) {
  return open_chosen(std::make_shared<DicomFiles>(std::move(files)), number);
}

FoundScan find_dicom_file(const SeriesChoice& choice) {
  const fs::path& file = choice.path;
  const auto own = std::make_shared<DicomFiles>(std::vector{SourceFile::on_disk(file, file.filename())});
  if (own->series.empty())
    throw input_error("is a DICOM file with no image; name the folder that holds the series");
  if (own->series[0][0].size.z > 1)
    return {{file}, [own, number = choice.number] { return open_chosen(own, number); }};
  if (choice.number > 1U) throw no_series_to_choose();
  std::vector<SourceFile> beside = files_in_folder(fs::absolute(file).parent_path(), false);
  std::erase_if(beside,
                [](const SourceFile& other) { return is_dicom_directory(other.name) || !is_dicom(other); });
  std::vector paths{file};
  for (const SourceFile& other : beside) {
    if (other.name != file.filename()) paths.push_back(other.stored);
  }
  const auto open = [beside, name = file.filename()] {
    const auto all = std::make_shared<DicomFiles>(beside);
    for (const Series& series : all->series) {
      if (std::ranges::any_of(series, [&](const Frame& frame) { return frame.file->name == name; }))
        return open_series(all, series);
    }
    throw input_error("is a hidden or second copy of a slice; name the folder that holds the series");
  };
  return {paths, open};
}

std::vector<fs::path> without_repeated_series(std::vector<fs::path> paths) {
  std::map<fs::path, std::vector<SourceFile>> by_folder;
  for (const fs::path& path : paths) {
    const SourceFile file = SourceFile::on_disk(path, path);
    if (paths.size() > 1 && file.bytes > 0 && is_dicom(file)) by_folder[path.parent_path()].push_back(file);
  }
  std::set<fs::path> repeated;
  for (auto& [folder, files] : by_folder) {
    if (files.size() < 2) continue;
    try {
      const DicomFiles parsed(files);
      for (const Series& series : parsed.series) {
        for (const Frame& frame : series) {
          if (frame.size.z == 1 && frame.file->name != series[0].file->name)
            repeated.insert(frame.file->name);
        }
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it is reported when the scans are opened
    }
  }
  std::erase_if(paths, [&](const fs::path& path) { return repeated.contains(path); });
  return paths;
}

}  // namespace gpuseg
