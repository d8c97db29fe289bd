// Which files of a folder are the slices of one scan, and in what order. Only their names are looked at.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {

using SliceSeries = std::multimap<u64, std::filesystem::path>;

/// The TIFF, PNG or BMP files whose names differ only in a number. Previews and a stray picture are left out.
/// No series, or two, is an Error.
SliceSeries find_slice_series(std::vector<std::filesystem::path> files);

/// An Error unless the numbers rise by 1 throughout, or by `step` throughout.
std::vector<std::filesystem::path> in_unbroken_order(const SliceSeries& series, u64 step);

}  // namespace gpuseg
