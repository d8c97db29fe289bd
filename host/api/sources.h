// Turns a caller's path, array or raw file into a reader of slices.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/io/scan_reader.h"

namespace gpuseg::api {

std::unique_ptr<ScanReader> open_array(const Array& array);

/// Returns the number of the GPU whose memory holds the scan, or null for a file or a host array.
std::optional<int> gpu_of(const Scan& scan);
/// Estimates a scan's bytes without reading it, from its files' sizes or from an array's at 16 bits a voxel.
u64 rough_bytes(const Scan& scan);

/// Returns a source whose reads throw Cancelled once the session stops. Messages call an array `role`.
ScanSource source_of(const Scan& scan, const std::string& role, const Session& session);

}  // namespace gpuseg::api
