// Finds the scan in a folder, on a disc or in a zip archive: a DICOM series, or numbered pictures.
#include "host/io/formats/formats.h"

#include <numeric>

#include "host/io/file_names.h"
#include "host/io/formats/slice_folder.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPlainlyAScan = 16;  // A folder with 16 slices of its own plainly holds a scan.

bool is_zip(const fs::path& path) {
  return lower_case(path.extension()) == ".zip" && !fs::is_directory(path);
}

u64 bytes_in(const std::vector<SourceFile>& files) {
  return std::transform_reduce(files.begin(), files.end(), u64{0}, std::plus(),
                               std::mem_fn(&SourceFile::bytes));
}

/// The contents of a folder or archive are its DICOM files, or else its stacks of pictures.
struct Contents {
  std::vector<SourceFile> dicom;
  std::vector<SliceStack> stacks;
  std::string left_out;  // A stray DICOM file among the pictures is named in a warning.
  bool has_projections = false;

  explicit Contents(const std::vector<SourceFile>& files) : stacks(find_slice_stacks(files)) {
    constexpr u64 kMinShare = 4;  // Stray DICOM files have under a quarter of the pictures' bytes.
    std::ranges::copy_if(files, std::back_inserter(dicom), [](const SourceFile& file) {
      return !is_picture(file.name) && !is_dicom_directory(file.name) && is_dicom(file);
    });
    has_projections = std::erase_if(stacks, std::mem_fn(&SliceStack::holds_projections)) > 0;
    if (dicom.empty() || stacks.empty()) return;
    if (dicom.size() >= kPlainlyAScan || kMinShare * bytes_in(dicom) >= bytes_in(stacks[0].files()) ||
        stacks[0].slices.size() < kPlainlyAScan) {
      stacks.clear();
    } else {
      left_out = dicom[0].name;
      dicom.clear();
    }
  }

  [[nodiscard]] const SliceStack& stack(std::optional<std::size_t> number) const {
    if (stacks.empty() && has_projections)
      throw input_error("holds projections, not slices; reconstruct them first, and name the result");
    if (stacks.empty())
      throw input_error(
          "holds no series of numbered TIFF, PNG, BMP or JPEG slices, and no DICOM files; name the folder "
          "that does, or the scan's own file, unpacked");
    std::vector<SeriesSummary> summaries;
    summaries.reserve(stacks.size());
    for (const SliceStack& each : stacks)
      summaries.push_back({each.slices.size(), fmt::format("{} pictures from {}", each.slices.size(),
                                                           each.first().name.string())});
    return stacks[choose_series(summaries, number)];
  }

  [[nodiscard]] std::unique_ptr<ScanReader> open(std::optional<std::size_t> number) const {
    if (!dicom.empty()) return open_dicom_series(dicom, number);
    const SliceStack& chosen = stack(number);
    std::unique_ptr<ScanReader> reader = chosen.open();
    if (!left_out.empty())
      reader->add_note(fmt::format("its pictures are read, and {} is left out", left_out));
    if (stacks.size() > 1 && !number)
      reader->add_note(fmt::format("the series with {} is read, and a few other pictures are left out",
                                   chosen.first().name.string()));
    return reader;
  }
};

/// Surveys a folder, and also its subfolders unless the folder itself plainly holds the scan.
Contents contents_of(const fs::path& path) {
  const fs::path folder = fs::is_directory(path) ? path : fs::absolute(path).parent_path();
  Contents own(files_in_folder(folder, false));
  if (own.dicom.size() >= kPlainlyAScan ||
      (!own.stacks.empty() && own.stacks[0].slices.size() >= kPlainlyAScan))
    return own;
  return Contents(files_in_folder(folder, true));
}

}  // namespace

bool is_collection(const fs::path& path) {
  std::error_code missing;  // A missing path is reported when it is opened.
  return fs::is_directory(path, missing) ||
         (fs::is_regular_file(path, missing) && (is_dicom_directory(path) || is_zip(path)));
}

FoundScan find_in_collection(const SeriesChoice& choice) {
  if (is_zip(choice.path))
    return {{choice.path}, [=] { return Contents(files_in_zip(choice.path)).open(choice.number); }};
  const Contents contents = contents_of(choice.path);
  FoundScan found{{}, [=] { return contents.open(choice.number); }};
  for (const SourceFile& file :
       contents.dicom.empty() ? contents.stack(choice.number).files() : contents.dicom)
    found.files.push_back(file.stored);
  return found;
}

}  // namespace gpuseg
