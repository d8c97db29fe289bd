// Reads the marks that reviewers save from the report, and stores those that they type into the table.
// docs/studies.md describes the files' format.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace gpuseg {

struct ReviewMark {
  std::string name;    // This is the scan's name as the tables show it.
  std::string review;  // An empty review takes an earlier one back.
  std::string labels;  // This is the id of the labels that were reviewed, or empty for any labels.
  std::string time;    // The time is in ISO 8601, and in UTC unless it states an offset.
};

class ReviewMarks {
 public:
  static bool is_review(std::string_view text) { return text == "accepted" || text == "rejected"; }
  /// Returns the time at which a file was last saved, in the form that a mark has.
  static std::string time_of(const std::filesystem::path& file);

  /// Adds a file's marks. Returns false if it is not a file of marks.
  bool read(const std::filesystem::path& file);
  /// Adds marks, and stores them in a new file in the folder.
  void save(const std::filesystem::path& folder, const std::vector<ReviewMark>& marks);

  /// Returns the latest mark that was given to these labels of the scan. Its review may be empty.
  [[nodiscard]] ReviewMark of(const std::string& name, const std::string& labels) const;
  /// Returns whether these labels of the scan were ever given this review.
  [[nodiscard]] bool has(const std::string& name, const std::string& labels, const std::string& review) const;

 private:
  [[nodiscard]] std::vector<ReviewMark> given_to(const std::string& name, const std::string& labels) const;

  std::multimap<std::string, ReviewMark> marks_;
};

}  // namespace gpuseg
