// Finds the main paths of the roots or of the canals in the graph of their sections.
#pragma once

#include "host/measure/section_graph.h"

namespace gpuseg {

/// A path has one region in each section, from the top down. Paths share regions where they have merged.
struct SectionPath {
  int first_section = 0;
  std::vector<int> regions;
  int group = 0;  // The group of a canal's path is the index of the root that it lies in.

  [[nodiscard]] int end_section() const { return first_section + static_cast<int>(regions.size()); }
  /// Returns the path's region in a section, or -1 if the path does not reach that section.
  [[nodiscard]] int at(int section) const {
    return section >= first_section && section < end_section() ? regions[section - first_section] : -1;
  }
  /// Returns whether two paths share their region in this section but not in the next.
  [[nodiscard]] bool parts_from(const SectionPath& other, int section) const {
    return other.at(section) == at(section) && other.at(section + 1) != at(section + 1);
  }
  [[nodiscard]] std::vector<int> from(int section) const {
    return {regions.begin() + (section - first_section), regions.end()};
  }
  void replace_from(int section, const std::vector<int>& tail) {
    regions.resize(section - first_section);
    regions.insert(regions.end(), tail.begin(), tail.end());
  }
};

using GroupOf = std::function<int(const SectionPath&)>;

/// Greedily finds paths that cover every long stretch of the graph from the section `first_counted` down.
std::vector<SectionPath> cover_with_paths(const SectionGraph& graph, int first_counted,
                                          const GroupOf& group_of);

}  // namespace gpuseg
