// The job that labels, measures and draws an MRI scan of a brain.
#pragma once

#include "host/study/sidecar.h"
#include "host/study/template_maps.h"

namespace gpuseg {

class BrainJob final : public Job {
 public:
  /// Reads the model, and a mask that all scans share. Prepares any template, on so many threads of the CPU.
  BrainJob(const BrainSettings& settings, ScanOpener open, int threads);

  [[nodiscard]] std::vector<Tissue> tissues() const override {
    return own_model_ ? own_model_->tissues : brain_tissues();
  }
  [[nodiscard]] std::string stored_settings(const Share& share, const std::string& name) const override;
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& scan) const override;
  [[nodiscard]] bool reads_bids() const override { return true; }

 private:
  [[nodiscard]] const brain::Model& model() const {
    return own_model_ ? *own_model_ : brain::Model::built_in();
  }

  struct GivenMask {
    std::string name;
    Geometry geometry;
    std::vector<u8> voxels;
  };

  [[nodiscard]] HostStage label(const Task& task, StageTimes& times) const override;
  /// Returns the settings for the scan called `name`, with that name put into the mask's path.
  [[nodiscard]] BrainSettings settings_for(const std::string& name) const;
  [[nodiscard]] GivenMask read(const Scan& mask) const;
  [[nodiscard]] std::optional<std::vector<u8>> mask_for(const Task& task) const;
  /// Writes the brain's mask and the maps that the settings ask for.
  void write_maps(const brain::Segmentation& segmented, const std::optional<brain::TissueOrder>& order,
                  const Task& task, JobResult& result) const;
  /// Writes all that needs the tissues to be CSF, grey and white matter, and returns the maps to draw.
  report::BrainMaps write_anatomy(const brain::Segmentation& segmented,
                                  const std::optional<brain::TissueOrder>& order, const StoredView& scan,
                                  const Task& task, JobResult& result) const;

  BrainSettings settings_;
  ScanOpener open_;
  /// These stamps are taken when the files are read, since the files may be replaced while a study runs.
  SettingFiles stamps_;
  std::optional<brain::Model> own_model_;
  std::optional<GivenMask> shared_mask_;
  std::optional<TemplateMaps> template_;
};

}  // namespace gpuseg
