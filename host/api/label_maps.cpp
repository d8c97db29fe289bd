// What is done with labels that exist: training, comparing and measuring.
#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/brain/training/training_set.h"
#include "host/measure/records.h"
#include "host/measure/remeasure.h"

namespace gpuseg {

std::map<std::string, double> train_model(const Training& training, const std::filesystem::path& model,
                                          const Session& session) {
  const std::size_t scans = training.scans.size();
  if (training.labels.size() != scans) throw input_error("labels: give one for each scan");
  if (!training.masks.empty() && training.masks.size() != scans)
    throw input_error("masks: give one for each scan, or none");
  train::TrainingSet set{{}, training.features, training.classifier, training.seed, model, training.force};
  for (std::size_t i = 0; i < scans; ++i) {
    const auto source = [&](const std::vector<Scan>& list, const char* role) {
      return api::source_of(list[i], fmt::format("{}[{}]", role, i), session);
    };
    set.scans.push_back(
        {source(training.scans, "scans"), source(training.labels, "labels"),
         training.masks.empty() ? std::nullopt : std::optional(source(training.masks, "masks"))});
  }
  std::map<std::string, double> dice;
  api::run_in(session, [&](Executor& executor, const std::string& /*device*/) {
    const auto check = [&](auto /*progress*/) { api::throw_if_stopped(session.stop); };
    const train::Trained trained = train::learn(set, executor, check, check);
    for (std::size_t i = 0; i < trained.held_out_dice.size(); ++i)
      dice[trained.model.tissues[i].name] = trained.held_out_dice[i];
  });
  return dice;
}

std::string compare(const Scan& labels, const Scan& truth, const Session& session) {
  Json record;
  api::run_in(session, [&](Executor& executor, const std::string& /*device*/) {
    record = comparison_record(compare_labels(api::source_of(labels, "the labels", session),
                                              api::source_of(truth, "the truth", session), executor));
  });
  return to_text(record, -1);
}

std::string measure_labels(const Scan& labels, const std::string& kind,
                           const std::optional<Spacing>& spacing_mm, const std::optional<Scan>& scan,
                           const Session& session) {
  const std::optional<Anatomy> anatomy = anatomy_named(kind);
  const auto open = [&](const ScanSource& source) {
    std::unique_ptr<ScanReader> reader = concerning(source.name, source.make_reader);
    if (api::checked_spacing(spacing_mm)) reader->set_spacing(*spacing_mm);
    return reader;
  };
  const ScanSource source = api::source_of(labels, "the labels", session);
  const std::unique_ptr<ScanReader> reader = open(source);
  const LabelFile file = concerning(source.name, [&] { return LabelFile(*reader, source.name, anatomy); });
  Json record;
  api::run_in(session, [&](Executor& executor, const std::string& /*device*/) {
    const std::unique_ptr<ScanReader> values =
        scan ? open(api::source_of(*scan, "the scan", session)) : nullptr;
    record = concerning(source.name, [&] { return remeasure(file, values.get(), executor); });
  });
  return to_text(record, -1);
}

}  // namespace gpuseg
