// Updates a scan's measurements and pictures when a user has edited one of its label maps.
#pragma once

#include "host/labels/label_file.h"
#include "host/study/result_folder.h"

namespace gpuseg {

/// Measures, draws and stores a scan's labels again if they changed since its sidecar was written, and
/// converts a sidecar of format 1. Returns false if there is no label map. Throws InputError if a map is
/// unusable.
bool follow_corrections(const ScanFiles& files, Sidecar& sidecar, Executor& threads);

/// Reads the labels that the sidecar describes, whether corrected or not, on the scan's grid.
LabelFile read_current_labels(const ScanFiles& files, const Sidecar& sidecar, Executor& threads);

/// Writes the files in `others`, which maps endings to contents, and then the sidecar. Writes nothing if
/// another process has changed the sidecar since it was read.
void store(const ScanFiles& files, Sidecar& sidecar, const std::map<std::string, std::string>& others = {});

}  // namespace gpuseg
