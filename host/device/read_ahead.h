// This file reads the start of a scan while something else gets ready, such as a GPU's context.
#pragma once

#include "host/io/scan_reader.h"

namespace gpuseg {

/// Opens a scan and reads slices until `is_ready()` is true or the resident limit is reached. The returned
/// reader serves those slices from memory once. Any failure returns null, so that the caller opens the scan
/// again and reports the error.
std::unique_ptr<ScanReader> open_ahead(const std::function<std::unique_ptr<ScanReader>()>& open, int threads,
                                       const std::function<bool()>& is_ready);

}  // namespace gpuseg
