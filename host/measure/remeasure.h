// The measurements of a run again, from its labels.
#pragma once

#include "host/io/json.h"
#include "host/labels/label_file.h"

namespace gpuseg {

/// `scan` may be null. A brain's partial volumes, noise and non-uniformity need it.
Json remeasure(const LabelFile& labels, ScanReader* scan, Executor& executor);

}  // namespace gpuseg
