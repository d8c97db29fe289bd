// Reads scans whose voxels are one contiguous block of a file: every format that is a header and an array.
#pragma once

#include <bit>

#include "host/io/input_file.h"
#include "host/io/scan_reader.h"

namespace gpuseg {

inline constexpr std::size_t kMaxHeaderBytes = 4 << 20;

/// A coding is the way in which the samples are written, after any decompression.
enum class Coding {
  kPlain,
  kText,  // The samples are decimal numbers.
  kVaxFloats,
  kAmiraRuns,         // The samples are runs in Amira's HxByteRLE.
  kScancoRuns,        // The samples are pairs of a value and a run's length.
  kScancoBinaryRuns,  // Two values come first, and then the lengths of runs that take them in turn.
  kScancoBits  // Each byte holds a cube of 8 voxels, and one more byte gives the value of those that are set.
};

/// A block layout says where and how the voxels are stored, as parsed from a header.
struct BlockLayout {
  ScanHeader header;
  SampleType type;
  /// Data files are relative to the header's folder, and share the slices equally. With none, the header's
  /// own file holds the voxels.
  std::vector<std::string> data_files;
  Coding coding = Coding::kPlain;
  u64 skipped_lines = 0;  // Lines of text at `start` may come before the data.
  Compression compression = Compression::kNone;
  u64 start = 0;        // The data, compressed or not, begins at the byte offset `start` of its file.
  u64 skip = 0;         // After any decompression, `skip` more bytes come before the voxels.
  bool at_end = false;  // The voxels are the file's last bytes, whatever comes before them.
  int layers = 1;       // Each voxel of a segmentation has one sample for each layer.
  /// Some headers state the length of their data, in bytes. Whatever follows it is no part of the scan.
  std::optional<u64> stored_bytes;
  /// A format with a footer has this test of the bytes after the voxels, of which it gets up to 512. In other
  /// formats, those bytes are judged by their number.
  bool (*is_footer)(std::string_view rest) = nullptr;

  [[nodiscard]] u64 bytes() const { return layers * voxel_count(header.geometry.size) * type.bytes; }
};

/// This test of a footer is for files in which anything may follow the voxels.
inline bool any_footer(std::string_view /*rest*/) { return true; }

/// Returns the error for a header whose sizes describe only a part of the voxels that its file holds.
InputError spare_voxels(const BlockLayout& layout, u64 spare_bytes);

/// Opens the voxels that a layout describes. A file that is too small is refused before memory is allocated.
/// One that holds more voxels is refused too, at the latest when its last slice is read.
std::unique_ptr<ScanReader> open_block(const std::filesystem::path& header_file, BlockLayout layout);
std::unique_ptr<ScanReader> open_coded(const std::filesystem::path& file, const BlockLayout& layout);
std::unique_ptr<ScanReader> open_scanco_bits(const std::filesystem::path& file, const BlockLayout& layout);

/// Merges a segmentation's layers, which `samples` holds side by side along x. Each segment's value becomes
/// its place in the list, counted from 1. Where segments overlap the later one wins, as in Slicer's export.
std::unique_ptr<ScanReader> merge_layers(std::unique_ptr<ScanReader> samples, ScanHeader header);

/// Converts a VAX F_floating number, whose halves are swapped and whose exponent is larger by 2.
inline float from_vax(u32 bits) { return std::bit_cast<float>(std::rotl(bits, 16)) / 4; }

}  // namespace gpuseg
