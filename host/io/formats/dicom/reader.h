// Reads DICOM through a helper process, gpuseg-dicom, which decodes it with GDCM and sends it down a pipe.
//
// The process is separate because GDCM aborts on many damaged files, and loading it would add a tenth to the
// time of every brain scan.
#pragma once

#include "host/io/scan_reader.h"

namespace gpuseg {

/// Whether the file has the extension .dcm or .ima, or "DICM" after its 128-byte preamble.
bool is_dicom(const std::filesystem::path& file);

/// `path` is a file, or a folder that holds one series. Throws InputError if the helper cannot be started or
/// fails.
std::unique_ptr<ScanReader> open_dicom(const std::filesystem::path& path);

}  // namespace gpuseg
