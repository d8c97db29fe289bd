#include "host/io/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <ctime>

#include "host/core/text.h"

namespace gpuseg {
namespace {

bool starts_formula(std::string_view text) { return trimmed(text).find_first_of("=+-@") == 0; }

bool is_month(const std::string& word) {
  static const locale_t english = newlocale(LC_TIME_MASK, "C", nullptr);
  std::tm date{};
  return strptime_l(word.c_str(), "%b", &date, english) == word.c_str() + word.size() || word == "sept";
}

/// A spreadsheet converts a cell only if all of it is a value: digits and signs, with at most a month, an
/// exponent or a time's letters among them. Only a month may come first.
bool is_value(const std::string& text) {
  const std::string lower = lower_case(std::string(trimmed(text)));
  if (lower.find_first_of("0123456789") == std::string::npos) return lower == "true" || lower == "false";
  const std::vector<std::string> words = split(lower, "0123456789 .,:/+-()%$");
  return std::ranges::all_of(words, [&](const std::string& word) {
    return is_month(word) ||
           (!lower.starts_with(word) && (word == "e" || word == "t" || word == "am" || word == "pm"));
  });
}

std::string text_cell(const std::string& text) {
  if (text.empty()) return "";
  std::string cell =
      starts_formula(text) || is_value(text) || text[0] == '\'' || text[0] == '#' ? "\"'" : "\"";
  for (std::size_t i = 0; i < text.size(); ++i) {
    cell.append(text[i] == '"' ? 2 : 1, text[i]);
    // Where semicolons part the cells, as in much of Europe, what follows one begins a cell of its own.
    if ((text[i] == ';' || text[i] == '\r' || text[i] == '\n') &&
        starts_formula(std::string_view(text).substr(i + 1)))
      cell += '\'';
  }
  return cell + '"';
}

std::string text_of(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell)) return fmt::format("{:.7g}", *number);
  if (const auto* count = std::get_if<i64>(&cell)) return std::to_string(*count);
  return std::holds_alternative<std::string>(cell) ? text_cell(std::get<std::string>(cell)) : "";
}

}  // namespace

std::string csv_text(const Table& table) {
  std::string csv = "\xEF\xBB\xBF";  // without which Excel does not read UTF-8
  const auto add_line = [&](const auto& cell_for) {
    for (const std::string& column : table.columns)
      csv += cell_for(column) + (&column == &table.columns.back() ? "\r\n" : ",");
  };
  add_line([](const std::string& column) { return is_word(column, "_") ? column : text_cell(column); });
  for (const Row& row : table.rows) {
    add_line([&](const std::string& column) {
      const auto cell = std::ranges::find(row, column, &Row::value_type::first);
      return cell != row.end() ? text_of(cell->second) : "";
    });
  }
  return csv;
}

}  // namespace gpuseg
