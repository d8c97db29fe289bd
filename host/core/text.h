// Parses words and numbers in text, such as headers and logs. Nothing here depends on the locale.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/core/portable.h"

namespace gpuseg {

/// Converts text with a byte order mark to plain UTF-8. Other text is unchanged, as a path may hold any
/// bytes.
std::string as_utf8(std::string text);
/// Converts text to UTF-8, with line feeds for lone carriage returns and plain spaces for no-break ones.
std::string as_plain_lines(std::string text);
std::string_view trimmed(std::string_view text);
/// Removes the first line from `text`, and returns it without its ending.
std::string_view take_line(std::string_view& text);
/// Returns the pieces of `text` between any of the `separators`, without empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators = " \t");
/// Returns the number in `text`, or null unless all of it is one finite number.
std::optional<double> parse_number(std::string_view text);
/// Rounds a number to `digits` significant decimal digits. NaN and infinity give null.
std::optional<double> round_to_digits(double value, int digits);
/// Returns whether `text` holds nothing but ASCII letters, digits and any of `others`.
bool is_word(std::string_view text, std::string_view others = "");
/// `lower_case` and `upper_case` change ASCII letters only.
std::string lower_case(std::string text);
std::string upper_case(std::string text);
/// Writes as %XX each byte that is no part of a UTF-8 character, and any of `also`.
std::string escaped_bytes(std::string_view text, std::string_view also = "");
/// Turns each %XX back into its byte. The text's own % signs must have been escaped too.
std::string unescaped_bytes(std::string_view text);
/// Returns the length in mm of a unit such as "um", or null if the name is no unit of length.
std::optional<double> mm_in_unit(std::string_view name);
/// Returns the name of the unit that is `mm` long, or an empty string if there is none.
std::string_view name_of_unit(double mm);

/// Holds the named values of a text header. Names are matched whatever their letter case.
class Fields {
 public:
  /// Adds the name and the value on either side of `separator`. A line without the separator is ignored.
  void add(std::string_view line, char separator);

  [[nodiscard]] bool has(std::string_view name) const;
  /// Returns a field's text, or an empty string if the field is missing.
  [[nodiscard]] std::string text(std::string_view name) const;
  /// Returns a field's numbers, or none if it is missing. Throws InputError unless there are `count`.
  [[nodiscard]] std::vector<double> numbers(std::string_view name, std::size_t count) const;
  /// Returns a field's whole number. Throws InputError if the field holds anything else.
  [[nodiscard]] i64 whole(std::string_view name, i64 if_missing) const;

 private:
  std::map<std::string, std::string> values_;
};

/// Returns the number as an integer. Throws an InputError that names `field` if it is fractional or huge.
i64 whole_number(double number, std::string_view field);

}  // namespace gpuseg
