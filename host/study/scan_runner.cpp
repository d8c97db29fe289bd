#include "host/study/scan_runner.h"

#include "host/core/error.h"
#include "host/measure/records.h"

namespace gpuseg {

namespace fs = std::filesystem;

ScanRunner::ScanRunner(const Job& job, const BatchOptions& options, Device device)
    : job_(job), options_(options), processor_(std::move(device)), settings_(job.settings()) {
  settings_["spacing_mm"] = or_null(options.spacing_mm);
  if (options.formats.nrrd) settings_["formats"].push_back("nrrd");
  if (options.formats.tiff) settings_["formats"].push_back("tiff");
  if (const auto& raw = options.raw) {
    settings_["raw"] = {{"size", to_json(raw->size)},
                        {"type", raw->type.name()},
                        {"big_endian", raw->type.swapped},
                        {"offset", raw->offset}};
  }
  settings_ = as_stored(settings_);
}

Outcome ScanRunner::run(const Entry& entry, const Admission& admit,
                        const std::function<void(double)>& progress) {
  Outcome outcome{Outcome::Status::kFailed, entry.scan, entry.name, {}, {}};
  try {
    if (!options_.force && is_done(entry))
      return {Outcome::Status::kDoneBefore, entry.scan, entry.name, entry.earlier, {}};
    outcome.sidecar = label(entry, admit, progress);
    outcome.status = Outcome::Status::kLabelled;
  } catch (const std::bad_alloc&) {
    outcome.cause = "there is not enough memory for it";
  } catch (const std::exception& error) {
    outcome.cause = error.what();
  }
  return outcome;
}

/// Throws if other results have this scan's name.
bool ScanRunner::is_done(const Entry& entry) const {
  if (!has_results(options_.folder, entry.name)) return false;
  const auto holds = [&](const char* key, const Json& value) {
    return entry.earlier.contains(key) && entry.earlier[key] == value;
  };
  if (holds("input", entry.input) && holds("settings", settings_))
    return fs::exists(options_.folder / (entry.name + "_dseg.nii.gz"));
  throw input_error(
      "{} already holds results named {} from {}; give --force to replace them, or choose another folder",
      options_.folder.string(), entry.name, holds("input", entry.input) ? "other settings" : "another input");
}

Json ScanRunner::label(const Entry& entry, const Admission& admit,
                       const std::function<void(double)>& progress) {
  const std::unique_ptr<ScanReader> scan = open_scan(entry.scan, options_.raw);
  const Geometry stated = scan->header().geometry;
  if (options_.spacing_mm) scan->set_spacing(*options_.spacing_mm);
  const std::size_t bytes = job_.memory_bytes(scan->header());
  const auto [token, threads] = admit(bytes);
  // An executor keeps its memory for the next scan, which a large scan's must not do beyond its admission.
  constexpr std::size_t kMaxKept = 512 << 20;
  if (threads != processor_.device().threads) processor_.reset(threads);
  Json sidecar;
  processor_.run([&](Executor& executor, const Device& device) {
    sidecar = label_on(executor, device.describe(), entry, *scan, stated, progress);
  });
  if (bytes > kMaxKept) processor_.reset(processor_.device().threads);
  return sidecar;
}

Json ScanRunner::label_on(Executor& executor, const std::string& device, const Entry& entry, ScanReader& scan,
                          const Geometry& stated, const std::function<void(double)>& progress) {
  StageTimes times;
  ResultFiles files(options_.folder, entry.name, scan.header(), job_.tissues(), options_.formats);
  Findings findings = perform(job_,
                              {executor, scan, stated, std::bind_front(&ResultFiles::write_labels, &files),
                               std::bind_front(&ResultFiles::create, &files), progress, true, times},
                              device);
  Json sidecar{{"format", kResultFormat}, {"input", entry.input}, {"settings", settings_}};
  sidecar.update(findings.record);
  std::map<std::string, std::string> others = std::move(findings.pictures);
  if (sidecar.erase("canals") > 0) others["canals.csv"] = canal_table(findings.record["canals"]);
  files.commit(sidecar, std::move(others), entry.earlier, options_.force);
  return sidecar;
}

}  // namespace gpuseg
