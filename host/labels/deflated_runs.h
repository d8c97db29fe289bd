// Compresses a label map for a gzip file straight from its runs, without ever spelling out its voxels.
#pragma once

#include "host/io/gzip_file.h"
#include "host/labels/label_runs.h"

namespace gpuseg {

/// Returns the voxels, one byte each, as pieces of a few slices. They do not depend on the number of threads.
std::vector<DeflatedPiece> deflate_runs(const LabelRuns& labels, Executor& threads);

}  // namespace gpuseg
