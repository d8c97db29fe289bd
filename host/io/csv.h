// Tables as CSV for spreadsheets.
#pragma once

#include "host/core/table.h"

namespace gpuseg {

/// UTF-8 with a byte order mark. Text that a spreadsheet would take for a formula, a number, a date or a
/// truth value gets an apostrophe in front.
std::string csv_text(const Table& table);

}  // namespace gpuseg
