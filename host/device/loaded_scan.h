// Reads a whole scan into the host's memory, so that a GPU is not kept waiting while its file is unpacked.
#pragma once

#include "host/io/scan_reader.h"

namespace gpuseg {

/// Returns a reader of the scan's voxels in memory, with any values that wrapped around mended. Returns null
/// if the scan is past the resident limit. The memory is `threads`' own, or is pinned by way of the GPU
/// `gpu`.
std::unique_ptr<ScanReader> load_for_gpu(ScanReader& scan, int gpu, Executor& threads);

}  // namespace gpuseg
