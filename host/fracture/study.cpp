#include "host/fracture/study.h"

#include <list>

#include "host/fracture/picture.h"
#include "host/io/csv.h"
#include "host/io/output_file.h"
#include "host/measure/volumes.h"

namespace gpuseg::fracture {
namespace {

namespace fs = std::filesystem;

Table table_of(const std::vector<LoadCase>& loads) {
  Table table;
  for (const LoadCase& load : loads) {
    for (const auto& [measure, peak] : {std::pair{"averaged", load.averaged}, {"at_node", load.at_node}}) {
      table.rows.push_back({{"load", load.name},
                            {"peak", measure},
                            {"principal_stress_mpa", cell_of(rounded(peak.mpa))},
                            {"from_apex_mm", cell_of(rounded(peak.from_apex_mm))},
                            {"on_canal_wall", peak.on_canal_wall ? "yes" : "no"},
                            {"x_mm", cell_of(rounded(peak.place[0]))},
                            {"y_mm", cell_of(rounded(peak.place[1]))},
                            {"z_mm", cell_of(rounded(peak.place[2]))}});
    }
  }
  for (const auto& [column, cell] : table.rows.at(0)) table.columns.push_back(column);
  return table;
}

/// VTK orders a symmetric tensor as xx, yy, zz, xy, yz and xz.
std::vector<float> for_vtk(const std::vector<Stress>& tensors) {
  std::vector<float> values;
  for (const Stress& s : tensors) values.insert(values.end(), {s[0], s[1], s[2], s[3], s[5], s[4]});
  return values;
}

}  // namespace

std::vector<LoadCase> run_study(const mesh::ElementMesh& model, const std::filesystem::path& folder,
                                const FractureSettings& settings, Executor& threads,
                                const std::stop_token& stop, std::vector<std::string>& warnings) {
  const std::vector<Load> loads = loads_on(model, settings, warnings);
  if (loads.empty()) throw input_error("has neither a surface to bite on nor a canal");
  // A trial file finds an unwritable folder now. The real ones come last, so that a kill leaves no parts.
  OutputFile(folder / kFiles[0]).flush();
  for (const fs::directory_entry& file : fs::directory_iterator(folder))
    OutputFile::remove_if_abandoned(file, [] {});
  std::string deck = model_deck(model);
  std::vector<Solution> solutions(loads.size());
  parallel_for_in_order(threads, std::ssize(loads), [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) solutions[i] = solve(model, deck + load_step(loads[i]), stop);
  });

  std::vector<StressField> stresses;
  std::vector<mesh::NodeField> fields;
  std::vector<LoadCase> cases;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    const StressField& own = stresses.emplace_back(find_stresses(model, solutions[i], loads[i].name));
    deck += load_step(loads[i]);
    cases.push_back(own.peaks);
    fields.push_back({loads[i].name + "_principal_stress", 1, own.principal});
    fields.push_back({loads[i].name + "_stress", 6, for_vtk(own.tensors)});
    fields.push_back({loads[i].name + "_displacement", 3, solutions[i].displacements});
  }
  const std::array texts{deck, vtu_text(model, fields), stress_svg(model, loads, stresses),
                         csv_text(table_of(cases))};
  std::list<OutputFile> files;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    files.emplace_back(folder / kFiles[i]).write(texts[i].data(), texts[i].size());
    files.back().flush();
  }
  for (OutputFile& file : files) file.commit();
  return cases;
}

}  // namespace gpuseg::fracture
