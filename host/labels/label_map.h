// Label maps and masks that users supply.
#pragma once

#include "host/io/scan_reader.h"

namespace gpuseg {

inline constexpr int kLabelValues = 256;

/// One slice of labels. An Error if a value is not a whole number from 0 to 255; NaN counts as 0.
std::vector<u8> read_label_slice(ScanReader& reader, int z);
std::vector<u8> read_labels(ScanReader& reader);

/// 1 where a value is over ½, so that labels, 0 and 255, and probabilities all read as they should.
std::vector<u8> read_mask(ScanReader& reader);

/// The label of the nearest voxel of `from` for each voxel of `onto`, by their places in the world; 0 beyond
/// it.
std::vector<u8> place_labels(std::vector<u8> labels, const Geometry& from, const Geometry& onto);

}  // namespace gpuseg
