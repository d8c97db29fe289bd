// Finds a scan's size and the range of its values.
#pragma once

#include "gpuseg/results.h"
#include "host/io/scan_reader.h"

namespace gpuseg {

/// Reads the whole scan, a slice at a time.
ScanInfo scan_info(ScanReader& scan, Executor& threads);

}  // namespace gpuseg
