// Takes many scans through a job and into a result folder. One bad scan fails alone.
//
// Several workers take scans from one queue. Each has an executor of its own, and so on a GPU its own stream
// and pinned buffers: while one reads or compresses, the others upload, compute and download.
#pragma once

#include <stop_token>

#include "host/device/device.h"
#include "host/study/result_folder.h"

namespace gpuseg {

struct BatchOptions {
  std::vector<std::filesystem::path> scans;
  std::filesystem::path folder;
  std::optional<Spacing> spacing_mm;
  bool force = false;
  std::optional<RawLayout> raw = {};
  ExtraFormats formats = {};
  int shard = 0;  // of `shards`, from 0
  int shards = 1;
  /// For the scans in flight, by their estimates; one scan may always run. 0 is a quarter of the machine's
  /// memory.
  std::size_t memory_bytes = 0;
  std::stop_token stop = {};  // after a request, no more scans are begun
};

struct Outcome {
  enum class Status { kLabelled, kDoneBefore, kFailed };
  Status status = Status::kFailed;
  std::filesystem::path scan;
  std::string name;
  Json sidecar;
  std::string cause;  // of a failure
};

/// Its calls come from the workers' threads, one at a time.
class BatchListener {
 public:
  virtual ~BatchListener() = default;
  virtual void started(std::size_t /*scans*/) {}
  /// `scans` counts those that are finished, and the shares that are done of the others.
  virtual void progress(double /*scans*/) {}
  virtual void finished(const Outcome& outcome) = 0;
  virtual void device_stopped(const Device& /*device*/, const std::string& /*cause*/) {}
};

/// `devices` is the CPU alone, or any GPUs.
void run_batch(const Job& job, const BatchOptions& options, const std::vector<Device>& devices,
               BatchListener& listener);

}  // namespace gpuseg
