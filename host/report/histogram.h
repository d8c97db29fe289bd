// Makes the histogram that the report shows.
#pragma once

#include "host/report/preview.h"
#include "kernels/image/intensity.h"

namespace gpuseg::report {

/// Returns a histogram without its nearly empty tails, in at most 128 bins, and in the scan's values.
Histogram compact_histogram(gpuseg::Histogram fine, const IntensityScale& scale);

}  // namespace gpuseg::report
