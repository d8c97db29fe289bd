// Reads and resamples the label maps and masks that users supply. Functions that return a whole volume throw
// InputError if it has 2³¹ voxels or more.
#pragma once

#include "host/io/scan_reader.h"
#include "kernels/core/executor.h"

namespace gpuseg {

inline constexpr int kLabelValues = 256;

/// Reads `count` slices of labels, from the slice `first` on. Throws InputError if a value is not a whole
/// number from 0 to 255; NaN counts as 0.
void read_labels(ScanReader& reader, int first, int count, u8* out);
std::vector<u8> read_labels(ScanReader& reader);

/// Returns 1 where a value is over ½, and 0 elsewhere. That suits label maps, 0/255 masks and probability
/// maps alike.
std::vector<u8> read_mask(ScanReader& reader);

/// Resamples labels from the grid `from` onto the grid `onto`, by nearest neighbour in world coordinates.
/// Voxels outside `from` get 0.
std::vector<u8> resample_labels(std::vector<u8> labels, const Geometry& from, const Geometry& onto,
                                Executor& threads);

}  // namespace gpuseg
