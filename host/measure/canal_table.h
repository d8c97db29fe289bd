// The table of canals: a row for each canal in each section of each tooth.
#pragma once

#include "gpuseg/results.h"
#include "host/core/table.h"

namespace gpuseg {

/// A section with no canal has one row.
Table canal_table(const std::vector<Tooth>& teeth);

}  // namespace gpuseg
