// A test study of a few small tooth scans in files, with the labels that each scan gets when it is labelled
// alone.
#pragma once

#include "host/api/self_check.h"
#include "host/phantom/tooth_phantom.h"
#include "host/study/batch.h"
#include "host/study/result_folder.h"
#include "host/study/tooth_job.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

struct Outcomes {
  std::vector<Outcome> all;
  std::vector<std::string> devices;  // Each scan's sidecar names the device that labelled it.
  int stopped = 0;                   // This many GPUs were reported as failed.
};

struct SmallStudy {
  Scratch scratch;
  Share share{.scans = {}, .folder = scratch / "out", .force = true};
  std::optional<std::size_t> memory_bytes;
  std::vector<std::vector<u8>> expected;

  explicit SmallStudy(int scans) {
    CpuExecutor one(1);
    for (int i = 0; i < scans; ++i) {
      phantom::ToothSpec spec;
      spec.seed = i;
      spec.voxel_mm = all_axes(0.36F - 0.03F * static_cast<float>(i % 3));
      const phantom::Phantom tooth = phantom::make_tooth(spec, one);
      auto reader = tooth.reader();
      expected.push_back(label_tooth(one, reader).labels);
      share.scans.push_back(write_volume(scratch / (std::to_string(i) + ".nii.gz"), tooth.geometry,
                                         VoxelType::kI16, tooth.scan));
    }
  }

  [[nodiscard]] Outcomes run(const std::vector<Device>& devices, const Job& job = ToothJob()) const {
    Outcomes outcomes;
    outcomes.all = run_batch(
        job, share, [&](const auto&...) { return devices; },
        {.gpu_failed = [&](const std::string& /*fault*/) { ++outcomes.stopped; }}, memory_bytes);
    for (const FolderListing::Scan& scan : FolderListing(share.folder).scans) {
      if (const auto sidecar = Sidecar::read(ScanFiles{share.folder, scan.name}.sidecar()))
        outcomes.devices.push_back(sidecar->record.device);
    }
    return outcomes;
  }

  void check(const Outcomes& outcomes) const {
    REQUIRE(outcomes.all.size() == share.scans.size());
    for (const Outcome& outcome : outcomes.all) {
      REQUIRE_MESSAGE(outcome.status == Outcome::Status::kLabelled, outcome.cause);
      const std::vector<u8>& labels = expected[std::stoi(outcome.name)];
      CHECK(count_differences(values_in(share.folder / (outcome.name + "_dseg.nii.gz")),
                              {labels.begin(), labels.end()}) == 0);
    }
  }
};

}  // namespace gpuseg::test
