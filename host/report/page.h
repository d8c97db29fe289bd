// index.html: the table of a result folder, and a view of each scan.
#pragma once

#include <map>

#include "host/io/json.h"

namespace gpuseg::report {

/// `records` holds each row's sidecar or failure, in the same order, by the beginning of its files' paths.
std::string page(const std::vector<std::string>& columns, const Json& rows,
                 const std::map<std::string, Json>& records);

}  // namespace gpuseg::report
