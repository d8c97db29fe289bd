// Runs a job on many scans and writes their results into one folder. A bad scan does not stop the others.
//
// Several workers take scans from one queue. All the cores read and finish scans, and the GPUs are lent for
// the labelling alone.
#pragma once

#include "host/study/job.h"
#include "host/study/pairs.h"

namespace gpuseg {

/// Throws SettingError if a study's output folder, shard, formats or raw layout are invalid.
void check_share(const Share& share);

/// A chooser returns the devices for a workload: either the CPU alone, or one or more GPUs.
using DeviceChooser = std::function<std::vector<Device>(const Workload&, const Meanwhile&)>;

/// Labels the scans, and returns their outcomes in the order in which they finished. The scans in flight may
/// together take `memory_bytes`, by default `memory_budget()`, but one scan can always run. If there are
/// `pairs`, each is compared as soon as both its scans are labelled.
std::vector<Outcome> run_batch(const Job& job, const Share& share, const DeviceChooser& choose,
                               const Session& session = {}, std::optional<std::size_t> memory_bytes = {},
                               Pairs* pairs = nullptr);

}  // namespace gpuseg
