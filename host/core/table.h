// A table holds the numbers and text that the CSV files and the report show.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {

using Cell = std::variant<std::monostate, i64, double, std::string>;
/// A row pairs column names with entries. A column that the row lacks is shown empty.
using Row = std::vector<std::pair<std::string, Cell>>;

struct Table {
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

inline Cell cell_of(const std::optional<double>& value) { return value ? Cell(*value) : Cell(); }

}  // namespace gpuseg
