// Callers' paths and arrays as scans.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/io/scan_reader.h"

namespace gpuseg::api {

/// `role` is what messages call an array. Reading it ends when the session is stopped.
ScanSource source_of(const Scan& scan, const std::string& role, const Session& session);

/// An Error unless it is null or a voxel size that the program would take.
std::optional<Spacing> checked_spacing(const std::optional<Spacing>& spacing_mm);

}  // namespace gpuseg::api
