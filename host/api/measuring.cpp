// Implements the calls that measure labels, their agreement with a truth, and a scan's values.
#include "host/api/label_source.h"
#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/device/cpu_executor.h"
#include "host/io/csv.h"
#include "host/io/output_file.h"
#include "host/measure/brain_measures.h"
#include "host/measure/canal_tables.h"
#include "host/measure/comparison.h"
#include "host/measure/scan_info.h"
#include "host/measure/tooth_measures.h"

namespace gpuseg {

Comparison compare(const Scan& labels, const Scan& truth, const Session& session) {
  return compare(labels, truth, std::nullopt, session);
}

Comparison compare(const Scan& labels, const Scan& truth, const std::optional<Spacing>& spacing_mm,
                   const Session& session) try {
  checked_spacing(spacing_mm);
  const auto sources = [&](api::Corrections corrections) {
    return std::pair(api::labels_source(labels, "the labels", session, corrections),
                     api::labels_source(truth, "the truth", session, corrections));
  };
  auto maps = sources(api::Corrections::kFollowed);
  // Whoever names two maps of one scan wants to see what a correction changed.
  if (std::error_code no_file; std::filesystem::equivalent(maps.first.name, maps.second.name, no_file))
    maps = sources(api::Corrections::kIgnored);
  for (const auto& note :
       {api::note_on_correction(labels, maps.first), api::note_on_correction(truth, maps.second)}) {
    if (note && session.notice) session.notice(*note);
  }
  Comparison comparison;
  api::run_in(session, {}, [&](Executor& executor, const Device& /*device*/) {
    comparison = compare_labels(maps.first, maps.second, spacing_mm, executor);
  });
  if (const auto doubt = doubt_about_places(comparison); doubt && session.warning) session.warning(*doubt);
  return comparison;
} catch (...) {
  api::rethrow_typed();
}

Measurements measure_labels(const Scan& labels, const std::string& kind,
                            const std::optional<Spacing>& spacing_mm, const std::optional<Scan>& scan,
                            const Session& session) try {
  const api::OpenedLabels opened = api::open_labels(labels, kind, spacing_mm, session);
  const LabelFile& file = opened.file;
  if (file.anatomy == Anatomy::kTooth && scan) {
    throw input_error(
        "{}: is taken for a tooth, which is measured without its scan; for a brain, give `kind` brain",
        opened.name);
  }
  Measurements measured;
  api::run_in(session, scan ? Workload::of_scans(1, api::rough_bytes(*scan)) : Workload(),
              [&](Executor& executor, const Device& /*device*/) {
                if (file.anatomy == Anatomy::kTooth) {
                  measured = with_error_context(opened.name, [&] {
                    return measure_teeth(LabelRuns(file.runs), file.geometry, executor).measurements;
                  });
                } else if (scan) {
                  measured = api::source_of(*scan, "the scan", session).with_reader([&](ScanReader& reader) {
                    if (spacing_mm) reader.set_spacing(*spacing_mm);
                    return measure_brain(file, reader, executor);
                  });
                } else {
                  measured = measure_brain(file.geometry, file.tissues, file.runs.counts());
                  if (session.notice)
                    session.notice(
                        "Partial volumes, noise and non-uniformity need the scan too: give it with `scan`");
                }
              });
  measured.warnings.insert(measured.warnings.begin(), opened.warnings.begin(), opened.warnings.end());
  if (!measured.spacing_mm) measured.warnings.push_back(fmt::format("{}: {}", opened.name, kNoVoxelSize));
  return measured;
} catch (...) {
  api::rethrow_typed();
}

namespace {

void write_about_canals(const char* setting, const std::string& text, Anatomy anatomy,
                        const std::filesystem::path& file, bool force) try {
  require_name(setting, file);
  if (anatomy != Anatomy::kTooth)
    throw input_error("{}: is not written, as a brain has no canals", file.string());
  refuse_to_replace(file, force);
  write_text_file(file, text);
} catch (...) {
  api::rethrow_typed();
}

}  // namespace

void write_canal_table(const Measurements& teeth, const std::filesystem::path& file, bool force) {
  write_about_canals("canals", csv_text(canal_table(teeth.teeth)), teeth.anatomy, file, force);
}

void write_canal_profiles(const Measurements& teeth, const std::filesystem::path& file, bool force) {
  write_about_canals("profiles", csv_text(profile_table(teeth.teeth)), teeth.anatomy, file, force);
}

void write_centre_lines(const Measurements& teeth, const std::filesystem::path& file, bool force) {
  write_about_canals("centre_lines", slicer_curves(teeth.teeth), teeth.anatomy, file, force);
}

ScanInfo describe_scan(const Scan& scan, const Session& session) try {
  CpuExecutor threads(threads_of(session));
  return api::source_of(scan, "the scan", session).with_reader([&](ScanReader& reader) {
    return scan_info(reader, threads);
  });
} catch (...) {
  api::rethrow_typed();
}

}  // namespace gpuseg
