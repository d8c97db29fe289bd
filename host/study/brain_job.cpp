#include "host/study/brain_job.h"

#include "host/brain/doubts.h"
#include "host/brain/structures.h"
#include "host/measure/brain_measures.h"
#include "host/measure/plausibility.h"
#include "host/study/sidecar.h"

namespace gpuseg {
namespace {

template <class T>
void write_volume(const Volume<T>& volume, const VoxelSink& sink) {
  volume.executor().read(volume.data(), volume.bytes(),
                         [&](const void* voxels) { sink(voxels, volume.bytes()); });
}

constexpr std::string_view kNameField = "{name}";

/// The path of the mask, if it names one for each scan.
std::optional<std::string> mask_pattern(const BrainSettings& settings) {
  const auto* path = settings.mask ? std::get_if<std::filesystem::path>(&*settings.mask) : nullptr;
  return path != nullptr && path->native().find(kNameField) != std::string::npos
             ? std::optional(path->native())
             : std::nullopt;
}

/// Writes the map of structures, and measures them.
void add_regions(const brain::Segmentation& segmented, const std::optional<brain::TissueOrder>& order,
                 const Task& task, JobResult& result) {
  const brain::PreprocessedBrain& brain = segmented.prepared();
  if (!brain.priors || !order) {
    result.record.warnings.emplace_back(
        "no regions were written: they need a T1 scan of a whole human brain, labelled as CSF, GM and WM");
    return;
  }
  const Volume<u8> structures =
      find_structures(brain.mask, *brain.priors, brain::in_usual_order(segmented.labels_in_box(), *order));
  write_volume(brain.to_scan(structures),
               task.destination.create("desc-regions_dseg", {VoxelType::kU8}, Content::kLabels));
  result.texts["desc-regions_dseg.tsv"] = label_table(brain::structure_names());
  measure_structures(structures, task.scan.header().geometry, result.record.measurements.brain);
}

}  // namespace

BrainJob::BrainJob(const BrainSettings& settings, std::function<ScanSource(const Scan&)> open)
    : Job(settings.spacing_mm),
      settings_(settings),
      open_(std::move(open)),
      model_(settings.model.empty() ? brain::Model::built_in() : brain::Model::load(settings.model)) {
  if (settings.regions && !model_.uses_priors())
    throw SettingError("regions",
                       "they need a model that reads the priors; train it again with --features all");
  if (settings.mask && !mask_pattern(settings)) shared_mask_ = read(*settings.mask);
}

BrainSettings BrainJob::settings_for(const std::string& name) const {
  BrainSettings own = settings_;
  if (std::optional<std::string> path = mask_pattern(settings_)) {
    if (name.empty()) throw SettingError("mask", "{name} stands for a scan's name only in a study");
    const std::string base = std::filesystem::path(name).filename();
    for (std::size_t at = 0; (at = path->find(kNameField, at)) != std::string::npos; at += base.size())
      path->replace(at, kNameField.size(), base);
    own.mask = std::filesystem::path(*path);
  }
  return own;
}

BrainJob::GivenMask BrainJob::read(const Scan& mask) const {
  const ScanSource source = open_(mask);
  return source.with_reader([&](ScanReader& reader) {
    return GivenMask{source.name, reader.header().geometry, read_mask(reader)};
  });
}

std::optional<std::vector<u8>> BrainJob::mask_for(const Task& task) const {
  const std::optional<Scan> own = settings_for(task.name).mask;
  if (!own) return std::nullopt;
  GivenMask mask = shared_mask_ ? *shared_mask_ : read(*own);
  return with_error_context("the mask " + mask.name, [&] {
    return resample_labels(std::move(mask.voxels), mask.geometry, task.stated_geometry);
  });
}

std::string BrainJob::stored_settings(const Share& share, const std::string& name) const {
  return settings_text(settings_for(name), share);
}

std::size_t BrainJob::memory_bytes(const ScanHeader& scan) const {
  constexpr std::size_t kBytesPerVoxel = 32;
  return voxel_count(scan.geometry.size) *
         (kBytesPerVoxel + (settings_.probabilities ? sizeof(float) * (model_.tissues.size() + 1) : 0));
}

void BrainJob::write_maps(const brain::Segmentation& segmented,
                          const std::optional<brain::TissueOrder>& order, Destination& destination) const {
  const auto create_shares = [&](const Tissue& tissue, const char* kind) {
    return destination.create("label-" + tissue.name + kind + "_probseg", {VoxelType::kU8, 1.0F / 255},
                              Content::kValues);
  };
  for (int which = 0; const Tissue& tissue : model_.tissues) {
    write_volume(segmented.probability(which++), create_shares(tissue, ""));
    if (order)
      write_volume(segmented.partial_volume(tissue.label, *order), create_shares(tissue, "_desc-pve"));
  }
  write_volume(segmented.corrected(), destination.create("desc-biascorr_T1w", {}, Content::kValues));
  write_volume(segmented.bias_field(), destination.create("desc-bias_fieldmap", {}, Content::kValues));
}

JobResult BrainJob::label(const Task& task, StageTimes& times) const {
  DeviceScan scan(task.executor, task.scan);
  const std::optional<std::vector<u8>> mask = mask_for(task);
  times.finish("read");
  const brain::Segmentation segmented(scan, mask ? &*mask : nullptr, model_, settings_.probabilities, times);
  const brain::PreprocessedBrain& brain = segmented.prepared();
  const Geometry& geometry = scan.header().geometry;
  const std::vector<i64> counts = segmented.label_counts();
  const bool built_in = settings_.model.empty();
  const auto order = built_in ? brain::kUsualOrder : find_t1_order(brain, segmented.labels_in_box(), counts);

  const auto level = [&](int tissue) { return brain.scale.value_of(brain.tissue_intensities[tissue]); };
  JobResult result{{measure_brain(geometry, model_.tissues, counts),
                    BrainEstimates{segmented.was_whole_head(), {level(0), level(1), level(2)}}}};
  Measurements& measurements = result.record.measurements;
  measure_intensities(brain, segmented.labels_in_box(), order, geometry, measurements);
  if (segmented.was_whole_head()) measurements.brain.intracranial_mm3 = measurements.brain.total_mm3;
  // Another model may be for another species or contrast, of which nothing is known.
  if (built_in) {
    result.add_doubts(doubts_about(brain, segmented.labels_in_box()));
    if (!mask) result.add_doubts(doubts_about_brain(measurements));
  }
  times.finish("measure");

  const Volume<u8> labels = segmented.labels();
  write_volume(labels, std::bind_front(&Destination::write_labels, &task.destination));
  if (segmented.was_whole_head())
    write_volume(segmented.mask(),
                 task.destination.create("desc-brain_mask", {VoxelType::kU8}, Content::kLabels));
  if (settings_.probabilities) write_maps(segmented, order, task.destination);
  if (settings_.regions) add_regions(segmented, order, task, result);
  times.finish("write");
  if (task.destination.wants_pictures()) {
    result.drawing = report::draw_brain(scan, brain, labels, model_.tissues);
    times.finish("draw");
  }
  return result;
}

}  // namespace gpuseg
