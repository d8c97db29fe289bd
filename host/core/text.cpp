#include "host/core/text.h"

#include <iconv.h>
#include <utf8.h>

#include <charconv>
#include <locale>
#include <memory>

#include "host/core/error.h"

namespace gpuseg {
namespace {

// Files write the µ of micrometres as either of two Unicode letters, in Latin-1, or as ImageJ's escape.
constexpr std::pair<std::string_view, double> kUnits[] = {
    {"nm", 1e-6},         {"nanometer", 1e-6},  {"um", 1e-3},       {"micron", 1e-3},
    {"micrometer", 1e-3}, {"micrometre", 1e-3}, {"µm", 1e-3},       {"μm", 1e-3},
    {"\xB5m", 1e-3},      {"\\u00b5m", 1e-3},   {"mm", 1},          {"millimeter", 1},
    {"millimetre", 1},    {"cm", 10},           {"centimeter", 10}, {"m", 1e3},
    {"meter", 1e3},       {"metre", 1e3},       {"inch", 25.4}};

InputError bad_field(std::string_view name) { return input_error("the header's \"{}\" is damaged", name); }

}  // namespace

std::string as_utf8(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) return text.substr(3);
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF")) return text;
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  std::string out(2 * text.size(), ' ');
  char* from = text.data();
  char* to = out.data();
  std::size_t left = text.size();
  std::size_t room = out.size();
  iconv(converter.get(), &from, &left, &to, &room);
  if (left != 0) throw input_error("is damaged UTF-16 text; save it as UTF-8");
  return out.substr(0, out.size() - room);
}

std::string as_plain_lines(std::string text) {
  text = as_utf8(std::move(text));
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_no_break = text.compare(i, 2, "\xC2\xA0") == 0;
    plain += is_no_break ? ' ' : text[i] == '\r' && text[i + 1] != '\n' ? '\n' : text[i];
    i += is_no_break ? 1 : 0;
  }
  return plain;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  text.remove_prefix(min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(min(line.size() + 1, text.size()));
  return trimmed(line);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    if (!word.empty()) words.emplace_back(word);
    text.remove_prefix(min(word.size() + 1, text.size()));
  }
  return words;
}

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<double> round_to_digits(double value, int digits) {
  return parse_number(fmt::format("{:.{}g}", value, digits));
}

bool is_word(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(c, std::locale::classic()) || others.find(c) != std::string_view::npos;
  });
}

std::string lower_case(std::string text) {
  for (char& c : text) c = std::tolower(c, std::locale::classic());
  return text;
}

std::string upper_case(std::string text) {
  for (char& c : text) c = std::toupper(c, std::locale::classic());
  return text;
}

std::optional<double> mm_in_unit(std::string_view name) {
  std::string unit = lower_case(std::string(trimmed(name)));
  if (unit.ends_with('s')) unit.pop_back();
  for (const auto& [known, mm] : kUnits) {
    if (unit == known) return mm;
  }
  return std::nullopt;
}

std::string_view name_of_unit(double mm) {
  for (const auto& [name, length] : kUnits) {
    if (length == mm) return name;
  }
  return "";
}

std::string escaped_bytes(std::string_view text, std::string_view also) {
  std::string escaped;
  while (!text.empty()) {
    const std::string_view valid = text.substr(0, utf8::find_invalid(text));
    const std::size_t plain = min(valid.find_first_of(also), valid.size());
    escaped += text.substr(0, plain);
    if (plain < text.size()) escaped += fmt::format("%{:02X}", static_cast<u8>(text[plain]));
    text.remove_prefix(min(plain + 1, text.size()));
  }
  return escaped;
}

std::string unescaped_bytes(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<u8>(text[at]);
    if (byte == '%' && at + 2 < text.size()) {
      std::from_chars(&text[at + 1], &text[at + 1] + 2, byte, 16);
      at += 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

void Fields::add(std::string_view line, char separator) {
  const std::size_t at = line.find(separator);
  if (at != std::string_view::npos)
    values_[lower_case(std::string(trimmed(line.substr(0, at))))] = trimmed(line.substr(at + 1));
}

bool Fields::has(std::string_view name) const { return values_.contains(lower_case(std::string(name))); }

std::string Fields::text(std::string_view name) const {
  return has(name) ? values_.at(lower_case(std::string(name))) : "";
}

std::vector<double> Fields::numbers(std::string_view name, std::size_t count) const {
  std::vector<double> found;
  for (const std::string& word : split(text(name), " \t(),")) {
    const std::optional<double> number = parse_number(word);
    if (!number) throw bad_field(name);
    found.push_back(*number);
  }
  if (!found.empty() && found.size() != count)
    throw input_error(
        "the header's \"{}\" has {} numbers, not {}, so it is damaged or has decimal commas; write them as "
        "points",
        name, found.size(), count);
  return found;
}

i64 Fields::whole(std::string_view name, i64 if_missing) const {
  const std::vector<double> found = numbers(name, 1);
  return found.empty() ? if_missing : whole_number(found[0], name);
}

i64 whole_number(double number, std::string_view field) {
  if (std::abs(number) > 1e15 || number != std::floor(number)) throw bad_field(field);
  return static_cast<i64>(number);
}

}  // namespace gpuseg
