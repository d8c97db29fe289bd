#include "cli/options.h"
#include "host/study/brain_job.h"

namespace gpuseg::cli {
namespace {

struct BrainCommand {
  LabellingOptions labelling;
  std::string mask, model;
  bool probabilities = false;
};

}  // namespace

void add_brain(CLI::App& app) {
  const auto brain = std::make_shared<BrainCommand>();
  CLI::App& command = *app.add_subcommand(
      "brain", "Label CSF, grey and white matter in T1 MRI scans, stripped or of whole heads");
  command.footer(
      "Examples: gpuseg brain sub-01_T1w.nii.gz -o results\n          gpuseg brain bids_dataset -o "
      "bids_dataset/derivatives/gpuseg");
  brain->labelling.declare(command);
  command.add_option("--mask", brain->mask, "A brain mask; it is placed on each scan by its geometry")
      ->type_name("FILE");
  command.add_option("--model", brain->model, "A model from `gpuseg train`, in place of the built-in one")
      ->type_name("FILE");
  command.add_flag("--probabilities", brain->probabilities,
                   "Also write a map for each tissue, and the bias-corrected scan");
  command.callback([brain] {
    const auto mask = brain->mask.empty() ? std::nullopt : std::optional(ScanSource::file(brain->mask));
    brain->labelling.run(BrainJob({mask, brain->model, brain->probabilities}));
  });
}

}  // namespace gpuseg::cli
