// Reads and writes tables as CSV files for spreadsheets.
#pragma once

#include "host/core/table.h"

namespace gpuseg {

/// Returns the table as CSV in UTF-8 with a byte order mark. Text that a spreadsheet would take for a
/// formula, a number, a date or a truth value gets an apostrophe in front.
std::string csv_text(const Table& table);

std::string csv_header(const std::vector<std::string>& columns);
/// Returns a row's line, without its ending.
std::string csv_line(const std::vector<std::string>& columns, const Row& row);
/// Returns a table entry's finite number as text, or an empty string if it holds none.
std::string number_text(const Cell& cell);
/// Returns the CSV form of an entry that a user typed. Only a formula gets an apostrophe in front.
std::string csv_users_cell(std::string_view text);

/// Splits CSV (RFC 4180) into rows. By default, the separator is the comma, semicolon or tab beside the
/// heading "name". Throws InputError if a quoted entry has no end.
std::vector<std::vector<std::string>> parse_csv(std::string_view text, std::optional<char> separator = {});

}  // namespace gpuseg
