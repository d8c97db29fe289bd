// Writes one scan's results. None of the files appears until all are on the disk, and the sidecar comes last.
#pragma once

#include <set>

#include "host/study/job.h"
#include "host/study/placement.h"

namespace gpuseg {

class ResultFiles final : public Destination {
 public:
  ResultFiles(const Share& share, Entry& entry, ScanHeader scan, std::vector<Tissue> tissues,
              Executor& threads)
      : share_(share),
        entry_(entry),
        scan_(std::move(scan)),
        tissues_(std::move(tissues)),
        threads_(threads) {}

  [[nodiscard]] bool wants_pictures() const override { return true; }

  /// Replaces the scan's earlier results, and returns the paths where edited labels were set aside. `others`
  /// maps endings to more files' contents. Without `force`, replacing a foreign file is an OutputError.
  std::vector<std::filesystem::path> commit(Sidecar sidecar, std::map<std::string, std::string> others,
                                            Placement& placement);

 private:
  VoxelSink create(const std::string& suffix, Encoding encoding, Content content) override;
  [[nodiscard]] ScanFiles files() const { return {share_.folder, entry_.name.text}; }

  const Share& share_;
  Entry& entry_;
  ScanHeader scan_;
  std::vector<Tissue> tissues_;
  Executor& threads_;
  std::map<std::string, std::unique_ptr<VolumeWriter>> volumes_;  // A file name's ending is the key.
};

/// Returns the file endings of the extra label formats that the study asks for.
std::set<std::string> format_endings(const Share& share);
/// Writes a scan's current labels in the format that has this ending, and lists the file in the sidecar.
void add_format(const std::string& ending, const ScanFiles& files, Sidecar& sidecar, const ScanHeader& scan,
                const std::vector<Tissue>& tissues, Executor& threads);

}  // namespace gpuseg
