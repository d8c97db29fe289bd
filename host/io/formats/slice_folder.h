// Reads numbered pictures as one scan, with the voxel size from an NRecon log if there is one.
#pragma once

#include "host/io/formats/scanner_log.h"
#include "host/io/formats/slice_series.h"
#include "host/io/scan_reader.h"

namespace gpuseg {

struct SliceStack {
  SliceSeries slices;
  std::vector<std::pair<SourceFile, ScannerLog>> logs;  // A stack's logs are those in its slices' folder.

  [[nodiscard]] const SourceFile& first() const { return slices.begin()->second; }
  /// Returns whether a log shows the pictures to be X-ray projections, and not reconstructed slices.
  [[nodiscard]] bool holds_projections() const;
  /// Returns the slices and the logs that the stack is read from.
  [[nodiscard]] std::vector<SourceFile> files() const;
  [[nodiscard]] std::unique_ptr<ScanReader> open() const;
};

/// Returns the stacks of numbered pictures among the files, largest first.
std::vector<SliceStack> find_slice_stacks(const std::vector<SourceFile>& files);

}  // namespace gpuseg
