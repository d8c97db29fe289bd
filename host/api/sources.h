// Turns a caller's path, array or raw file into a reader of slices.
#pragma once

#include "gpuseg/gpuseg.h"
#include "host/io/scan_reader.h"

namespace gpuseg::api {

/// `role` is what messages call an array. Reading it ends when the session is stopped.
ScanSource source_of(const Scan& scan, const std::string& role, const Session& session);

}  // namespace gpuseg::api
