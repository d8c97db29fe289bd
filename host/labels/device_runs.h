// DeviceRuns is a copy of a label map's runs in an executor's memory, where kernels measure and draw it.
#pragma once

#include "host/core/error.h"
#include "host/labels/label_runs.h"

namespace gpuseg {

class DeviceRuns {
 public:
  /// Queues the upload. `labels` must outlive the copy.
  DeviceRuns(const LabelRuns& labels, Executor& executor)
      : labels_(labels),
        offsets_(executor, checked_count(i64{labels.box().size().y} * labels.box().size().z + 1)),
        runs_(executor, checked_count(labels.run_count())) {
    executor.write(offsets_.data(), offsets_.bytes(),
                   [&](void* to) { labels.list_offsets(static_cast<u32*>(to)); });
    if (runs_.bytes() > 0)
      executor.write(runs_.data(), runs_.bytes(), [&](void* to) { labels.list_runs(static_cast<Run*>(to)); });
  }

  [[nodiscard]] const LabelRuns& host() const { return labels_; }
  [[nodiscard]] Executor& executor() const { return offsets_.executor(); }
  [[nodiscard]] RunView view() const { return {labels_.box(), offsets_.data(), runs_.data()}; }

 private:
  static int checked_count(i64 count) {
    if (count > INT_MAX)
      throw input_error("has labels in 2³¹ rows or runs or more, which is too many to measure");
    return static_cast<int>(count);
  }

  const LabelRuns& labels_;
  Volume<u32> offsets_;
  Volume<Run> runs_;
};

}  // namespace gpuseg
