// Turns a caller's path, array or raw file into a reader of slices.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/io/scan_reader.h"

namespace gpuseg::api {

std::unique_ptr<ScanReader> open_array(const Array& array);

/// The GPU in whose memory the scan is.
std::optional<int> gpu_of(const Scan& scan);
/// A measure of its size that takes no reading: that of its files, or of an array at 16 bits.
u64 rough_bytes(const Scan& scan);

/// `role` is what messages call an array. Reading it ends when the session is stopped.
ScanSource source_of(const Scan& scan, const std::string& role, const Session& session);

}  // namespace gpuseg::api
