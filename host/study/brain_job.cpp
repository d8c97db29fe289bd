#include "host/study/brain_job.h"

#include "host/measure/brain_measures.h"
#include "host/study/sidecar.h"

namespace gpuseg {
namespace {

template <class T>
void write_volume(const Volume<T>& volume, const VoxelSink& sink) {
  volume.executor().read(volume.data(), volume.bytes(),
                         [&](const void* voxels) { sink(voxels, volume.bytes()); });
}

}  // namespace

BrainJob::BrainJob(const BrainSettings& settings, const std::optional<ScanSource>& mask)
    : Job(settings.spacing_mm),
      settings_(settings),
      model_(settings.model.empty() ? brain::Model::built_in() : brain::Model::load(settings.model)) {
  if (mask)
    mask_ = mask->with_reader([&](ScanReader& reader) {
      return GivenMask{mask->name, reader.header().geometry, read_mask(reader)};
    });
}

std::string BrainJob::stored_settings(const Share& share) const { return settings_text(settings_, share); }

std::size_t BrainJob::memory_bytes(const ScanHeader& scan) const {
  constexpr std::size_t kBytesPerVoxel = 24;
  return voxel_count(scan.geometry.size) *
         (kBytesPerVoxel + (settings_.probabilities ? sizeof(float) * (model_.tissues.size() + 1) : 0));
}

void BrainJob::write_volumes(const brain::Segmentation& segmented, Destination& destination) const {
  write_volume(segmented.labels(), std::bind_front(&Destination::write_labels, &destination));
  if (segmented.was_whole_head())
    write_volume(segmented.mask(), destination.create("desc-brain_mask", {VoxelType::kU8}, Content::kLabels));
  if (!settings_.probabilities) return;
  for (int i = 0; i < std::ssize(model_.tissues); ++i) {
    write_volume(segmented.probability(i),
                 destination.create("label-" + model_.tissues[i].name + "_probseg",
                                    {VoxelType::kU8, 1.0F / 255}, Content::kValues));
  }
  write_volume(segmented.corrected(), destination.create("desc-biascorr_T1w", {}, Content::kValues));
}

JobResult BrainJob::label(const Task& task, StageTimes& times) const {
  DeviceScan scan(task.executor, task.scan);
  std::vector<u8> mask;
  if (mask_)
    mask = with_error_context("the mask " + mask_->name, [&] {
      return resample_labels(mask_->voxels, mask_->geometry, task.stated_geometry);
    });
  times.finish("read");
  const brain::Segmentation segmented(scan, mask_ ? &mask : nullptr, model_, settings_.probabilities, times);
  write_volumes(segmented, task.destination);
  times.finish("write");

  const brain::PreprocessedBrain& brain = segmented.prepared();
  const Geometry& geometry = scan.header().geometry;
  const std::vector<i64> counts = segmented.label_counts();
  const auto level = [&](int tissue) { return brain.scale.value_of(brain.tissue_intensities[tissue]); };
  JobResult result{{measure_brain(geometry, model_.tissues, counts),
                    BrainEstimates{segmented.was_whole_head(), {level(0), level(1), level(2)}}}};
  measure_intensities(
      brain, segmented.labels_in_box(),
      settings_.model.empty() ? brain::kUsualOrder : find_t1_order(brain, segmented.labels_in_box(), counts),
      geometry, result.record.measurements);
  times.finish("measure");
  if (task.destination.wants_pictures()) {
    result.drawing = report::draw_brain(scan, segmented, model_.tissues);
    times.finish("draw");
  }
  return result;
}

}  // namespace gpuseg
