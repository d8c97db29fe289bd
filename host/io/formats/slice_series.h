// Finds, from file names alone, which files of a folder are the slices of one scan, and their order.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {

/// The files, by the slice number in their names. Two may have the same, which is refused later.
using SliceSeries = std::multimap<u64, std::filesystem::path>;

/// The TIFF, PNG or BMP files whose names differ only in a number. Previews and single unrelated images are
/// left out. Throws InputError unless there is exactly one series.
SliceSeries find_slice_series(std::vector<std::filesystem::path> files);

/// The files in order. Throws InputError unless the numbers rise by 1 throughout, or by `step` throughout,
/// which is the step between sections in a scanner's log.
std::vector<std::filesystem::path> consecutive_slices(const SliceSeries& series, u64 step);

}  // namespace gpuseg
