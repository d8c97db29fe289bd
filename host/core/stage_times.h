// Records how long each stage of a pipeline took.
#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace gpuseg {

/// Stages are timed by the host's clock without waiting for the GPU, so a stage's last kernels may count
/// towards the next stage.
class StageTimes {
 public:
  /// Records the time since the previous call, or since construction, under the name `stage`.
  void finish(std::string stage) {
    const auto now = Clock::now();
    seconds_.emplace_back(std::move(stage),
                          std::chrono::duration<double>(now - std::exchange(start_, now)).count());
  }
  [[nodiscard]] const std::vector<std::pair<std::string, double>>& seconds() const { return seconds_; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  std::vector<std::pair<std::string, double>> seconds_;
};

}  // namespace gpuseg
