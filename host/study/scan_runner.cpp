#include "host/study/scan_runner.h"

#include "host/device/loaded_scan.h"
#include "host/report/preview_text.h"
#include "host/study/corrections.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

Outcome outcome_of(const Entry& entry, Outcome::Status status, const Sidecar& sidecar) {
  std::vector<std::string> warnings = sidecar.remarks();
  for (const fs::path& copy : sidecar.kept_aside)
    warnings.push_back("a file that was replaced may hold edits, and is kept as " + copy.string());
  return {.input = entry.scan,
          .name = entry.name.text,
          .status = status,
          .tissues = sidecar.record.measurements.tissues,
          .teeth = sidecar.record.measurements.teeth.size(),
          .warnings = warnings,
          .needs_check = sidecar.needs_check(),
          .corrected = !sidecar.labels.corrected.empty()};
}

/// Returns the endings of the label maps that the study asks for.
std::set<std::string> wanted_label_maps(const Share& share) {
  std::set<std::string> endings{kNiftiEnding};
  for (const std::string& format : share.formats) {
    if (format != "fmriprep") endings.insert(format == "nrrd" ? kSlicerEnding : kFijiEnding);
  }
  return endings;
}

/// Returns the scan's earlier results, unless it has none or has changed since.
const Sidecar* results_of(Entry& entry) {
  return entry.earlier && entry.earlier->input.matches(entry.input) ? &*entry.earlier : nullptr;
}

/// Throws InputError if the labels' size is not the scan's.
void require_fit(const LabelFile& labels, const ScanReader& scan) {
  if (labels.geometry.size != scan.header().geometry.size)
    throw input_error("its labels do not lie on its grid, so no other file is made from them");
}

/// Returns the result file that holds the mask with which a scan was labelled, or an empty path.
fs::path kept_mask(const ScanFiles& files, const Sidecar& sidecar) {
  for (const std::string& ending : {std::string(kRepairSuffix) + ".nii.gz", std::string(kNiftiEnding)}) {
    if (sidecar.ledger.state_of(files, ending) == Ledger::State::kAsWritten) return files.path(ending);
  }
  return {};
}

}  // namespace

Outcome ScanRunner::run(Entry& entry) try {
  const std::string relative = entry.input.relative;
  const FoundScan found = entry.found ? *std::exchange(entry.found, {}) : find_scan(entry.scan);
  entry.input = FileStamp::of(entry.scan, found.files);
  entry.input.relative = relative;
  study_.placement.place(entry);
  if (entry.earlier) entry.earlier->refuse_if_later();
  if (entry.earlier && is_out_of_reach(found.files))
    return {entry.scan, entry.name.text, Outcome::Status::kFailed,
            "is missing or cannot be read; its results and its row are kept as they are"};
  std::string settings = study_.job.stored_settings(study_.share, entry.name.text);
  // A repair with a mask belongs to its scan, until `force` drops it.
  if (const Sidecar* earlier = study_.share.force ? nullptr : results_of(entry))
    settings = with_mask_of(settings, earlier->settings);
  return must_label(entry, settings) ? label(entry, found, settings) : resume(entry, found, settings);
} catch (const std::bad_alloc&) {
  return fail(entry, kNotEnoughMemory);
} catch (const std::exception& error) {
  return fail(entry, error.what());
}

/// Returns whether the scan needs labelling. Throws OutputError if that needs `update` or `force` first.
bool ScanRunner::must_label(Entry& entry, const std::string& settings) const {
  const ScanFiles files = files_of(entry);
  if (study_.share.force) return true;
  if (!entry.earlier) {
    if (fs::exists(files.sidecar()))
      throw OutputError(
          fmt::format("{} is damaged or another program's; restore it, or give `force` to replace it",
                      files.sidecar().string()));
    refuse_to_replace(files.path(kNiftiEnding), false);
    return true;
  }
  const bool same_input = results_of(entry) != nullptr;
  const SettingsChange change =
      same_input ? compare_settings(entry.earlier->settings, settings) : SettingsChange::kLabels;
  const bool may_change = study_.share.update || (study_.adds_maps && change == SettingsChange::kMaps);
  if (change != SettingsChange::kNone && !may_change) {
    throw OutputError(
        fmt::format("{} holds results named {} from {}; set `update` or `force` to replace them, or choose "
                    "another folder",
                    study_.share.folder.string(), files.name,
                    same_input ? "other settings" : "this scan as it was before it changed"));
  }
  if (change == SettingsChange::kLabels) return true;
  if (study_.share.update && entry.earlier->is_of_earlier_method()) return true;
  CpuExecutor one(1);
  return !files.has(kNiftiEnding) && edited_label_maps(files, *entry.earlier, one).empty();
}

Outcome ScanRunner::label(Entry& entry, const FoundScan& found, const std::string& settings) {
  Outcome outcome;
  const auto finish = [&](Sidecar& made, FileChanges changes) {
    replace_results(study_.share, entry, study_.placement, made, std::move(changes));
    outcome = outcome_of(entry, Outcome::Status::kLabelled, made);
  };
  run_job(entry, found, settings, wanted_label_maps(study_.share), nullptr, finish);
  return outcome;
}

/// Keeps the scan's labels, corrected or not, and makes from them whatever is missing or stale.
Outcome ScanRunner::resume(Entry& entry, const FoundScan& found, const std::string& settings) {
  const ScanFiles files = files_of(entry);
  Sidecar sidecar = entry.earlier.value_or(Sidecar());
  CpuExecutor threads(cpu_.threads);
  const bool has_moved = !entry.is_copy && (!sidecar.input.is_untouched(entry.input) ||
                                            sidecar.input.relative != entry.input.relative);
  const bool wants_other_maps = compare_settings(sidecar.settings, settings) == SettingsChange::kMaps;
  if (has_moved) sidecar.input = entry.input.with_content();
  if (has_moved && !wants_other_maps) sidecar.settings = settings;
  follow_corrections(files, sidecar, threads);
  if (has_moved) store(files, sidecar);
  fs::remove(files.failure());

  std::set<std::string> label_maps = wanted_label_maps(study_.share);
  std::erase_if(label_maps, [&](const std::string& ending) { return files.has(ending); });
  const bool lacks_fmriprep =
      asks_for_fmriprep(study_.share) && !sidecar.ledger.written.contains(kFmriprepLabels);
  const bool lacks_a_file =
      lacks_fmriprep || std::ranges::any_of(sidecar.ledger.written, [&](const auto& file) {
        return !is_label_map(file.first) && !files.has(file.first);
      });
  if (wants_other_maps || lacks_a_file || sidecar.labels.awaits_scan) {
    const LabelFile labels = read_current_labels(files, sidecar, threads);
    const auto finish = std::bind_front(complete_results, files, std::ref(sidecar));
    with_error_context("with its labels as they are",
                       [&] { run_job(entry, found, settings, label_maps, &labels, finish); });
  } else if (!label_maps.empty()) {
    const std::unique_ptr<ScanReader> scan = open_scan(entry.scan, study_.share.raw);
    study_.job.apply_spacing(*scan);
    ResultFiles maps(files, label_maps, scan->header(), study_.job.tissues(), threads);
    const LabelFile labels = read_current_labels(files, sidecar, threads);
    require_fit(labels, *scan);
    maps.write(labels.runs, threads);
    sidecar.labels.grid.tiff_is_reversed = scan->header().viewer.slices_reversed;
    store(files, sidecar, maps.finish());
  }
  return outcome_of(
      entry, wants_other_maps || lacks_fmriprep ? Outcome::Status::kLabelled : Outcome::Status::kDoneBefore,
      sidecar);
}

/// Runs the job, which writes the maps with the endings in `label_maps`, and takes `labels` if there are any.
void ScanRunner::run_job(Entry& entry, const FoundScan& found, const std::string& settings,
                         const std::set<std::string>& label_maps, const LabelFile* labels,
                         const Finisher& finish) {
  if (!study_.share.give_up.empty()) throw InputError(study_.share.give_up);
  std::shared_ptr<ScanReader> scan = std::move(entry.opened);
  const std::shared_ptr<ReadDigest> digest = scan ? std::move(entry.digest) : ReadDigest::watch(found.files);
  if (!scan) scan = study_.share.raw ? open_scan(entry.scan, study_.share.raw) : found.open();
  const Geometry stated = study_.job.apply_spacing(*scan);
  if (labels != nullptr) require_fit(*labels, *scan);
  Inheritance inherited{labels};
  // fMRIPrep's files follow the labels once they exist, since it would not notice stale ones.
  const bool for_fmriprep = asks_for_fmriprep(study_.share) ||
                            (entry.earlier && entry.earlier->ledger.written.contains(kFmriprepLabels));
  if (const Sidecar* earlier = results_of(entry)) {
    inherited.whole_head = earlier->shows_whole_head();
    if (settings != study_.job.stored_settings(study_.share, entry.name.text)) {
      inherited.mask = kept_mask(files_of(entry), *earlier);
      if (inherited.mask.empty() && labels == nullptr)
        throw input_error("the mask that repaired it is gone; give `mask` again, or `force` to do without");
    }
  }
  const std::size_t bytes = study_.job.memory_bytes(scan->header());
  const Admission admission = admit(bytes);
  Executor& threads = threads_.value();

  std::optional<ResultFiles> files;
  HostStage rest;
  const auto label = [&](ScanReader& voxels, Executor& executor, const Device& device) {
    files.emplace(files_of(entry), label_maps, scan->header(), study_.job.tissues(), threads);
    const Compute on_cpu = [&threads](std::size_t /*bytes*/, const Processor::Work& work) {
      work(threads, {});
    };
    rest = study_.job.run({executor, voxels, stated, *files, hooks_.progress, entry.name.text, inherited,
                           for_fmriprep, device.gpu ? std::bind_front(&ScanRunner::compute, this) : on_cpu},
                          device);
  };
  compute(bytes, [&](Executor& own, const Device& device) {
    if (!device.gpu || admission.is_alone) return label(*scan, own, device);
    const std::unique_ptr<ScanReader> loaded = load_onto_gpu(*scan, own);
    gpus_->label_on(device, std::bind_front(label, std::ref(loaded ? *loaded : *scan)));
  });

  JobResult result;
  FileStamp input = entry.input;
  parallel_invoke(
      threads, [&] { result = std::exchange(rest, nullptr)(threads); },
      [&] {
        if (input.content.empty()) input.content = digest->finish();
      });
  // A scan of several files is sought again, since one may have been added.
  const FileStamp now = found.files == std::vector{entry.scan} ? FileStamp::of(entry.scan, found.files)
                                                               : FileStamp::of(entry.scan);
  if (input.bytes != now.bytes || input.modified_us != now.modified_us)
    throw input_error("changed while it was being read");
  const std::optional<report::Preview>& preview = result.drawing.preview;
  result.texts.merge(result.drawing.files);
  result.texts["dseg.tsv"] = label_table(study_.job.tissues());
  Sidecar made{input, settings, method_name(settings), std::move(result.record),
               preview ? report::to_text(*preview) : ""};
  made.labels.grid = {scan->header().geometry, scan->header().viewer.slices_reversed, result.sample};
  made.set_doubts(result.doubts);
  made.set_map_doubts(result.map_doubts);
  const ProfileRange range("store");
  finish(made, files.value().finish(result.texts));
}

Admission ScanRunner::admit(std::size_t bytes) {
  // Every scan needs this much for a U-Net's tensors, the files' buffers and a thread's stack.
  constexpr std::size_t kFixedBytes = 48 << 20;
  Admission admission = hooks_.admit(kFixedBytes + bytes);
  if (!threads_ || admission.threads != cpu_.threads) threads_.emplace(cpu_.threads = admission.threads);
  // The worker's buffers must be gone before another scan gets their memory.
  if (!admission.may_keep_memory)
    admission.reservation = {nullptr,
                             [this, held = admission.reservation](void* /*nothing*/) { threads_.reset(); }};
  return admission;
}

void ScanRunner::compute(std::size_t bytes, const Processor::Work& work) {
  Device cpu = cpu_;
  if (gpus_ != nullptr) {
    const std::optional<std::string> failure = gpus_->attempt(bytes, cpu.threads, work);
    if (!failure) return;
    cpu.fallback_reason = *failure;
  }
  work(threads_.value(), cpu);
}

void ScanRunner::with_memory(std::size_t bytes, const Processor::Work& work) {
  const Admission admission = admit(bytes);
  compute(bytes, work);
}

/// Returns a failed outcome, and records the failure unless the scan's earlier results are still valid.
Outcome ScanRunner::fail(Entry& entry, const std::string& cause) {
  try {
    const auto has_results = [&] {
      return results_of(entry) != nullptr || (entry.earlier && entry.earlier->is_of_later_format());
    };
    if (study_.records_failures && !has_results()) {
      const Failure failure{cause, entry.input.with_content()};
      fs::create_directories(study_.share.folder);
      const FileLock lock = lock_records(study_.share.folder);
      study_.placement.confirm(entry);
      if (!has_results()) write_text_file(files_of(entry).failure(), failure.to_text());
    }
    // NOLINTNEXTLINE(bugprone-empty-catch): The scan's own error matters more than this one.
  } catch (const std::exception&) {
  }
  return {entry.scan, entry.name.text, Outcome::Status::kFailed, cause};
}

}  // namespace gpuseg
