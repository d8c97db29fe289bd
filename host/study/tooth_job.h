#pragma once

#include "host/study/job.h"
#include "host/tooth/tooth.h"

namespace gpuseg {

class ToothJob final : public Job {
 public:
  explicit ToothJob(const tooth::Options& options) : options_(options) {}

  [[nodiscard]] std::vector<Tissue> tissues() const override { return tooth_tissues(); }
  [[nodiscard]] Json settings() const override;
  [[nodiscard]] std::size_t memory_bytes(const ScanHeader& scan) const override;
  [[nodiscard]] Findings run(const Task& task) const override;

 private:
  tooth::Options options_;
};

}  // namespace gpuseg
