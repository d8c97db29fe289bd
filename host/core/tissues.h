// Lists the labels that each job writes. Label 0 is the background.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "host/core/text.h"

namespace gpuseg {

struct Tissue {
  int label;
  std::string name;
  std::string colour;  // The colour is written as #rrggbb.

  [[nodiscard]] std::array<int, 3> rgb() const {
    const int packed = std::stoi(colour.substr(1), nullptr, 16);
    return {packed >> 16, packed >> 8 & 255, packed & 255};
  }
};

/// Returns whether the text is safe as a tissue's name in file names and tables.
inline bool is_tissue_name(const std::string& text) {
  return !text.empty() && text.size() <= 64 && is_word(text);
}
inline std::string numbered_name(int label) { return "label" + std::to_string(label); }

/// Returns the text of a BIDS `dseg.tsv` file, which lists each label's name and colour.
inline std::string label_table(const std::vector<Tissue>& tissues) {
  std::string text = "index\tname\tcolor\n";
  for (const Tissue& tissue : tissues)
    text += std::to_string(tissue.label) + '\t' + tissue.name + '\t' + tissue.colour + '\n';
  return text;
}

inline std::vector<Tissue> tooth_tissues() {
  return {
      {1, "enamel", "#f4f1e4"}, {2, "dentine", "#e0b354"}, {3, "pulp", "#d1403f"}, {4, "filling", "#5b8fd6"}};
}

inline std::vector<Tissue> brain_tissues() {
  return {{1, "CSF", "#4f8fe0"}, {2, "GM", "#c9706a"}, {3, "WM", "#f2f0e6"}};
}

}  // namespace gpuseg
