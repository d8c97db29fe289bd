#include "host/study/brain_job.h"

#include "host/brain/brain.h"
#include "host/core/error.h"
#include "host/labels/label_map.h"
#include "host/measure/records.h"
#include "host/report/previews.h"

namespace gpuseg {
namespace {

template <class T>
void write_volume(const Volume<T>& volume, const VoxelSink& sink) {
  volume.executor().read(volume.data(), volume.bytes(),
                         [&](const void* voxels) { sink(voxels, volume.bytes()); });
}

}  // namespace

BrainJob::BrainJob(BrainOptions options)
    : options_(std::move(options)),
      model_(options_.model.empty() ? brain::Model::built_in() : brain::Model::load(options_.model)) {
  if (!options_.mask) return;
  options_.mask->with_reader([&](ScanReader& reader) {
    mask_geometry_ = reader.header().geometry;
    mask_ = read_mask(reader);
  });
}

Json BrainJob::settings() const {
  return {{"job", "brain"},
          {"model", options_.model.empty() ? Json("built-in") : input_json(options_.model)},
          {"mask", options_.mask ? input_json(options_.mask->name) : Json()},
          {"probabilities", options_.probabilities}};
}

std::size_t BrainJob::memory_bytes(const ScanHeader& scan) const {
  constexpr std::size_t kBytesPerVoxel = 24;
  return voxel_count(scan.geometry.size) *
         (kBytesPerVoxel + (options_.probabilities ? sizeof(float) * (model_.tissues.size() + 1) : 0));
}

Findings BrainJob::run(const Task& task) const {
  DeviceScan scan(task.executor, task.scan);
  std::vector<u8> mask;
  if (options_.mask) {
    mask = concerning("the mask " + options_.mask->name,
                      [&] { return place_labels(mask_, mask_geometry_, task.stated_geometry); });
  }
  task.times.finish("read");
  const brain::Segmentation result(scan, mask.empty() ? nullptr : &mask, model_, options_.probabilities,
                                   task.times);

  write_volume(result.labels(), task.write_labels);
  if (result.was_whole_head())
    write_volume(result.mask(), task.create("desc-brain_mask", {VoxelType::kU8}, Content::kLabels));
  if (options_.probabilities) {
    for (int i = 0; i < std::ssize(model_.tissues); ++i) {
      write_volume(result.probability(i), task.create("label-" + model_.tissues[i].name + "_probseg",
                                                      {VoxelType::kU8, 1.0F / 255}, Content::kValues));
    }
    write_volume(result.corrected(), task.create("desc-biascorr_T1w", {}, Content::kValues));
  }
  task.times.finish("write");

  const brain::Prepared& brain = result.prepared();
  const std::vector<i64> counts = result.label_counts();
  const BrainMeasures measures =
      measure_brain(brain, result.labels_in_box(), counts, model_.needs_t1 || has_t1_contrast(brain));
  Findings findings{brain_record(scan.header().geometry, model_.tissues, counts, measures), {}, {}};
  const auto level = [&](int tissue) { return brain.scale.value_of(brain.tissue_intensities[tissue]); };
  findings.record["estimated"] = {{"whole_head", result.was_whole_head()},
                                  {"levels", {level(0), level(1), level(2)}}};
  task.times.finish("measure");
  if (task.draws) {
    findings.record["preview"] = report::preview_brain(scan, result, model_.tissues, findings.pictures);
    task.times.finish("draw");
  }
  return findings;
}

}  // namespace gpuseg
