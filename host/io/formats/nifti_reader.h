// NIfTI-1, NIfTI-2 and Analyze 7.5: single files or pairs, plain or gzipped, in either byte order.
#pragma once

#include "host/io/formats/block_reader.h"

namespace gpuseg {

/// `bytes` is the start of a file. The data file of a pair is given as ".img".
BlockLayout parse_nifti(std::string_view bytes);

/// A pair may be named by either of its files.
std::unique_ptr<ScanReader> open_nifti(const std::filesystem::path& path);

/// The other file of a pair, or an empty path if `path` is not named as one of a pair.
std::filesystem::path nifti_partner(const std::filesystem::path& path);

}  // namespace gpuseg
