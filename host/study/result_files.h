// Writes one scan's results. None of the files appears until all are on the disk.
#pragma once

#include <set>

#include "host/study/job.h"
#include "host/study/placement.h"

namespace gpuseg {

/// Receives a scan's volumes, and holds them under hidden names.
class ResultFiles final : public Destination {
 public:
  /// The labels are written as the maps with these endings.
  ResultFiles(ScanFiles files, std::set<std::string> label_maps, ScanHeader scan, std::vector<Tissue> tissues,
              Executor& threads)
      : files_(std::move(files)),
        label_maps_(std::move(label_maps)),
        scan_(std::move(scan)),
        tissues_(std::move(tissues)),
        threads_(threads) {}

  [[nodiscard]] bool wants_pictures() const override { return true; }
  /// Puts the volumes and the texts on the disk, still hidden, and returns them.
  FileChanges finish(const report::Files& texts = {});

 private:
  VoxelSink create(const MapName& name, Encoding encoding, Content content) override;
  void write_runs(const MapName& name, const LabelRuns& runs, Executor& threads) override;
  /// Starts each file that holds a volume.
  std::vector<VolumeWriter*> open(const MapName& name, Encoding encoding, Content content);

  ScanFiles files_;
  std::set<std::string> label_maps_;
  ScanHeader scan_;
  std::vector<Tissue> tissues_;
  Executor& threads_;
  std::map<std::string, std::shared_ptr<VolumeWriter>> volumes_;  // A file name's ending is the key.
};

/// Replaces all of a scan's earlier results. The sidecar appears last, and so marks the scan as done.
void replace_results(const Share& share, Entry& entry, Placement& placement, Sidecar& sidecar,
                     FileChanges changes);

/// Keeps a scan's label maps, and replaces its other results by those that a job has `made` from them.
void complete_results(const ScanFiles& files, Sidecar& sidecar, const Sidecar& made, FileChanges changes);

/// Writes a sidecar again, and makes changes to the files beside it. A file that gpuseg has written with the
/// same content before stays as it is. Does nothing if another process has changed the sidecar meanwhile.
void store(const ScanFiles& files, Sidecar& sidecar, FileChanges changes = {});

}  // namespace gpuseg
