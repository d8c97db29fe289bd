// Finds the label map of a scan that a user has edited, and brings the scan's results in line with it.
#pragma once

#include "host/labels/label_file.h"
#include "host/study/sidecar.h"

namespace gpuseg {

/// Returns the endings of the label maps that a user has edited. The one that was saved last comes first.
std::vector<std::string> edited_label_maps(const ScanFiles& files, Sidecar& sidecar, Executor& threads);

/// Opens one of a scan's label maps on the scan's grid. Throws InputError if it cannot lie there.
std::unique_ptr<ScanReader> open_label_map(const ScanFiles& files, Sidecar& sidecar,
                                           const std::string& ending, Executor& threads);

/// Measures, checks, draws and stores a scan's labels again if they changed since its sidecar was written,
/// and converts a sidecar of format 1. Returns false if there is no label map. Throws InputError if a map is
/// unusable.
bool follow_corrections(const ScanFiles& files, Sidecar& sidecar, Executor& threads);

/// Reads the labels that the sidecar describes, whether corrected or not.
LabelFile read_current_labels(const ScanFiles& files, Sidecar& sidecar, Executor& threads);

}  // namespace gpuseg
