// index.html: the table of a result folder, and a view of each scan.
#pragma once

#include "gpuseg/results.h"
#include "host/core/table.h"
#include "host/report/preview.h"

namespace gpuseg::report {

struct PageScan {
  std::string name;      // the beginning of its files' paths, from the folder
  const Record* record;  // null for a scan that failed
  std::optional<Preview> preview;
};

/// `scans` are in the order of the table's rows.
std::string page(const Table& table, const std::vector<PageScan>& scans);

}  // namespace gpuseg::report
