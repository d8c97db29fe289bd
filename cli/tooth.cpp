// The command `gpuseg tooth` labels CT scans of teeth.
#include <fmt/ranges.h>

#include "cli/study.h"

namespace gpuseg::cli {
namespace {

struct ToothCommand {
  StudyCommand study;
  ToothSettings settings;
  PaperSettings paper;
};

std::array<float, 3> three_of(const std::vector<double>& numbers) {
  return {static_cast<float>(numbers[0]), static_cast<float>(numbers[1]), static_cast<float>(numbers[2])};
}

void add_paper_options(CLI::App& group, PaperSettings& paper) {
  const auto add = [&](const char* name, auto& value, const char* help) {
    group.add_option(name, value, help)->type_name("N")->capture_default_str();
  };
  const auto add_three = [&](const char* name, std::array<float, 3>& values, const char* help) {
    add_numbers(
        group, name, {3}, [&values](const std::vector<double>& numbers) { values = three_of(numbers); }, help)
        ->type_name("F,L,T")
        ->default_str(fmt::format("{}", fmt::join(values, ",")));
  };
  add_numbers(
      group, "--seed-point", {3},
      [&paper](const std::vector<double>& voxel) { paper.seed_point = three_of(voxel); },
      "A voxel inside the tooth, counted from 0 (default: its centre)")
      ->type_name("X,Y,Z");
  group
      .add_option("--radius", paper.radius,
                  "Half the side of the block around it, in voxels (default: to fit)")
      ->type_name("N");
  group
      .add_option("--enamel-threshold", paper.enamel_threshold, "Default: halfway between dentine and enamel")
      ->type_name("VALUE");
  add("--erosion", paper.erosion, "Voxels taken off the level set's region");
  add("--alpha", paper.level_set.alpha, "The level set's speed");
  add("--sigma", paper.level_set.sigma, "The level set's Gaussian, in voxels");
  add("--gfrls-iterations", paper.level_set.most_iterations, "The level set's iterations at most");
  add_three("--decays", paper.network.decays, "The PCNN's feeding, linking and threshold decays");
  add_three("--gains", paper.network.gains, "The PCNN's feeding, linking and threshold gains");
  add("--beta", paper.network.beta, "The PCNN's linking strength");
  add("--pcnn-levels", paper.network.levels, "The PCNN's output levels k");
  add("--pcnn-iterations", paper.network.iterations, "The PCNN's iterations");
}

}  // namespace

void add_tooth(CLI::App& app) {
  const auto tooth = std::make_shared<ToothCommand>();
  ToothSettings& settings = tooth->settings;
  CLI::App& command =
      *app.add_subcommand("tooth", "Label enamel, dentine, pulp and fillings in CT scans of extracted teeth");
  command.footer("Example: gpuseg tooth molar.nii.gz premolar_slices/ -o results");
  tooth->study.declare(command, settings.spacing_mm);
  command.add_option("--method", settings.method, "default, or paper for the published pipeline")
      ->type_name("METHOD");
  add_numbers(
      command, "--levels", {}, [&settings](const std::vector<double>& levels) { settings.levels = levels; },
      "Each material's value, for a study that must use one set for all its scans")
      ->type_name("BACKGROUND,PULP,DENTINE[,ENAMEL[,FILLING]]");
  command
      .add_option("--without", settings.without,
                  "To see what a step adds: gfrls or pcnn gives way to a plain threshold, and refinement "
                  "leaves the U-Net alone")
      ->type_name("STEP");
  command.add_flag("--cracks", settings.cracks,
                   "Also map the cracks in the dentine, count them and measure their area");
  CLI::App* paper = command.add_option_group("With --method paper");
  add_paper_options(*paper, tooth->paper);
  command.callback([tooth, paper] {
    if (paper->count_all() > 0) tooth->settings.paper = tooth->paper;
    tooth->study.run([&](const Share& share, const Session& session) {
      return label_teeth(share, tooth->settings, session);
    });
  });
}

}  // namespace gpuseg::cli
