#include "host/io/csv.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/error.h"
#include "host/core/text.h"

namespace gpuseg {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // Excel needs a byte order mark to read UTF-8.

bool starts_formula(std::string_view text) { return trimmed(text).find_first_of("=+-@") == 0; }

bool is_month(const std::string& word) {
  constexpr std::string_view kMonths =
      " jan january feb february mar march apr april may jun june jul july aug august sep sept september oct "
      "october nov november dec december ";
  return kMonths.find(' ' + word + ' ') != kMonths.npos;
}

/// Returns whether a spreadsheet would convert the text to a value. That takes digits and signs, with at most
/// a month, an exponent or a time's letters among them. No word but a month may come first.
bool is_value(std::string_view text) {
  const std::string lower = lower_case(std::string(trimmed(text)));
  if (lower.find_first_of("0123456789") == std::string::npos) return lower == "true" || lower == "false";
  const std::vector<std::string> words = split(lower, "0123456789 .,:/+-()%$");
  return std::ranges::all_of(words, [&](const std::string& word) {
    return is_month(word) ||
           (!lower.starts_with(word) && (word == "e" || word == "t" || word == "am" || word == "pm"));
  });
}

std::string quoted(std::string_view text, bool as_text) {
  if (text.empty()) return "";
  std::string cell = as_text ? "\"'" : "\"";
  for (std::size_t i = 0; i < text.size(); ++i) {
    cell.append(text[i] == '"' ? 2 : 1, text[i]);
    // A spreadsheet set to semicolons starts a new entry here, so a formula that follows is escaped too.
    if ((text[i] == ';' || text[i] == '\r' || text[i] == '\n') && starts_formula(text.substr(i + 1)))
      cell += '\'';
  }
  return cell + '"';
}

/// Returns the semicolon or tab that sets the heading "name" apart in the first line, or else a comma.
char separator_of(std::string_view text) {
  std::string header = lower_case(std::string(text.substr(0, text.find_first_of("\r\n"))));
  std::erase_if(header, [](char c) { return c == '"' || c == ' '; });
  for (const char separator : {';', '\t'}) {
    if (std::ranges::count(split(header, {&separator, 1}), "name") > 0) return separator;
  }
  return ',';
}

std::string csv_text_cell(std::string_view text) {
  return quoted(text,
                starts_formula(text) || is_value(text) || text.starts_with('\'') || text.starts_with('#'));
}

/// Returns whether the text is a bare sign, or a number in any country's notation, such as -1.234,5 or +5 %.
bool is_signed_number(std::string_view text) {
  std::string digits(trimmed(text));
  std::erase_if(digits, [](char c) { return c == '.' || c == ',' || c == ' ' || c == '%'; });
  return digits == "-" || digits == "+" || parse_number(digits);
}

/// Removes the first entry from `text`, up to its separator or its line's end, and returns it unquoted.
std::string take_entry(std::string_view& text, char separator) {
  std::string entry;
  for (bool is_first = true; text.starts_with('"'); is_first = false) {
    const std::size_t end = text.find('"', 1);
    if (end == text.npos) throw input_error("has a quotation mark that is never closed; close or remove it");
    entry += is_first ? text.substr(1, end - 1) : text.substr(0, end);  // A doubled mark stands for one.
    text.remove_prefix(end + 1);
  }
  const auto ends_entry = [separator](char c) { return c == separator || c == '\r' || c == '\n'; };
  const std::string_view rest(text.begin(), std::ranges::find_if(text, ends_entry));
  text.remove_prefix(rest.size());
  return entry.append(rest);
}

}  // namespace

std::string number_text(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell))
    return std::isfinite(*number) ? fmt::format("{:.7g}", *number) : "";
  return std::holds_alternative<i64>(cell) ? std::to_string(std::get<i64>(cell)) : "";
}

std::string csv_users_cell(std::string_view text) {
  return parse_number(text) && text == trimmed(text)
             ? std::string(text)
             : quoted(text, starts_formula(text) && !is_signed_number(text));
}

std::string csv_header(const std::vector<std::string>& columns) {
  std::string line(kByteOrderMark);
  for (const std::string& column : columns)
    line += (is_word(column, "_") ? column : csv_users_cell(column)) +
            (&column == &columns.back() ? "\r\n" : ",");
  return line;
}

std::vector<std::vector<std::string>> parse_csv(std::string_view text, std::optional<char> separator) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const char between = separator ? *separator : separator_of(text);
  std::vector<std::vector<std::string>> rows;
  while (!text.empty()) {
    rows.push_back({take_entry(text, between)});
    while (text.starts_with(between)) {
      text.remove_prefix(1);
      rows.back().push_back(take_entry(text, between));
    }
    text.remove_prefix(min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
  }
  return rows;
}

std::string csv_line(const std::vector<std::string>& columns, const Row& row) {
  std::string line;
  for (const std::string& column : columns) {
    if (const auto entry = std::ranges::find(row, column, &Row::value_type::first); entry != row.end()) {
      const auto* text = std::get_if<std::string>(&entry->second);
      line += text != nullptr ? csv_text_cell(*text) : number_text(entry->second);
    }
    if (&column != &columns.back()) line += ',';
  }
  return line;
}

std::string csv_text(const Table& table) {
  std::string csv = csv_header(table.columns);
  for (const Row& row : table.rows) csv += csv_line(table.columns, row) + "\r\n";
  return csv;
}

}  // namespace gpuseg
