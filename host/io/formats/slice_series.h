// Finds, from file names alone, which files of a folder are the slices of one scan, and their order.
#pragma once

#include <map>
#include <vector>

#include "host/io/source_file.h"

namespace gpuseg {

/// A series holds files by the slice number in their names. A repeated number is refused when it is opened.
using SliceSeries = std::multimap<u64, SourceFile>;

/// Returns whether the name has the extension of a TIFF, PNG, BMP or JPEG file.
bool is_picture(const std::filesystem::path& name);

/// Returns the sets of pictures in one folder whose names differ only in a number, largest first. Previews
/// and single pictures are left out.
std::vector<SliceSeries> find_slice_series(const std::vector<SourceFile>& files);

/// Returns the files in order. Throws InputError unless their numbers rise by 1 throughout, or throughout by
/// `step`, which comes from a scanner's log.
std::vector<SourceFile> consecutive_slices(const SliceSeries& series, u64 step);

}  // namespace gpuseg
