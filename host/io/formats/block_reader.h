// Reads scans whose voxels are one contiguous block of a file: every format that is a header and an array.
#pragma once

#include <bit>

#include "host/io/input_file.h"
#include "host/io/scan_reader.h"

namespace gpuseg {

inline constexpr std::size_t kMaxHeaderBytes = 4 << 20;

/// How the samples are written, after any decompression.
enum class Coding {
  kPlain,
  kText,  // decimal numbers
  kVaxFloats,
  kAmiraRuns,        // HxByteRLE
  kScancoRuns,       // pairs of a value and a length
  kScancoBinaryRuns  // two values, and then lengths that take them in turn
};

/// Where and how the voxels are stored, as parsed from a header.
struct BlockLayout {
  ScanHeader header;
  SampleType type;
  /// Relative to the header's folder, each with an equal share of the slices. None for the header's own file.
  std::vector<std::string> data_files;
  Coding coding = Coding::kPlain;
  u64 skipped_lines = 0;  // of text, at `start`
  Compression compression = Compression::kNone;
  u64 start = 0;            // the byte offset of the data, compressed or not, in its file
  u64 skip = 0;             // further bytes before the voxels, after any decompression
  bool at_end = false;      // the voxels are the file's last bytes, whatever comes before them
  bool has_footer = false;  // so that the file's length says nothing of the sizes
  int layers = 1;           // of a segmentation: the samples in each voxel

  [[nodiscard]] u64 bytes() const { return layers * voxel_count(header.geometry.size) * type.bytes; }
};

/// Throws InputError if the file is too small for the layout, before any memory is allocated for voxels.
std::unique_ptr<ScanReader> open_block(const std::filesystem::path& header_file, BlockLayout layout);
std::unique_ptr<ScanReader> open_coded(const std::filesystem::path& file, const BlockLayout& layout);

/// Merges a segmentation's layers, which `samples` holds side by side along x. Each segment's value becomes
/// its place in the list, counted from 1. Where segments overlap the later one wins, as in Slicer's export.
std::unique_ptr<ScanReader> merge_layers(std::unique_ptr<ScanReader> samples, ScanHeader header);

/// Converts a VAX F_floating number, whose halves are swapped and whose exponent is larger by 2.
inline float from_vax(u32 bits) { return std::bit_cast<float>(std::rotl(bits, 16)) / 4; }

}  // namespace gpuseg
