// The command `gpuseg fracture` finds where a root is stressed most, under three loads.
#include "cli/options.h"
#include "cli/signals.h"

namespace gpuseg::cli {
namespace {

struct FractureCommand {
  std::filesystem::path labels, folder;
  FractureSettings settings;
  Session session;

  void run() {
    session.stop = stop_on_signals();
    const FractureStudy study = study_fracture(labels, folder, settings, session);
    print_warnings(study.mesh.warnings);
    print_result("The largest principal stress in the root's dentine, by a linear elastic model:\n");
    for (const auto& [name, at_node, averaged] : study.loads) {
      print_result("{}: {:.3g} MPa averaged, {:.1f} mm from the apex{}; {:.3g} MPa at a node\n", name,
                   averaged.mpa, averaged.from_apex_mm, averaged.on_canal_wall ? ", on a canal's wall" : "",
                   at_node.mpa);
    }
    print_result("The picture is {}\n", (folder / "stress.svg").string());
  }
};

}  // namespace

void add_fracture(CLI::App& app) {
  const auto fracture = std::make_shared<FractureCommand>();
  FractureSettings& settings = fracture->settings;
  CLI::App& command =
      *app.add_subcommand("fracture", "Find where a root is stressed most, with TetGen and CalculiX");
  command.footer("Example: gpuseg fracture results/molar_dseg.nii.gz -o molar_fracture");
  command.add_option("LABELS", fracture->labels, kLabelsHelp)->type_name("PATH")->required();
  command
      .add_option("-o,--output", fracture->folder, "The folder for the model, the stresses and their picture")
      ->type_name("DIR")
      ->required();
  add_spacing(command, settings.spacing_mm);
  add_element_options(command, settings.element_size_mm, settings.tooth);
  command.add_option("--bite", settings.bite_newtons, "The force of both bites")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--angle", settings.oblique_degrees, "The oblique bite's angle from the long axis")
      ->type_name("DEGREES")
      ->capture_default_str();
  command.add_option("--pressure", settings.pressure_mpa, "The pressure on the canals' walls")
      ->type_name("MPA")
      ->capture_default_str();
  add_force(command, settings.force);
  add_session(command, fracture->session);
  command.callback([fracture] { fracture->run(); });
}

}  // namespace gpuseg::cli
