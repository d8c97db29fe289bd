#include "host/study/scan_runner.h"

#include <future>

#include "host/device/cpu_executor.h"
#include "host/report/preview_text.h"
#include "host/study/corrections.h"
#include "host/study/result_files.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

Outcome outcome_of(const Entry& entry, Outcome::Status status, const Sidecar& sidecar) {
  return {.input = entry.scan,
          .name = entry.name.text,
          .status = status,
          .tissues = sidecar.record.measurements.tissues,
          .teeth = sidecar.record.measurements.teeth.size(),
          .warnings = sidecar.remarks(),
          .needs_check = sidecar.needs_check(),
          .corrected = !sidecar.labels.corrected.empty()};
}

}  // namespace

Outcome ScanRunner::run(Entry& entry) try {
  const std::string relative = entry.input.relative;
  const FoundScan found = find_scan(entry.scan);
  entry.input = FileStamp::of(entry.scan, found.files);
  entry.input.relative = relative;
  study_.placement.place(entry);
  if (entry.earlier && is_out_of_reach(found.files))
    return {entry.scan, entry.name.text, Outcome::Status::kFailed,
            "is missing or cannot be read; its results and its row are kept as they are"};
  return must_label(entry) ? label(entry, found) : resume(entry);
} catch (const std::bad_alloc&) {
  return fail(entry, kNotEnoughMemory);
} catch (const std::exception& error) {
  return fail(entry, error.what());
}

/// Returns whether the scan needs labelling. Throws OutputError if that needs `update` or `force` first.
bool ScanRunner::must_label(Entry& entry) const {
  const ScanFiles files = files_of(entry);
  if (study_.share.force) return true;
  if (!entry.earlier) {
    for (const fs::path& file : {files.path(kNiftiEnding), files.sidecar()}) refuse_to_replace(file, false);
    return true;
  }
  const std::string settings = study_.job.stored_settings(study_.share, files.name);
  const bool same_input = entry.earlier->input.matches(entry.input);
  if (!same_input || !same_settings(entry.earlier->settings, settings)) {
    if (study_.share.update) return true;
    throw OutputError(
        fmt::format("{} holds results named {} from {}; set `update` or `force` to replace them, or choose "
                    "another folder",
                    study_.share.folder.string(), files.name,
                    same_input ? "other settings" : "this scan as it was before it changed"));
  }
  return (study_.share.update && entry.earlier->method != method_name(settings)) ||
         (!files.has(kNiftiEnding) && entry.earlier->labels.edited_among(files.label_digests()).empty());
}

Outcome ScanRunner::resume(Entry& entry) {
  const ScanFiles files = files_of(entry);
  Sidecar sidecar = entry.earlier.value_or(Sidecar());
  const std::string settings = study_.job.stored_settings(study_.share, files.name);
  CpuExecutor threads(processor_.device().threads);
  const bool has_moved = !entry.is_copy && (!sidecar.input.is_untouched(entry.input) ||
                                            sidecar.input.relative != entry.input.relative);
  if (has_moved) {
    sidecar.input = entry.input.with_content();
    sidecar.settings = settings;
  }
  follow_corrections(files, sidecar, threads);
  if (has_moved) store(files, sidecar);
  for (const std::string& ending : format_endings(study_.share)) {
    if (files.has(ending)) continue;
    const std::unique_ptr<ScanReader> scan = open_scan(entry.scan, study_.share.raw);
    study_.job.apply_spacing(*scan);
    add_format(ending, files, sidecar, scan->header(), study_.job.tissues(), threads);
  }
  fs::remove(files.failure());
  Outcome outcome = outcome_of(entry, Outcome::Status::kDoneBefore, sidecar);
  if (sidecar.method != method_name(settings))
    outcome.warnings.push_back(
        fmt::format("its labels are from an earlier method, {}; `update` labels it again", sidecar.method));
  return outcome;
}

Outcome ScanRunner::label(Entry& entry, const FoundScan& found) {
  // Every scan needs this much for a U-Net's tensors, the files' buffers and a thread's stack.
  constexpr std::size_t kFixedBytes = 48 << 20;
  if (!study_.share.give_up.empty()) throw InputError(study_.share.give_up);
  std::shared_ptr<ScanReader> scan = std::move(entry.opened);
  if (!scan) scan = study_.share.raw ? open_scan(entry.scan, study_.share.raw) : found.open();
  const Geometry stated = study_.job.apply_spacing(*scan);
  const Admission admission = hooks_.admit(kFixedBytes + study_.job.memory_bytes(scan->header()));
  if (admission.threads != processor_.device().threads) processor_.reset(admission.threads);
  const std::shared_future<FileStamp> input = std::async(
      std::launch::async, [&found, stamp = entry.input] { return stamp.with_content(found.files); });
  const std::string settings = study_.job.stored_settings(study_.share, entry.name.text);
  Outcome outcome;
  processor_.run([&](Executor& executor, const Device& device) {
    ResultFiles files(study_.share, entry, scan->header(), study_.job.tissues(), executor);
    JobResult result =
        study_.job.run({executor, *scan, stated, files, hooks_.progress, entry.name.text}, device);
    const FileStamp now = FileStamp::of(entry.scan);
    if (input.get().bytes != now.bytes || input.get().modified_us != now.modified_us)
      throw input_error("changed while it was being read");
    const std::optional<report::Preview>& preview = result.drawing.preview;
    const Sidecar sidecar{input.get(), settings, method_name(settings), std::move(result.record),
                          preview ? report::to_text(*preview) : ""};
    result.texts.merge(result.drawing.files);
    const std::vector<fs::path> kept = files.commit(sidecar, std::move(result.texts), study_.placement);
    outcome = outcome_of(entry, Outcome::Status::kLabelled, sidecar);
    for (const fs::path& file : kept)
      outcome.warnings.push_back("its earlier labels may hold edits, and are kept as " + file.string());
  });
  if (!admission.may_keep_memory) processor_.reset(admission.threads);
  return outcome;
}

/// Returns a failed outcome, and records the failure unless the scan's earlier results are still valid.
Outcome ScanRunner::fail(Entry& entry, const std::string& cause) {
  try {
    const auto has_results = [&] { return entry.earlier && entry.earlier->input.matches(entry.input); };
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
