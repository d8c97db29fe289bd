// A ScanRunner is one worker of a batch. It takes one scan at a time through the stages of reading, labelling
// and finishing, and borrows a GPU for the labelling alone.
#pragma once

#include "host/device/cpu_executor.h"
#include "host/device/gpu_pool.h"
#include "host/study/result_files.h"

namespace gpuseg {

inline bool asks_for_fmriprep(const Share& share) {
  return std::ranges::count(share.formats, "fmriprep") > 0;
}

/// Holds what all the workers of a batch share.
struct StudyRun {
  const Job& job;
  const Share& share;
  Placement& placement;
  bool records_failures;   // If this is false, a scan that fails leaves nothing in the folder.
  bool adds_maps = false;  // If this is true, results that only lack a map get it without `update`.
};

/// An admission holds the memory that is reserved for a scan, and the number of threads that it may use.
struct Admission {
  std::shared_ptr<void> reservation;
  int threads;
  bool may_keep_memory;  // The worker may keep its buffers for its next scan.
  bool is_alone;         // No other scan wants a GPU, so this one may be uploaded while it is read.
};

class ScanRunner {
 public:
  struct Hooks {
    std::function<Admission(std::size_t bytes)> admit;  // This waits until that much memory is free.
    std::function<void(double)> progress;               // This receives the scan's finished fraction.
  };

  /// `gpus` is null if the CPU does the labelling too.
  ScanRunner(const StudyRun& study, Device cpu, GpuPool* gpus, Hooks hooks)
      : study_(study), cpu_(std::move(cpu)), gpus_(gpus), hooks_(std::move(hooks)) {}

  /// Labels a scan or brings its results up to date. An error is not thrown, but returned in the outcome.
  Outcome run(Entry& entry);

  /// Waits until `bytes` of memory are free, and then runs work on a GPU or the CPU.
  void with_memory(std::size_t bytes, const Processor::Work& work);

 private:
  /// A finisher stores the sidecar and the files that a job has made.
  using Finisher = std::function<void(Sidecar&, FileChanges)>;

  [[nodiscard]] bool must_label(Entry& entry, const std::string& settings) const;
  Outcome label(Entry& entry, const FoundScan& found, const std::string& settings);
  Outcome resume(Entry& entry, const FoundScan& found, const std::string& settings);
  void run_job(Entry& entry, const FoundScan& found, const std::string& settings,
               const std::set<std::string>& label_maps, const LabelFile* labels, const Finisher& finish);
  /// Waits until `bytes` of memory are free, and sets up the worker's threads.
  Admission admit(std::size_t bytes);
  /// Runs work on a GPU if one can do it, and otherwise on the worker's threads.
  void compute(std::size_t bytes, const Processor::Work& work);
  Outcome fail(Entry& entry, const std::string& cause);
  [[nodiscard]] ScanFiles files_of(const Entry& entry) const {
    return {study_.share.folder, entry.name.text};
  }

  const StudyRun& study_;
  Device cpu_;
  std::optional<CpuExecutor> threads_;
  GpuPool* gpus_;
  Hooks hooks_;
};

}  // namespace gpuseg
