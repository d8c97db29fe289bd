// Builds index.html, which has a gallery and a table of a result folder's scans, and a viewer for each.
#pragma once

#include <string>
#include <vector>

namespace gpuseg::report {

class Page {
 public:
  explicit Page(const std::vector<std::string>& columns);

  /// Starts a scan's row, whose entries follow. `name` is the start of its files' paths within the folder.
  /// `labels` identifies its label map, if any. `old_preview` is the JSON of a format 1 preview, if any.
  void start_scan(std::string_view name, std::string_view labels, std::string_view old_preview);
  void add_text(std::string_view text);
  /// Adds a number to the row, or an empty entry if `digits` is empty.
  void add_number(std::string_view digits);

  [[nodiscard]] std::string finish() &&;

 private:
  std::string html_;
};

}  // namespace gpuseg::report
