// Chooses the reader for a path, by what the file holds where that tells, and else by its name.
#include "host/core/error.h"
#include "host/io/file_names.h"
#include "host/io/formats/dicom/reader.h"
#include "host/io/formats/nifti_reader.h"
#include "host/io/formats/picture_readers.h"
#include "host/io/formats/text_headers.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestHeader = 1 << 20;

std::string start_of(const fs::path& file, std::size_t bytes) {
  return InputFile(file, Compression::kNone).read_text(bytes);
}

std::optional<BlockLayout> text_header_of(const fs::path& file) {
  const std::string extension = lower_case(file.extension());
  if (start_of(file, 4) == "NRRD") return parse_nrrd(start_of(file, kLongestHeader));
  if (extension == ".mha" || extension == ".mhd") return parse_metaimage(start_of(file, kLongestHeader));
  return std::nullopt;
}

/// The size must be exact, since it is all that can show a mistyped layout.
std::unique_ptr<ScanReader> open_raw(const fs::path& file, const RawLayout& raw) {
  BlockLayout layout;
  layout.header.format = "raw";
  layout.header.geometry.size = checked_size(raw.size.x, raw.size.y, raw.size.z);
  layout.type = raw.type;
  layout.start = raw.offset;
  if (const u64 bytes = InputFile(file, Compression::kNone).max_bytes();
      bytes != raw.offset + layout.bytes()) {
    throw input_error("has {} bytes, but --raw-size, --raw-type and --raw-offset call for {}", bytes,
                      raw.offset + layout.bytes());
  }
  return open_block(file, layout);
}

}  // namespace

std::unique_ptr<ScanReader> open_scan(const fs::path& path, const std::optional<RawLayout>& raw) {
  if (raw) return open_raw(path, *raw);
  if (std::error_code missing; fs::is_directory(path, missing)) {
    const std::vector<fs::path> files = visible_files(path);
    return std::any_of(files.begin(), files.end(), is_dicom) ? open_dicom(path) : open_slice_folder(files);
  }
  if (const std::optional<BlockLayout> layout = text_header_of(path)) return open_block(path, *layout);
  if (is_dicom(path)) return open_dicom(path);
  const std::string start = NameParts(path).extension == ".img" ? "" : start_of(path, 2);
  if (start == "II" || start == "MM") return open_tiff_stack(path);
  if (start == "BM" || start == "\x89P")
    throw input_error("is a single picture; name the folder that holds all the slices");
  return open_nifti(path);
}

std::vector<fs::path> files_of_scan(const fs::path& path) try {
  if (fs::is_directory(path)) return visible_files(path);
  const std::optional<BlockLayout> layout = text_header_of(path);
  const fs::path other =
      layout && !layout->data_file.empty() ? path.parent_path() / layout->data_file : nifti_partner(path);
  return other.empty() ? std::vector{path} : std::vector{path, other};
} catch (const std::runtime_error&) {
  return {path};
}

}  // namespace gpuseg
