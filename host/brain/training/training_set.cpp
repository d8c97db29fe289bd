#include "host/brain/training/training_set.h"

#include "host/io/output_file.h"
#include "host/labels/label_map.h"

namespace gpuseg::train {
namespace {

constexpr struct {
  /// At most this many examples are drawn from all the scans together, which bounds the memory.
  i64 examples = 1'500'000;
  int max_steps = 20'000;  // The optimiser takes at most this many steps, which bounds the time.
} kBudget;

void add_scan(const LabelledScan& input, Trainer& trainer, Executor& executor) {
  const std::unique_ptr<ScanReader> scan = with_error_context(input.scan.name, input.scan.make_reader);
  const Geometry& grid = scan->header().geometry;
  const auto read_onto_scan = [&](const ScanSource& map, std::vector<u8> (*read)(ScanReader&)) {
    return map.with_reader([&](ScanReader& reader) {
      return resample_labels(read(reader), reader.header().geometry, grid, executor);
    });
  };
  const std::vector<u8> truth = read_onto_scan(input.labels, read_labels);
  const std::vector<u8> mask = input.mask ? read_onto_scan(*input.mask, read_mask) : std::vector<u8>();
  with_error_context(input.scan.name,
                     [&] { trainer.add(trainer.prepare(*scan, input.mask ? &mask : nullptr), truth); });
}

}  // namespace

Trained train_and_write(const TrainingSet& set, const Training& settings, const std::filesystem::path& output,
                        Executor& executor, const std::function<void(const Progress&)>& progress) {
  if (set.empty()) throw SettingError("scan", "training needs at least one labelled scan");
  require_one_of("classifier", settings.classifier, {"mlp", "bayes"});
  require_name("output", output);
  Trainer trainer(executor, {feature_set(settings.features), settings.classifier == "bayes", settings.seed,
                             kBudget.examples / std::ssize(set), kBudget.max_steps});
  refuse_to_replace(output, settings.force);
  for (double done = 0; const LabelledScan& input : set) {
    progress({"reading", done++, static_cast<double>(set.size())});
    add_scan(input, trainer, executor);
  }
  OutputFile file(output);  // A folder that cannot be written should fail before the fitting.
  Trained trained = trainer.fit([&](double done) { progress({"fitting", done}); });
  const std::string text = trained.model.to_text();
  file.write(text.data(), text.size());
  file.commit();
  return trained;
}

}  // namespace gpuseg::train
