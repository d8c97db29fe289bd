// The command `gpuseg train` makes a brain model from labelled scans.
#include "cli/options.h"

namespace gpuseg::cli {
namespace {

struct TrainCommand {
  Training training;
  std::string output;
  Session session;

  void run() {
    session.progress = [](const Progress& progress) {
      show_progress(progress.activity, progress.done / progress.total);
    };
    std::string scores;
    for (const auto& [tissue, dice] : train_model(training, output, session))
      scores +=
          fmt::format("  {} {}", tissue, std::isnan(dice) ? "(too few labels)" : fmt::format("{:.3f}", dice));
    print_result("Wrote {}\nDice on held-out blocks of these scans:{}\n", output, scores);
  }
};

CLI::Option* add_paths(CLI::App& command, const char* name, std::vector<Scan>& scans, const char* help) {
  const auto store = [&scans](const std::vector<std::string>& paths) {
    for (const std::string& path : paths) scans.emplace_back(std::filesystem::path(path));
  };
  return command.add_option_function<std::vector<std::string>>(name, store, help)->type_name("PATH");
}

}  // namespace

void add_train(CLI::App& app) {
  const auto train = std::make_shared<TrainCommand>();
  Training& training = train->training;
  CLI::App& command = *app.add_subcommand("train", "Make a brain model from your own labelled scans");
  command.footer("Example: gpuseg train --scan a.nii.gz --labels a_labels.nii.gz -o model.json");
  add_paths(command, "--scan", training.scans, "A scan; repeat it for more")->required();
  add_paths(command, "--labels", training.labels, "Its labels; 0 means not labelled")->required();
  add_paths(command, "--mask", training.masks, "Its brain mask, if it is not a stripped scan or a T1 head");
  command.add_option("-o,--output", train->output, "The model to write")->type_name("MODEL.json")->required();
  command
      .add_option("--features", training.features, "intensity, neighbours, entropy, neighbour-entropy or all")
      ->type_name("SET")
      ->capture_default_str();
  command.add_option("--classifier", training.classifier, "mlp or bayes")
      ->type_name("KIND")
      ->capture_default_str();
  command.add_option("--seed", training.seed, "The same seed and scans give the same model")
      ->type_name("N")
      ->capture_default_str();
  command.add_flag("--force", training.force, "Replace a model that exists");
  add_session(command, train->session);
  command.callback([train] { train->run(); });
}

}  // namespace gpuseg::cli
