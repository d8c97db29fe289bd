// Declares each format's entry point. All of them throw InputError for a damaged or unsupported file.
#pragma once

#include "host/io/formats/block_reader.h"
#include "host/io/series_choice.h"
#include "host/io/source_file.h"

namespace gpuseg {

// Each parser takes the start of a file, after any gzip is undone, and returns where the voxels are stored.
BlockLayout parse_nrrd(std::string_view text);
BlockLayout parse_metaimage(std::string_view text);
BlockLayout parse_amira(std::string_view text);
BlockLayout parse_vgi(std::string_view text);
BlockLayout parse_pcr(std::string_view text);
BlockLayout parse_isq(std::string_view bytes);
BlockLayout parse_aim(std::string_view bytes);
BlockLayout parse_mgh(std::string_view bytes);
BlockLayout parse_nifti(std::string_view bytes);

/// Returns the files that an NRRD or MetaImage header's data file field names: one file, a printf pattern
/// with a range, or after LIST the lines of `rest`.
std::vector<std::string> data_files_named(const std::string& field, std::string_view rest);

/// Finds a NIfTI-1, NIfTI-2 or Analyze 7.5 scan. A .hdr/.img pair may be named by either of its files.
FoundScan find_nifti(const std::filesystem::path& path);
/// Returns the other file of a .hdr/.img pair, or an empty path if there is none.
std::filesystem::path nifti_partner(const std::filesystem::path& path);

std::unique_ptr<ScanReader> open_raw(const std::filesystem::path& path, const RawLayout& raw);
std::unique_ptr<ScanReader> open_tiff_stack(const std::filesystem::path& path);

/// Returns whether the path is a folder, a zip archive or the index of a DICOM disc.
bool is_collection(const std::filesystem::path& path);
FoundScan find_in_collection(const SeriesChoice& choice);

/// So many of a file's first bytes tell its format. DICOM's mark lies furthest in.
inline constexpr std::size_t kMagicBytes = 132;

/// Returns whether the file's extension or its first bytes are those of DICOM. `read_start` returns those
/// bytes.
bool is_dicom(const SourceFile& file, const std::function<std::string()>& read_start);
inline bool is_dicom(const SourceFile& file) {
  return is_dicom(file, [&] { return file.start(kMagicBytes); });
}
std::unique_ptr<ScanReader> open_dicom_series(std::vector<SourceFile> files,
                                              std::optional<std::size_t> number);
/// Finds a volume in a DICOM file with several frames, or the series in the folder of a file with one frame.
FoundScan find_dicom_file(const SeriesChoice& choice);

}  // namespace gpuseg
