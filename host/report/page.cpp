#include "host/report/page.h"

#include <fmt/format.h>

#include "embedded_report_html.h"
#include "embedded_report_script.h"
#include "host/core/text.h"
#include "host/measure/record_json.h"
#include "host/report/preview_json.h"

namespace gpuseg::report {
namespace {

/// A file's name may hold any bytes.
std::string url_of(const std::string& path) {
  std::string url;
  for (const char c : path)
    url += is_word({&c, 1}, "/") ? std::string(1, c) : fmt::format("%{:02X}", static_cast<u8>(c));
  return url;
}

}  // namespace

std::string page(const Table& table, const std::vector<PageScan>& scans) {
  Json shown = Json::array();
  for (const auto& [name, record, preview] : scans) {
    const Json known = record != nullptr ? gpuseg::json_of(*record, Canals::kLeftOut) : Json();
    shown.push_back({{"row", gpuseg::json_of(table.rows[shown.size()])},
                     {"url", url_of(name)},
                     {"levels", field(field(known, "estimated"), "levels")},
                     {"spacing_mm", field(known, "spacing_mm")},
                     {"teeth", field(known, "teeth")},
                     {"preview", json_of(preview)}});
  }
  std::string html = std::string(embedded::report_html_text()) + "<script>\nconst study = ";
  // In JSON a < can only stand in a string, where its escape means the same and cannot end the script.
  for (const char c : to_text({{"columns", table.columns}, {"scans", shown}}, -1))
    html += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return html.append(embedded::report_script_text()) + "</script>\n";
}

}  // namespace gpuseg::report
