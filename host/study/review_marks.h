// Reads the marks that reviewers save from the report. docs/studies.md describes the files' format.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpuseg {

class ReviewMarks {
 public:
  /// Adds a file's marks. Returns false if the report did not save that file.
  bool read(const std::filesystem::path& file);
  /// Returns the scan's latest mark that was given to these labels: "accepted", "rejected" or empty.
  [[nodiscard]] std::string of(const std::string& name, const std::string& labels) const;

 private:
  struct Mark {
    std::string review, labels, time;
  };
  std::multimap<std::string, Mark> marks_;
};

}  // namespace gpuseg
