// The job for brains.
#pragma once

#include "host/study/job.h"

namespace gpuseg {

class BrainJob final : public Job {
 public:
  /// Reads the model, and a mask that all scans share. `open` opens a mask.
  BrainJob(const BrainSettings& settings, std::function<ScanSource(const Scan&)> open);

  [[nodiscard]] std::vector<Tissue> tissues() const override { return model_.tissues; }
  [[nodiscard]] std::string stored_settings(const Share& share, const std::string& name) const override;
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& scan) const override;
  [[nodiscard]] bool reads_bids() const override { return true; }

 private:
  struct GivenMask {
    std::string name;
    Geometry geometry;
    std::vector<u8> voxels;
  };

  [[nodiscard]] JobResult label(const Task& task, StageTimes& times) const override;
  /// The settings with that scan's own mask, if each has one.
  [[nodiscard]] BrainSettings settings_for(const std::string& name) const;
  [[nodiscard]] GivenMask read(const Scan& mask) const;
  [[nodiscard]] std::optional<std::vector<u8>> mask_for(const Task& task) const;
  void write_maps(const brain::Segmentation& segmented, const std::optional<brain::TissueOrder>& order,
                  Destination& destination) const;

  BrainSettings settings_;
  std::function<ScanSource(const Scan&)> open_;
  brain::Model model_;
  std::optional<GivenMask> shared_mask_;
};

}  // namespace gpuseg
