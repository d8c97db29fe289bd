// Tables for spreadsheets.
#pragma once

#include "host/io/json.h"

namespace gpuseg {

/// Each row is an object whose values are text, numbers or null. A field that it lacks is an empty cell.
std::string csv_text(const std::vector<std::string>& columns, const Json& rows);

}  // namespace gpuseg
