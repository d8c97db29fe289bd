#include "host/brain/training/trainer.h"

#include <map>
#include <set>

#include "host/core/error.h"
#include "host/io/wrapped_values.h"
#include "host/labels/overlap.h"

namespace gpuseg::train {
namespace {

using brain::Feature;

/// Names the labels. If only 1 to 3 occur, they are CSF, GM and WM in the order that the scans show. Any
/// other scheme gets numbered names.
std::vector<Tissue> tissues_for(const std::set<u8>& labels, const std::optional<brain::TissueOrder>& order) {
  if (labels.size() < 2)
    throw input_error("the label maps hold fewer than two labels inside the brain; 0 means not labelled");
  if (labels.size() > kMaxClasses)
    throw input_error("the label maps hold {} labels; a model may have up to {}", labels.size(), kMaxClasses);
  std::vector<Tissue> tissues;
  tissues.reserve(labels.size());
  for (const u8 label : labels) {
    tissues.push_back(order && *labels.rbegin() <= order->size()
                          ? brain::tissues_in(*order)[label - 1]
                          : Tissue{label, numbered_name(label),
                                   fmt::format("#{:06x}", (Random(label).bits() & 0xFFFFFF) | 0x404040)});
  }
  return tissues;
}

}  // namespace

brain::FeatureSet feature_set(std::string_view name) {
  const std::map<std::string_view, brain::FeatureSet> sets{
      {"intensity", {Feature::kIntensity}},
      {"neighbours", {Feature::kIntensity, Feature::kNeighbours}},
      {"entropy", {Feature::kIntensity, Feature::kEntropy}},
      {"neighbour-entropy", {Feature::kIntensity, Feature::kEntropy, Feature::kNeighbourEntropy}},
      {"all",
       {Feature::kIntensity, Feature::kNeighbours, Feature::kEntropy, Feature::kBlurs, Feature::kContext,
        Feature::kPriors}}};
  std::vector<std::string_view> names;
  names.reserve(sets.size());
  for (const auto& set : sets) names.push_back(set.first);
  require_one_of("features", name, names);
  return sets.at(name);
}

Trainer::Trainer(Executor& executor, TrainingOptions options)
    : executor_(executor), options_(std::move(options)), random_(options_.seed) {}

brain::PreprocessedBrain Trainer::prepare(ScanReader& scan, const std::vector<u8>* mask) const {
  StageTimes times;
  brain::PreprocessedBrain prepared;
  with_unwrapped_values(scan, [&](ScanReader& values) {
    DeviceScan loaded(executor_, values);
    prepared = brain::preprocess(loaded, mask, brain::has(options_.features, Feature::kPriors), times);
  });
  return prepared;
}

void Trainer::add(const brain::PreprocessedBrain& brain, const std::vector<u8>& labels) {
  const Volume<u8> cropped = brain.from_scan(labels);
  LabelledVoxels voxels = LabelledVoxels::find(brain.mask, cropped);
  if (voxels.places.empty())
    throw input_error("has no labelled voxel inside its brain; do the labels belong to it?");

  // With fewer labelled voxels than this, all are used for fitting and none is held out.
  constexpr std::size_t kEnoughToHoldOut = 5000;
  LabelledVoxels unseen = voxels.places.size() >= kEnoughToHoldOut
                              ? voxels.hold_out(brain.size(), random_.bits())
                              : LabelledVoxels{};
  voxels.subsample(options_.examples_per_scan, random_);
  unseen.subsample(options_.examples_per_scan / 8, random_);
  const brain::FeaturePlanes features = compute_features(brain, options_.features);
  examples_.add(features, voxels.places, voxels.labels, random_);
  held_out_.add(features, unseen.places, unseen.labels, random_);
  statistics_.add(brain, cropped);
  all_t1_ = all_t1_ && has_t1_contrast(brain);
  ++scans_;
}

Trained Trainer::fit(const std::function<void(double)>& progress) const {
  constexpr i64 kMinSteps = 2000;
  // Training takes one step for this many examples, so that it sees each example about 20 times.
  constexpr i64 kExamplesPerStep = 25;
  std::optional<brain::TissueOrder> order = all_t1_ ? statistics_.t1_order() : std::nullopt;
  if (!order && statistics_.allows_usual_order()) order = brain::kUsualOrder;
  brain::Model model{options_.features,
                     tissues_for({examples_.labels.begin(), examples_.labels.end()}, order),
                     {},
                     false,
                     fmt::format("{} voxels of {} scan{}, seed {}", examples_.size(), scans_,
                                 scans_ == 1 ? "" : "s", options_.seed)};
  if (options_.bayes) {
    model.classifier = fit_bayes(examples_, model.tissues);
  } else {
    const auto steps =
        static_cast<int>(min<i64>(max(examples_.size() / kExamplesPerStep, kMinSteps), options_.max_steps));
    model.classifier = fit_perceptron(examples_, model.tissues, {steps, options_.seed}, executor_, progress);
  }
  return {model, score(model)};
}

std::vector<double> Trainer::score(const brain::Model& model) const {
  const std::vector<u8> found = brain::classify_rows(executor_, model, held_out_.rows);
  std::vector<double> scores(model.tissues.size());
  std::ranges::transform(model.tissues, scores.begin(),
                         [&](const Tissue& tissue) { return dice(found, held_out_.labels, tissue.label); });
  return scores;
}

}  // namespace gpuseg::train
