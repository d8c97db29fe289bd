// Mends scans whose values wrap around, as unsigned ones do that were stored as signed, or the reverse.
#pragma once

#include "host/io/scan_reader.h"

namespace gpuseg {

/// Calls `work` with a reader of the scan, which samples the voxels as they pass. If they prove to wrap
/// around, the read that completes the scan ends that call. The scan then gets a note, and `work` is called
/// again with a reader of the right values. So `work` must read all of the scan before it has any effect. An
/// array in a GPU's memory is taken as it is.
void with_unwrapped_values(ScanReader& scan, const std::function<void(ScanReader&)>& work);

}  // namespace gpuseg
