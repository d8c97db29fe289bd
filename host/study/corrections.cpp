#include "host/study/corrections.h"

#include "host/io/digest.h"
#include "host/labels/segment_names.h"
#include "host/measure/brain_measures.h"
#include "host/measure/canal_tables.h"
#include "host/measure/enamel_film.h"
#include "host/measure/plausibility.h"
#include "host/report/preview_text.h"
#include "host/study/result_files.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<ScanReader> open_as_saved(const ScanFiles& files, const Sidecar& sidecar,
                                          const std::string& ending) {
  return by_segment_names(open_scan(files.path(ending)), sidecar.record.measurements.tissues);
}

/// Works out the scan's grid for a sidecar that does not record it: from the unedited NIfTI map, or the scan,
/// or else the map with this ending.
void recall_grid(const ScanFiles& files, Sidecar& sidecar, const std::string& ending, Executor& threads) {
  Geometry& geometry = sidecar.labels.grid.geometry;
  if (sidecar.ledger.state_of(files, kNiftiEnding) == Ledger::State::kAsWritten) {
    const std::unique_ptr<ScanReader> map = open_scan(files.path(kNiftiEnding));
    geometry = map->header().geometry;
    sidecar.labels.grid.sample = LabelSample::of(LabelRuns::read(*map, threads));
  } else if (const std::optional<Geometry> of_scan = sidecar.geometry_of_scan()) {
    geometry = *of_scan;
    return;
  } else {
    geometry = open_scan(files.path(ending))->header().geometry;
    if (const auto preview = report::preview_from(sidecar.preview)) geometry.size = preview->layout.scan_size;
  }
  const std::optional<Spacing>& spacing_mm = sidecar.record.measurements.spacing_mm;
  if (!spacing_mm) geometry = {geometry.size};
  if (spacing_mm && spacing_mm != geometry.spacing_mm()) geometry.set_spacing(*spacing_mm);
}

/// Reads a label map on the scan's grid. Any warnings about its place there are put into `warnings`.
LabelFile read_map(const ScanFiles& files, Sidecar& sidecar, const std::string& ending, Executor& threads,
                   std::vector<std::string>* warnings = nullptr) {
  const Measurements& measured = sidecar.record.measurements;
  return with_error_context(files.path(ending).filename(), [&] {
    const std::unique_ptr<ScanReader> map = open_label_map(files, sidecar, ending, threads);
    if (warnings != nullptr) *warnings = map->header().warnings();
    // Only a user's model has tissues of its own. A label that an earlier correction added may be gone again.
    std::vector<TissueVolume> names = measured.tissues;
    if (!file_in(sidecar.settings, "model")) names.resize(min(names.size(), brain_tissues().size()));
    return LabelFile(*map, measured.anatomy, names, threads);
  });
}

/// Format 1 recorded no digests. A label map counts as unedited there if it is about as old as its sidecar
/// and has the sidecar's voxel counts.
bool is_unedited_in_format_1(const ScanFiles& files, const Sidecar& sidecar, const std::string& ending,
                             Executor& threads) {
  constexpr std::chrono::seconds kCopyingTime(60);
  if (!sidecar.ledger.written.contains(ending) || !files.has(ending) ||
      fs::last_write_time(files.path(ending)) > fs::last_write_time(files.sidecar()) + kCopyingTime)
    return false;
  const LabelRuns runs = with_error_context(files.path(ending).filename(), [&] {
    return LabelRuns::read(*open_as_saved(files, sidecar, ending), threads);
  });
  return std::ranges::all_of(sidecar.record.measurements.tissues, [&](const TissueVolume& tissue) {
    return tissue.voxels == runs.voxels(clamp(tissue.label, 0, kLabelValues - 1));
  });
}

/// Measures the labels into the sidecar's record, and returns the pictures and tables that change with it.
report::Files measure_again(LabelFile labels, bool are_new, Sidecar& sidecar, Executor& threads) {
  std::optional<report::Preview> preview = report::preview_from(sidecar.preview);
  Record& record = sidecar.record;
  if (labels.anatomy == Anatomy::kBrain) {
    Measurements measured = measure_brain(labels.geometry, labels.tissues, labels.runs.counts());
    if (sidecar.shows_whole_head()) measured.brain.intracranial_mm3 = measured.brain.total_mm3;
    if (are_new || measured.brain.total_mm3 != record.measurements.brain.total_mm3)
      record.measurements = measured;
    sidecar.labels.awaits_scan = true;
    return preview ? report::redraw(*preview, {&labels.runs, 1}, {}, record, threads) : report::Files();
  }
  const Teeth teeth = measure_teeth(std::move(labels.runs), labels.geometry, threads);
  // The cracks need the scan, so they are left out until it is run again.
  sidecar.labels.awaits_scan |= std::ranges::any_of(
      record.measurements.teeth, [](const Tooth& tooth) { return tooth.measures.cracks.has_value(); });
  record.measurements = teeth.measurements;
  report::Files files =
      preview ? report::redraw(*preview, teeth.labels, teeth.shapes, record, threads) : report::Files();
  files.merge(canal_files(record.measurements.teeth));
  return files;
}

bool are_equal(const LabelRuns& a, const LabelRuns& b) {
  bool equal = a.size() == b.size();
  for (int row = 0; equal && row < a.size().y * a.size().z; ++row) {
    const auto [z, y] = std::div(row, a.size().y);
    for_each_difference(a.row(y, z), b.row(y, z), [&](auto... /*difference*/) { equal = false; });
  }
  return equal;
}

std::vector<std::string> implausible_measures(const Sidecar& sidecar) {
  const Measurements& measured = sidecar.record.measurements;
  if (measured.anatomy == Anatomy::kTooth) return implausible_tooth_measures(measured);
  const bool is_whole_human_brain = !file_in(sidecar.settings, "model") &&
                                    (!file_in(sidecar.settings, "mask") || sidecar.shows_whole_head());
  return is_whole_human_brain ? implausible_brain_measures(measured) : std::vector<std::string>();
}

}  // namespace

std::vector<std::string> edited_label_maps(const ScanFiles& files, Sidecar& sidecar, Executor& threads) {
  std::vector<std::string> edited;
  for (const char* ending : kLabelMapEndings) {
    if (sidecar.labels.id.empty() && is_unedited_in_format_1(files, sidecar, ending, threads))
      sidecar.ledger.written[ending] = digest_of_files({files.path(ending)});
    const Ledger::State state = sidecar.ledger.state_of(files, ending);
    if (state != Ledger::State::kMissing && state != Ledger::State::kAsWritten) edited.emplace_back(ending);
  }
  std::ranges::stable_sort(edited, std::greater(), [&](const std::string& ending) {
    return fs::last_write_time(files.path(ending));
  });
  return edited;
}

std::unique_ptr<ScanReader> open_label_map(const ScanFiles& files, Sidecar& sidecar,
                                           const std::string& ending, Executor& threads) {
  if (is_empty(sidecar.labels.grid.geometry.size)) recall_grid(files, sidecar, ending, threads);
  return on_scan_grid(open_as_saved(files, sidecar, ending), ending == kFijiEnding, sidecar.labels.grid,
                      threads);
}

LabelFile read_current_labels(const ScanFiles& files, Sidecar& sidecar, Executor& threads) {
  const std::string& corrected = sidecar.labels.corrected;
  return read_map(files, sidecar, is_label_map(corrected) ? corrected : kNiftiEnding, threads);
}

bool follow_corrections(const ScanFiles& files, Sidecar& sidecar, Executor& threads) {
  if (sidecar.is_of_later_format()) return true;
  const std::vector<std::string> edited = edited_label_maps(files, sidecar, threads);
  if (edited.empty() && !files.has(kNiftiEnding)) return false;
  LabelState& state = sidecar.labels;
  std::erase_if(state.stale, [&](const std::string& ending) { return !files.has(ending); });
  std::string id = edited.empty() ? sidecar.ledger.written.at(kNiftiEnding) : "";
  for (const char* ending : kLabelMapEndings) {
    if (std::ranges::count(edited, ending) > 0) id += digest_of_files({files.path(ending)});
  }
  const std::string id_before = std::exchange(state.id, id);
  // A correction that an earlier version measured has not been placed or checked yet.
  const bool was_checked = state.scan_needs_check.has_value();
  if (id == id_before && (edited.empty() || was_checked)) return true;
  if (id_before.empty() && edited.empty()) {
    store(files, sidecar);
    return true;
  }

  state.corrected = edited.empty() ? "" : edited[0];
  state.stale.clear();
  const std::string measured = edited.empty() ? kNiftiEnding : edited[0];
  std::vector<std::string> doubts;
  LabelFile labels = read_map(files, sidecar, measured, threads, &doubts);
  if (const auto doubt = state.grid.sample.doubt_about(labels.runs)) doubts.push_back(*doubt);
  if (labels.anatomy == Anatomy::kTooth) {
    if (const auto film = doubt_about_enamel_film(labels.runs)) doubts.push_back(*film);
  }
  for (const char* other : kLabelMapEndings) {
    if (other == measured || !files.has(other) ||
        are_equal(labels.runs, read_map(files, sidecar, other, threads).runs))
      continue;
    if (std::ranges::count(edited, other) == 0) {
      state.stale.emplace_back(other);
    } else {
      doubts.push_back(fmt::format(
          "both the {0} and the {1} were edited, and they differ; the {0} was saved last and is measured, so "
          "remove the other",
          measured, other));
    }
  }
  report::Files texts = measure_again(std::move(labels), id != id_before, sidecar, threads);
  std::erase_if(texts, [&](const auto& text) {
    return sidecar.ledger.state_of(files, text.first) == Ledger::State::kForeign;
  });
  sidecar.set_doubts(joined<std::string>({doubts, implausible_measures(sidecar)}));
  store(files, sidecar, ResultFiles(files, {}, {}, {}, threads).finish(texts));
  return true;
}

}  // namespace gpuseg
