// The command `gpuseg compare` measures how well labels agree with a truth.
#include "cli/options.h"

namespace gpuseg::cli {
namespace {

void print_table(const Comparison& comparison) {
  const double voxel = comparison.voxel_volume_mm3.value_or(1);
  const auto text = [](double value, int digits) {
    return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, digits);
  };
  constexpr const char* kRow = "{:>5} {:>7} {:>8} {:>12} {:>10} {:>8} {:>12} {:>12} {:>13}\n";
  print_result(kRow, "label", "Dice", "Jaccard", "sensitivity", "precision", "HD95", "volume", "true volume",
               "volume error");
  for (const LabelAgreement& a : comparison.labels) {
    print_result(kRow, a.label, text(a.dice(), 4), text(a.jaccard(), 4), text(a.sensitivity(), 4),
                 text(a.precision(), 4), text(a.hausdorff_95, 3),
                 text(voxel * static_cast<double>(a.voxels), 1),
                 text(voxel * static_cast<double>(a.true_voxels), 1), text(a.relative_volume_error(), 4));
  }
  print_result("Volumes: correlation {}, mean absolute deviation {}. Units: {}.\n",
               text(comparison.volume_correlation, 5),
               text(voxel * comparison.mean_volume_deviation_voxels, 1),
               comparison.voxel_volume_mm3 ? "mm and mm³" : "voxels");
}

struct CompareCommand {
  std::filesystem::path labels, truth;
  std::optional<Spacing> spacing_mm;
  bool json = false;
  Session session;

  void run() const {
    const Comparison comparison = compare(labels, truth, spacing_mm, session);
    if (json) return write_result(to_json(comparison));
    print_table(comparison);
  }
};

}  // namespace

void add_compare(CLI::App& app) {
  const auto compare = std::make_shared<CompareCommand>();
  CLI::App& command =
      *app.add_subcommand("compare", "Measure overlap, distance and volume between two label maps");
  command.footer("Example: gpuseg compare results/tooth_dseg.nii.gz phantom/tooth_truth.nii.gz");
  command.add_option("LABELS", compare->labels, "The labels to judge")->type_name("PATH")->required();
  command.add_option("TRUTH", compare->truth, "The labels to judge them by")->type_name("PATH")->required();
  command.add_flag("--json", compare->json, "Print JSON");
  add_spacing(command, compare->spacing_mm);
  add_session(command, compare->session);
  command.callback([compare] { compare->run(); });
}

}  // namespace gpuseg::cli
