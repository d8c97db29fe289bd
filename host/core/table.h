// A table of numbers and text, as the CSV files and the report show it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {

using Cell = std::variant<std::monostate, i64, double, std::string>;
/// Cells by their columns' names. A column that a row lacks is an empty cell.
using Row = std::vector<std::pair<std::string, Cell>>;

struct Table {
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

inline Cell cell_of(const std::optional<double>& value) { return value ? Cell(*value) : Cell(); }

}  // namespace gpuseg
