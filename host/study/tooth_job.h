// The job that labels, measures and draws a CT scan of teeth.
#pragma once

#include "host/study/job.h"

namespace gpuseg {

class ToothJob : public Job {
 public:
  /// Throws SettingError if a setting is out of range.
  explicit ToothJob(const ToothSettings& settings = {})
      : Job(settings.spacing_mm), options_(tooth::options_of(settings)), measures_(settings.measures) {}

  [[nodiscard]] std::vector<Tissue> tissues() const override { return tooth_tissues(); }
  [[nodiscard]] std::string stored_settings(const Share& share, const std::string& name) const override;
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& scan) const override;

 protected:
  [[nodiscard]] HostStage label(const Task& task, StageTimes& times) const override;

 private:
  tooth::Options options_;
  bool measures_;
};

}  // namespace gpuseg
