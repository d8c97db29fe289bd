// The command `gpuseg brain` labels T1 MRI scans of brains.
#include "cli/study.h"

namespace gpuseg::cli {
namespace {

struct BrainCommand {
  StudyCommand study;
  BrainSettings settings;
};

}  // namespace

void add_brain(CLI::App& app) {
  const auto brain = std::make_shared<BrainCommand>();
  BrainSettings& settings = brain->settings;
  CLI::App& command = *app.add_subcommand(
      "brain", "Label CSF, grey and white matter in T1 MRI scans, stripped or of whole heads");
  command.footer(
      "Examples: gpuseg brain sub-01_T1w.nii.gz -o results\n          gpuseg brain bids_dataset "
      "bids_dataset/derivatives/gpuseg participant --template tpl-MNI152NLin2009cAsym_res-01_T1w.nii.gz");
  brain->study.declare(command, settings.spacing_mm);
  brain->study.declare_bids_app(command);
  const auto add_image = [&command](const char* name, std::optional<Scan>& image, const char* help) {
    command
        .add_option_function<std::string>(
            name, [&image](const std::filesystem::path& file) { image = file; }, help)
        ->type_name("FILE");
  };
  add_image(
      "--mask", settings.mask,
      "A brain mask, placed on each scan by its geometry; {name} in its path stands for each scan's name");
  command.add_option("--model", settings.model, "A model from `gpuseg train`, in place of the built-in one")
      ->type_name("FILE");
  command.add_flag(
      "--probabilities", settings.probabilities,
      "Also write each tissue's probability and partial volume, the bias field and the corrected scan");
  command.add_flag(
      "--regions", settings.regions,
      "Also write a map and the volumes of the ventricles, deep grey, cortex, cerebellum and brainstem");
  command.add_flag("--structures", settings.structures,
                   "Also write a map and the volumes of 33 structures, such as each hippocampus, with "
                   "FreeSurfer's numbers");
  add_image("--template", settings.template_image,
            "Register each brain to this T1 image, and write the fields and the tissue maps in its space");
  add_image("--atlas", settings.atlas,
            "Measure the grey matter in each region of this label map, which lies in the template's space");
  command
      .add_option("--smooth", settings.smoothing_mm,
                  "Also write the modulated maps smoothed by a Gaussian of this FWHM")
      ->type_name("MM");
  command.callback([brain] {
    brain->study.run([&](const Share& share, const Session& session) {
      return label_brains(share, brain->settings, session);
    });
  });
}

}  // namespace gpuseg::cli
