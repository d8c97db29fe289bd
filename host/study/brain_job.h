// The job for brains.
#pragma once

#include "host/study/job.h"

namespace gpuseg {

class BrainJob final : public Job {
 public:
  /// Reads the model and the mask, once for all scans. `mask` opens the settings' mask.
  BrainJob(const BrainSettings& settings, const std::optional<ScanSource>& mask);

  [[nodiscard]] std::vector<Tissue> tissues() const override { return model_.tissues; }
  [[nodiscard]] std::string stored_settings(const Share& share) const override;
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& scan) const override;
  [[nodiscard]] bool reads_bids() const override { return true; }

 private:
  struct GivenMask {
    std::string name;
    Geometry geometry;
    std::vector<u8> voxels;
  };

  [[nodiscard]] JobResult label(const Task& task, StageTimes& times) const override;
  void write_volumes(const brain::Segmentation& segmented, Destination& destination) const;

  BrainSettings settings_;
  brain::Model model_;
  std::optional<GivenMask> mask_;
};

}  // namespace gpuseg
