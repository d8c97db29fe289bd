#include "cli/options.h"
#include "cli/progress.h"
#include "host/brain/training/training_set.h"

namespace gpuseg::cli {
namespace {

struct TrainCommand {
  std::vector<std::string> scans, labels, masks;
  std::string output;
  std::string features = "all";
  std::string classifier = "mlp";
  u64 seed = 1;
  bool force = false;
  DeviceOptions device;

  void run() const {
    if (labels.size() != scans.size()) throw CLI::ValidationError("--labels", "give one for each --scan");
    if (!masks.empty() && masks.size() != scans.size())
      throw CLI::ValidationError("--mask", "give one for each --scan, or none");
    train::TrainingSet set{{}, features, classifier, seed, output, force};
    for (std::size_t i = 0; i < scans.size(); ++i) {
      set.scans.push_back({ScanSource::file(scans[i]), ScanSource::file(labels[i]),
                           masks.empty() ? std::nullopt : std::optional(ScanSource::file(masks[i]))});
    }
    ProgressLine progress;
    train::Trained trained;
    const auto learn = [&](Executor& executor) {
      trained = train::learn(
          set, executor,
          [&](std::size_t i) { fmt::print(stderr, "Scan {} of {}: {}\n", i + 1, scans.size(), scans[i]); },
          [&](double done) { progress.show("fitting", done); });
    };
    device.run(learn, false);
    progress.clear();
    fmt::print("Wrote {}, from {}\nDice on held-out blocks of these scans:", output, trained.model.origin);
    for (std::size_t i = 0; i < trained.held_out_dice.size(); ++i) {
      const double dice = trained.held_out_dice[i];
      fmt::print("  {} {}", trained.model.tissues[i].name,
                 std::isnan(dice) ? "(too few labels)" : fmt::format("{:.3f}", dice));
    }
    fmt::print("\n");
  }
};

}  // namespace

void add_train(CLI::App& app) {
  const auto train = std::make_shared<TrainCommand>();
  CLI::App& command = *app.add_subcommand("train", "Make a brain model from your own labelled scans");
  command.footer("Example: gpuseg train --scan a.nii.gz --labels a_labels.nii.gz -o model.json");
  command.add_option("--scan", train->scans, "A scan; repeat it for more")->type_name("PATH")->required();
  command.add_option("--labels", train->labels, "Its labels; 0 means not labelled")
      ->type_name("PATH")
      ->required();
  command.add_option("--mask", train->masks, "Its brain mask, if it is not a stripped scan or a T1 head")
      ->type_name("PATH");
  command.add_option("-o,--output", train->output, "The model to write")->type_name("MODEL.json")->required();
  command
      .add_option("--features", train->features,
                  "intensity, neighbours, entropy, neighbour-entropy or all (default)")
      ->option_text("SET")
      ->check(CLI::IsMember({"intensity", "neighbours", "entropy", "neighbour-entropy", "all"}));
  command.add_option("--classifier", train->classifier, "mlp (default) or bayes")
      ->option_text("KIND")
      ->check(CLI::IsMember({"mlp", "bayes"}));
  command.add_option("--seed", train->seed, "The same seed and scans give the same model (default 1)")
      ->type_name("N");
  command.add_flag("--force", train->force, "Replace a model that exists");
  train->device.declare(command);
  command.callback([train] { train->run(); });
}

}  // namespace gpuseg::cli
