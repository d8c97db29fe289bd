// Implements the call that trains a brain model.
#include "host/api/label_source.h"
#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/brain/training/training_set.h"

namespace gpuseg {

std::map<std::string, double> train_model(const Training& training, const std::filesystem::path& model,
                                          const Session& session) try {
  const std::size_t scans = training.scans.size();
  if (training.labels.size() != scans) throw SettingError("labels", "give one for each scan");
  if (!training.masks.empty() && training.masks.size() != scans)
    throw SettingError("mask", "give one for each scan, or none");
  train::TrainingSet set;
  for (std::size_t i = 0; i < scans; ++i) {
    const auto source = [&](const std::vector<Scan>& list, const char* role) {
      return api::source_of(list[i], fmt::format("{}[{}]", role, i), session);
    };
    set.push_back({source(training.scans, "scans"),
                   api::labels_source(training.labels[i], fmt::format("labels[{}]", i), session),
                   training.masks.empty() ? std::nullopt : std::optional(source(training.masks, "masks"))});
  }
  train::Trained trained;
  constexpr double kFittingCoreSeconds = 4;
  Workload work{Workload::of_scans(static_cast<int>(scans), 0).core_seconds};
  if (training.classifier != "bayes") work.core_seconds += kFittingCoreSeconds;
  api::run_in(session, work, [&](Executor& executor, const Device& /*device*/) {
    trained = train::train_and_write(set, training, model, executor,
                                     std::bind_front(api::report_progress, std::cref(session)));
  });
  std::map<std::string, double> dice;
  std::vector<std::string> meanings;
  for (std::size_t i = 0; const Tissue& tissue : trained.model.tissues) {
    dice[tissue.name] = trained.held_out_dice[i++];
    meanings.push_back(fmt::format("{} {}", tissue.label, tissue.name));
  }
  if (session.notice)
    session.notice(
        fmt::format("Trained on {}. Its labels are {}", trained.model.origin, fmt::join(meanings, ", ")));
  return dice;
} catch (...) {
  api::rethrow_typed();
}

}  // namespace gpuseg
