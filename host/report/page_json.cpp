#include "host/report/page.h"

#include <fmt/format.h>

#include "embedded_report_canals.h"
#include "embedded_report_html.h"
#include "embedded_report_script.h"
#include "embedded_report_viewer.h"
#include "host/core/text.h"
#include "host/io/json.h"

namespace gpuseg::report {
namespace {

/// Percent-encodes a path, since a file's name may hold any bytes.
std::string url_of(std::string_view path) {
  std::string url;
  for (const char c : path)
    url += is_word({&c, 1}, "/_-") ? std::string{c} : fmt::format("%{:02X}", static_cast<u8>(c));
  return url;
}

/// Returns text as a JSON string in which each < is escaped too, so that no text can end the page's script.
std::string script_string(std::string_view text) {
  std::string json = to_text(Json(text), -1);
  json.pop_back();
  for (std::size_t at = 0; (at = json.find('<', at)) != std::string::npos;) json.replace(at, 1, "\\u003c");
  return json;
}

}  // namespace

// The page's data is a JSON array of arrays: first the columns' names, and then one array for each scan.
Page::Page(const std::vector<std::string>& columns)
    : html_(std::string(embedded::report_html_text()) +
            "<script type=\"application/json\" id=\"study\">[[\"\",\"\",\"\"") {
  for (const std::string& column : columns) add_text(column);
}

void Page::start_scan(std::string_view name, std::string_view labels, std::string_view old_preview) {
  html_ += "],\n[" + script_string(url_of(name));
  add_text(labels);
  add_text(old_preview);
}

void Page::add_text(std::string_view text) { html_ += ',' + script_string(text); }

void Page::add_number(std::string_view digits) { (html_ += ',') += digits.empty() ? "null" : digits; }

std::string Page::finish() && {
  html_.append("]]</script>\n<script>\n")
      .append(embedded::report_viewer_text())
      .append(embedded::report_canals_text())
      .append(embedded::report_script_text());
  return std::move(html_.append("</script>\n"));
}

}  // namespace gpuseg::report
