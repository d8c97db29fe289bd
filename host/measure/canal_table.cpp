#include "host/measure/canal_table.h"

namespace gpuseg {

Table canal_table(const std::vector<Tooth>& teeth) {
  Table table{{"tooth", "from_apex_mm", "canals", "canal"}, {}};
  for (const auto& field : kCanalFields) table.columns.emplace_back(field.name);
  const auto add_row = [&](i64 tooth, const RootSection& section, const Cell& number,
                           const CanalSection& canal) {
    Row& row = table.rows.emplace_back(Row{{"tooth", tooth},
                                           {"from_apex_mm", cell_of(section.from_apex_mm)},
                                           {"canals", std::ssize(section.canals)},
                                           {"canal", number}});
    for (const auto& [name, member] : kCanalFields) row.emplace_back(name, cell_of(canal.*member));
  };
  for (i64 tooth = 1; tooth <= std::ssize(teeth); ++tooth) {
    for (const RootSection& section : teeth[tooth - 1].sections) {
      if (section.canals.empty()) add_row(tooth, section, {}, {});
      for (i64 number = 1; const CanalSection& canal : section.canals)
        add_row(tooth, section, number++, canal);
    }
  }
  return table;
}

}  // namespace gpuseg
