#include "host/brain/training/training_set.h"

#include "host/io/output_file.h"
#include "host/labels/label_map.h"

namespace gpuseg::train {
namespace {

constexpr i64 kExamples = 3'000'000;
constexpr int kMaxSteps = 80'000;

void add_scan(const TrainingSet::LabelledScan& input, Trainer& trainer) {
  const std::unique_ptr<ScanReader> scan = concerning(input.scan.name, input.scan.make_reader);
  const Geometry& grid = scan->header().geometry;
  const auto read_onto_scan = [&](const ScanSource& map, std::vector<u8> (*read)(ScanReader&)) {
    return map.with_reader(
        [&](ScanReader& reader) { return place_labels(read(reader), reader.header().geometry, grid); });
  };
  const std::vector<u8> truth = read_onto_scan(input.labels, read_labels);
  const std::vector<u8> mask = input.mask ? read_onto_scan(*input.mask, read_mask) : std::vector<u8>();
  concerning(input.scan.name,
             [&] { trainer.add(trainer.prepare(*scan, input.mask ? &mask : nullptr), truth, grid.size); });
}

}  // namespace

Trained learn(const TrainingSet& set, Executor& executor, const std::function<void(std::size_t)>& reading,
              const std::function<void(double)>& fitting) {
  if (set.scans.empty()) throw input_error("training needs at least one labelled scan");
  if (set.classifier != "mlp" && set.classifier != "bayes")
    throw input_error("there is no classifier '{}': expected mlp or bayes", set.classifier);
  refuse_to_replace(set.output, set.force);
  Trainer trainer(executor, {feature_set(set.features), set.classifier == "bayes", set.seed,
                             kExamples / std::ssize(set.scans), kMaxSteps});
  for (std::size_t i = 0; i < set.scans.size(); ++i) {
    reading(i);
    add_scan(set.scans[i], trainer);
  }
  OutputFile file(set.output);  // a folder that cannot be written should fail before the fitting, not after
  Trained trained = trainer.fit(fitting);
  const std::string text = trained.model.to_text();
  file.write(text.data(), text.size());
  file.commit();
  return trained;
}

}  // namespace gpuseg::train
