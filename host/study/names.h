// Chooses the name with which each scan's result files begin.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpuseg {

struct ResultName {
  std::string text;               // The name is UTF-8, and any other byte is written as %XX.
  std::filesystem::path parents;  // These parent folders' names can still be put in front.
  int number = 1;

  /// Prefixes the name with the next parent folder's name, or appends a higher number if no parent is left.
  void lengthen();
};

/// Names each scan after its file or folder, without extensions or `_T1w`. Names that would be equal are
/// lengthened until they differ. The paths must be absolute and distinct.
std::vector<ResultName> result_names(const std::vector<std::filesystem::path>& scans);

}  // namespace gpuseg
