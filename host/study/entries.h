// Lists the scans that one call was given, and proposes a name for the results of each.
#pragma once

#include "host/io/read_digest.h"
#include "host/io/scan_reader.h"
#include "host/study/names.h"
#include "host/study/sidecar.h"

namespace gpuseg {

struct Entry {
  std::filesystem::path scan;
  FileStamp input;
  /// The name starts as the one that the results would get in an empty folder, BIDS folders included.
  ResultName name = {};
  bool is_named_by_bids = false;        // Any results under a BIDS name belong to this scan.
  std::optional<Sidecar> earlier = {};  // Placement sets this to the scan's existing results, if any.
  bool is_copy =
      false;  // The scan that the results came from is still there, and the sidecar keeps its path.
  /// These are set if the scan was found, or also opened, ahead of its turn.
  std::optional<FoundScan> found = {};
  std::shared_ptr<ReadDigest> digest = {};
  std::shared_ptr<ScanReader> opened = {};
};

struct Entries {
  std::vector<Entry> entries;
  bool is_bids = false;  // The result folder must be made a BIDS derivative dataset.
  int own_files = 0;     // This many paths were skipped because they are gpuseg's own results.
};

/// Lists each scan once. With `reads_bids`, a BIDS dataset or a subject's folder stands for its T1 scans.
Entries list_entries(const Share& share, bool reads_bids);

}  // namespace gpuseg
