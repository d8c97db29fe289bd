// The command `gpuseg measure` measures labels again, after they were corrected.
#include <fmt/ranges.h>

#include "cli/options.h"

namespace gpuseg::cli {
namespace {

// Each printed measure has the name of its column in volumes.csv.

void print_line(const std::string& name, const std::string& value) {
  print_result("{:<32}{}\n", name, value);
}
void print_line(const std::string& name, const Measure& value) {
  print_line(name, value ? fmt::format("{:.7g}", *value) : "-");
}

void print_tissues(const std::vector<TissueVolume>& tissues) {
  for (const TissueVolume& tissue : tissues) {
    if (tissue.volume_mm3) {
      print_line(tissue.name + "_mm3", tissue.volume_mm3);
    } else {
      print_line(tissue.name + "_voxels", std::to_string(tissue.voxels));
    }
    if (tissue.partial_volume_mm3) print_line(tissue.name + "_partial_mm3", tissue.partial_volume_mm3);
  }
}

void print_roots(const std::vector<Root>& roots) {
  for (int number = 1; const Root& root : roots) {
    print_result("\nRoot {}: configuration {}, Vertucci {}; isthmuses {}, accessory canals {}\n", number++,
                 root.configuration, root.vertucci.value_or("-"), root.isthmuses.size(),
                 root.accessory_canals.size());
    for (int own = 1; const RootCanal& canal : root.canals) {
      print_result("Canal {}\n", own++);
      for (const auto& [name, member] : kRootCanalFields) {
        if (canal.*member) print_line(fmt::format("  {}", name), canal.*member);
      }
      if (canal.thinnest_wall_side) print_line("  thinnest_wall_side", *canal.thinnest_wall_side);
    }
  }
}

void print_table(const Measurements& measured) {
  if (measured.anatomy == Anatomy::kBrain) {
    print_tissues(measured.tissues);
    for (const auto& [name, member] : kBrainFields) print_line(name, measured.brain.*member);
  }
  for (int number = 1; const Tooth& tooth : measured.teeth) {
    if (measured.teeth.size() > 1) print_result("{}Tooth {}\n", number > 1 ? "\n" : "", number);
    print_tissues(tooth.tissues);
    for (const auto& [name, member] : kToothFields) print_line(name, tooth.measures.*member);
    const std::optional<Voxel>& voxel = tooth.measures.thinnest_wall_voxel;
    print_line("thinnest_wall_voxel", voxel ? fmt::format("[{}]", fmt::join(*voxel, ",")) : "-");
    print_roots(tooth.roots);
    ++number;
  }
}

struct MeasureCommand {
  std::filesystem::path labels, scan, canals, profiles, centre_lines;
  std::string kind;
  std::optional<Spacing> spacing_mm;
  bool force = false;
  bool json = false;
  Session session;

  void run() const {
    const Measurements measured = measure_labels(
        labels, kind, spacing_mm, scan.empty() ? std::nullopt : std::optional<Scan>(scan), session);
    print_warnings(measured.warnings);
    if (!canals.empty()) write_canal_table(measured, canals, force);
    if (!profiles.empty()) write_canal_profiles(measured, profiles, force);
    if (!centre_lines.empty()) write_centre_lines(measured, centre_lines, force);
    if (json) return write_result(to_json(measured));
    print_table(measured);
  }
};

}  // namespace

void add_measure(CLI::App& app) {
  const auto measure = std::make_shared<MeasureCommand>();
  CLI::App& command = *app.add_subcommand("measure", "Measure labels again, after you have corrected them");
  command.footer("Example: gpuseg measure corrected.nii.gz --canals canals.csv");
  command.add_option("LABELS", measure->labels, kLabelsHelp)->type_name("PATH")->required();
  add_kind(command, measure->kind);
  add_spacing(command, measure->spacing_mm);
  command.add_option("--canals", measure->canals, "Write the canals' sections across the tooth's axis")
      ->type_name("FILE.csv");
  command.add_option("--profiles", measure->profiles, "Write the steps along each canal")
      ->type_name("FILE.csv");
  command
      .add_option("--centre-lines", measure->centre_lines, "Write the canals' centre lines, for 3D Slicer")
      ->type_name("FILE.mrk.json");
  command
      .add_option("--scan", measure->scan, "A brain's scan, for partial volumes, noise and non-uniformity")
      ->type_name("PATH");
  add_force(command, measure->force);
  command.add_flag("--json", measure->json, "Print JSON, with the canals");
  add_session(command, measure->session);
  command.callback([measure] { measure->run(); });
}

}  // namespace gpuseg::cli
