#include "host/study/batch.h"

#include <deque>
#include <future>
#include <numeric>

#include "host/core/memory.h"
#include "host/device/read_ahead.h"
#include "host/study/bids.h"
#include "host/study/memory_gate.h"
#include "host/study/pair_runner.h"
#include "host/study/result_folder.h"
#include "host/study/summary.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Returns how many scans run side by side. Every thread has one, and so has every stream of a GPU, since a
/// worker sleeps while it waits for that. Workers are plain threads: a task of oneTBB that slept would idle
/// its core.
int workers_for(const std::vector<Device>& devices) {
  return devices[0].threads +
         (devices[0].gpu ? GpuPool::kStreamsPerGpu * static_cast<int>(devices.size()) : 0);
}

class Batch {
 public:
  Batch(const StudyRun& study, std::deque<Entry*> entries, const Session& session, std::size_t memory_bytes,
        Pairs* pairs)
      : study_(study),
        pairs_(pairs),
        session_(session),
        memory_(memory_bytes),
        total_(entries.size()),
        queue_(std::move(entries)) {}

  /// Works on the scans that are left, until there are none or `should_pause` says so.
  void run(const std::vector<Device>& devices, std::function<bool()> should_pause = nullptr) {
    cpu_ = {std::nullopt, devices[0].threads, devices[0].fallback_reason};
    should_pause_ = std::move(should_pause);
    under_way_.assign(clamp<std::size_t>(queue_.size(), 1, workers_for(devices)), 0);
    working_ = under_way_.size();
    if (devices[0].gpu) {
      std::vector<Device> gpus = devices;
      for (Device& gpu : gpus) gpu.threads = ceil_div(gpu.threads, static_cast<int>(under_way_.size()));
      gpus_.emplace(gpus, std::bind_front(&Batch::note_fault, this));
    }
    report(0, 0);
    std::vector<std::future<void>> workers;
    for (std::size_t i = 1; i < under_way_.size(); ++i)
      workers.push_back(std::async(std::launch::async, &Batch::work, this, i));
    work(0);
    for (std::future<void>& worker : workers) worker.get();
  }

  std::vector<Outcome> take_outcomes() { return std::move(outcomes_); }

 private:
  void work(std::size_t worker) {
    const auto admit = [&](std::size_t bytes) {
      // If memory allows fewer scans than there are workers, or some have no more work, each gets more
      // threads.
      const auto side_by_side = static_cast<int>(
          clamp<std::size_t>(memory_.total() / max<std::size_t>(bytes, 1), 1, working_.load()));
      return Admission{memory_.take(bytes), ceil_div(cpu_.threads, side_by_side),
                       2 * bytes * under_way_.size() <= memory_.total(), side_by_side == 1};
    };
    ScanRunner runner(study_, cpu_, gpus_ ? &*gpus_ : nullptr,
                      {admit, [&](double done) { report(worker, done); }});
    while (Entry* entry = next()) {
      const std::vector<const Pair*> ready = finish(worker, *entry, runner.run(*entry));
      entry->earlier.reset();
      entry->opened.reset();
      for (const Pair* pair : ready) {
        Change change = run_pair(*pair, pairs_->settings().tolerance_mm, study_.share, runner);
        const std::lock_guard lock(mutex_);
        pairs_->finish(*pair, std::move(change));
      }
      report(worker, 0);
    }
    --working_;
  }

  Entry* next() {
    const std::lock_guard lock(mutex_);
    if (session_.stop.stop_requested()) queue_.clear();
    if (queue_.empty() || (should_pause_ && should_pause_())) return nullptr;
    Entry* entry = queue_.front();
    queue_.pop_front();
    return entry;
  }

  void note_fault(const Device& gpu, const std::string& cause) {
    const std::lock_guard lock(mutex_);
    if (session_.gpu_failed)
      session_.gpu_failed(fmt::format("{} takes no more scans, and the CPU finishes those that it had: {}",
                                      gpu.describe(), cause));
  }

  void report(std::size_t worker, double done) {
    const std::lock_guard lock(mutex_);
    under_way_[worker] = done;
    const double scans =
        std::accumulate(under_way_.begin(), under_way_.end(), static_cast<double>(outcomes_.size()));
    if (session_.progress) session_.progress({"labelling", scans, static_cast<double>(total_)});
  }

  /// Returns the pairs that can be compared now.
  std::vector<const Pair*> finish(std::size_t worker, const Entry& entry, Outcome outcome) {
    const std::lock_guard lock(mutex_);
    under_way_[worker] = 0;
    outcomes_.push_back(std::move(outcome));
    if (study_.share.finished) study_.share.finished(outcomes_.back());
    return pairs_ != nullptr ? pairs_->finish(entry, outcomes_.back()) : std::vector<const Pair*>();
  }

  const StudyRun& study_;
  Pairs* pairs_;
  const Session& session_;
  MemoryGate memory_;
  std::optional<GpuPool> gpus_;
  Device cpu_;
  std::size_t total_;
  std::atomic<std::size_t> working_ = 0;

  std::mutex mutex_;  // The mutex guards the callbacks and the members below.
  std::function<bool()> should_pause_;
  std::deque<Entry*> queue_;
  std::vector<double> under_way_;  // This holds the finished fraction of each worker's scan.
  std::vector<Outcome> outcomes_;
};

/// Returns the scans that have no results yet, or are to get new ones.
std::vector<Entry*> fresh_among(const std::deque<Entry*>& entries, const Share& share,
                                const Placement& placement) {
  std::vector<Entry*> fresh;
  std::ranges::copy_if(entries, std::back_inserter(fresh), [&](const Entry* entry) {
    return share.force || share.update || !placement.knows(*entry);
  });
  return fresh;
}

Workload workload_of(const std::vector<Entry*>& scans) {
  constexpr std::size_t kEnoughToJudge = 64;
  u64 bytes = 0;
  for (std::size_t i = 0; i < min(scans.size(), kEnoughToJudge); ++i)
    bytes += FileStamp::of(scans[i]->scan, scans[i]->found.emplace(find_scan(scans[i]->scan)).files).bytes;
  return Workload::of_scans(static_cast<int>(scans.size()), bytes);
}

void read_ahead(Entry& entry, const Share& share, int threads, const std::function<bool()>& is_ready) {
  entry.digest = ReadDigest::watch(entry.found.value().files);
  entry.opened = open_ahead(
      [&] { return share.raw ? open_scan(entry.scan, share.raw) : entry.found->open(); }, threads, is_ready);
}

}  // namespace

void check_share(const Share& share) {
  require_name("output", share.folder);
  if (share.shard < 1 || share.shard > share.shards)
    throw SettingError(
        "shard", fmt::format("there is no shard {} of {}: they count from 1", share.shard, share.shards));
  for (const std::string& format : share.formats)
    require_one_of("format", format, {"nrrd", "tiff", "fmriprep"});
  if (share.raw) checked_sample_type(*share.raw);
}

std::vector<Outcome> run_batch(const Job& job, const Share& share, const DeviceChooser& choose,
                               const Session& session, std::optional<std::size_t> memory_bytes,
                               Pairs* pairs) {
  auto [entries, is_bids, own_files] = list_entries(share, job.reads_bids());
  if (asks_for_fmriprep(share) && !std::ranges::all_of(entries, &Entry::is_named_by_bids))
    throw SettingError("format",
                       "fmriprep needs the brains of a BIDS dataset, with its dataset_description.json");
  if (own_files > 0 && session.notice)
    session.notice(fmt::format("{} of the paths are results in {}, and are not taken for scans", own_files,
                               share.folder.string()));
  std::deque<Entry*> own;
  const std::vector<int> teeth = pairs != nullptr ? pairs->link(entries) : std::vector<int>();
  for (int i = 0; i < std::ssize(entries); ++i) {
    if ((teeth.empty() ? i : teeth[i]) % share.shards == share.shard - 1) own.push_back(&entries[i]);
  }
  const FolderListing listing(share.folder);
  FolderIndex index;
  index.load(share.folder);
  Placement placement(share.folder, listing, index, entries);
  const std::vector<Entry*> fresh = fresh_among(own, share, placement);
  const Workload workload = workload_of(fresh);
  // A lone scan that fails must not leave a new folder behind.
  const StudyRun study{job, share, placement, entries.size() > 1 || fs::is_directory(share.folder),
                       pairs != nullptr};
  std::optional<Batch> batch;
  const auto start = [&, in_bids = is_bids]() -> Batch& {
    if (batch) return *batch;
    if (in_bids) start_bids_derivative(share.folder);
    if (asks_for_fmriprep(share)) start_bids_derivative(share.folder / kFmriprepFolder);
    clear_abandoned(share.folder, listing);
    return batch.emplace(study, own, session, memory_bytes.value_or(memory_budget()), pairs);
  };
  const std::vector<Device> devices = choose(workload, [&](const std::function<bool()>& is_ready) {
    const int threads = threads_of(session);
    if (session.device == "auto" && are_quicker_than_a_start(workload)) {
      start().run({{std::nullopt, threads, "CUDA was still starting"}}, is_ready);
    } else if (!fresh.empty()) {
      read_ahead(*fresh[0], share, threads, is_ready);
    }
  });
  start().run(devices);
  std::vector<Outcome> outcomes = batch.value().take_outcomes();
  if (std::error_code error; fs::is_directory(share.folder, error) && !fs::is_empty(share.folder, error))
    write_summary(share.folder, index, share.force, devices[0].threads, session);
  return outcomes;
}

}  // namespace gpuseg
