#pragma once

#include "host/brain/model.h"
#include "host/study/job.h"

namespace gpuseg {

struct BrainOptions {
  std::optional<ScanSource> mask;  // null to find the brain in each scan
  std::filesystem::path model;     // empty for the built-in one
  bool probabilities = false;
};

class BrainJob final : public Job {
 public:
  /// Reads the model and the mask, once for all scans.
  explicit BrainJob(BrainOptions options);

  [[nodiscard]] std::vector<Tissue> tissues() const override { return model_.tissues; }
  [[nodiscard]] Json settings() const override;
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& scan) const override;
  [[nodiscard]] bool reads_bids() const override { return true; }
  [[nodiscard]] Findings run(const Task& task) const override;

 private:
  BrainOptions options_;
  brain::Model model_;
  Geometry mask_geometry_;
  std::vector<u8> mask_;
};

}  // namespace gpuseg
