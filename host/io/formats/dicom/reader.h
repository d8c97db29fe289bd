// DICOM, which a helper program reads with GDCM and sends down a pipe.
//
// GDCM aborts on many damaged files, and loading it would add a tenth to the time of every brain scan. In a
// process of its own it can do neither.
#pragma once

#include "host/io/scan_reader.h"

namespace gpuseg {

/// By its extension or by the mark in its header.
bool is_dicom(const std::filesystem::path& file);

/// `path` is a file, or a folder that holds one series. The helper, gpuseg-dicom, lies beside the program.
std::unique_ptr<ScanReader> open_dicom(const std::filesystem::path& path);

}  // namespace gpuseg
