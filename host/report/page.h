// Makes index.html, which has a gallery and a table of a result folder's scans, and a viewer for each scan.
#pragma once

#include "host/core/table.h"

namespace gpuseg::report {

/// Formats one scan's row for `page`. `name` is the path of the scan's files from the folder, without their
/// endings. `labels` identifies its label map, `review_time` is the time of its review mark, and
/// `old_preview` is the JSON of a preview of format 1.
std::string page_entry(const std::string& name, const std::string& labels, const std::string& review_time,
                       const std::string& old_preview, const std::vector<std::string>& columns,
                       const Row& row);
/// Returns the page's HTML. `entries` holds the scans' entries, one after another.
std::string page(const std::vector<std::string>& columns, std::string_view entries);

}  // namespace gpuseg::report
