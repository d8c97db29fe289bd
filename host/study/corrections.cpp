#include "host/study/corrections.h"

#include <mutex>

#include "host/io/output_file.h"
#include "host/labels/segment_names.h"
#include "host/measure/brain_measures.h"
#include "host/measure/canal_tables.h"
#include "host/report/draw.h"
#include "host/report/preview_text.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Opens a label map on the grid of the NIfTI map, since Slicer may crop labels and Fiji keeps no transform.
std::unique_ptr<ScanReader> open_on_grid(const ScanFiles& files, const Sidecar& sidecar,
                                         const std::string& ending, Executor& threads) {
  std::unique_ptr<ScanReader> reader =
      by_segment_names(open_scan(files.path(ending)), sidecar.record.measurements.tissues);
  if (ending == kNiftiEnding || !files.has(kNiftiEnding)) return reader;
  const Geometry grid = open_scan(files.path(kNiftiEnding))->header().geometry;
  const Geometry own = reader->header().geometry;
  std::vector<u8> voxels = read_labels(*reader);
  if (own.size != grid.size) {
    voxels = resample_labels(std::move(voxels), own, grid, threads);
  } else if (ending == kFijiEnding && sidecar.labels.tiff_is_reversed) {
    const View<u8> slices{voxels.data(), grid.size};
    for (int z = 0; z < grid.size.z / 2; ++z)
      std::swap_ranges(slices.row(0, z), slices.row(0, z + 1), slices.row(0, grid.size.z - 1 - z));
  }
  return std::make_unique<MemoryScan<u8>>(grid, VoxelType::kU8, std::move(voxels));
}

LabelFile read_map(const ScanFiles& files, const Sidecar& sidecar, const std::string& ending,
                   Executor& threads) {
  const Measurements& measured = sidecar.record.measurements;
  return with_error_context(files.path(ending).filename(), [&] {
    LabelFile labels(*open_on_grid(files, sidecar, ending, threads), measured.anatomy, measured.tissues,
                     threads);
    // The labels have a voxel size exactly if the scan had one, whatever an editor added or dropped.
    if (!measured.spacing_mm) labels.geometry = {labels.geometry.size};
    if (measured.spacing_mm && !labels.geometry.spacing_mm())
      labels.geometry.set_spacing(*measured.spacing_mm);
    return labels;
  });
}

/// Returns the digests of the unedited label maps of format 1, which recorded none. A map counts as unedited
/// if it is about as old as its sidecar and has the sidecar's voxel counts.
Digests unedited_in_format_1(const ScanFiles& files, const Sidecar& sidecar, Digests digests,
                             Executor& threads) {
  constexpr std::chrono::seconds kCopyingTime(60);
  std::erase_if(digests, [&](const auto& map) {
    const std::string& ending = map.first;
    if (std::ranges::count(sidecar.files, ending) == 0 ||
        fs::last_write_time(files.path(ending)) > fs::last_write_time(files.sidecar()) + kCopyingTime)
      return true;
    const LabelRuns runs = read_map(files, sidecar, ending, threads).runs;
    return std::ranges::any_of(sidecar.record.measurements.tissues, [&](const TissueVolume& tissue) {
      return tissue.voxels != runs.voxels(clamp(tissue.label, 0, kLabelValues - 1));
    });
  });
  return digests;
}

/// Measures a corrected brain. Partial volumes and noise are left out if the scan is no longer there. The
/// regions' volumes are always left out, since the regions are not drawn again.
Measurements measure_corrected_brain(const LabelFile& labels, const Sidecar& sidecar, Executor& threads) {
  Measurements measured = measure_brain(labels.geometry, labels.tissues, labels.runs.counts());
  try {
    static std::mutex one_at_a_time;  // Only one scan is read at a time, to bound the memory.
    const std::lock_guard lock(one_at_a_time);
    if (FileStamp now = FileStamp::of(sidecar.input.path); sidecar.input.matches(now)) {
      const std::unique_ptr<ScanReader> scan = open_scan(sidecar.input.path);
      const auto& spacing_mm = sidecar.record.measurements.spacing_mm;
      if (spacing_mm && spacing_mm != scan->header().geometry.spacing_mm()) scan->set_spacing(*spacing_mm);
      measured = measure_brain(labels, *scan, threads);
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): The measures that need no scan are kept.
  }
  if (const auto* brain = std::get_if<BrainEstimates>(&sidecar.record.estimated);
      brain != nullptr && brain->whole_head)
    measured.brain.intracranial_mm3 = measured.brain.total_mm3;
  return measured;
}

/// Measures the labels into the sidecar's record, and returns the pictures and tables that change with it.
report::Files measure_again(LabelFile labels, Sidecar& sidecar, Executor& threads) {
  std::optional<report::Preview> preview = report::preview_from(sidecar.preview);
  if (preview && preview->layout.scan_size != labels.geometry.size) preview.reset();
  Record& record = sidecar.record;
  if (labels.anatomy == Anatomy::kBrain) {
    record.measurements = measure_corrected_brain(labels, sidecar, threads);
    return preview ? report::redraw(*preview, {&labels.runs, 1}, {}, record, threads) : report::Files();
  }
  const Teeth teeth = measure_teeth(std::move(labels.runs), labels.geometry, threads);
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
    LabelRuns::for_each_difference(a.row(y, z), b.row(y, z), [&](auto... /*difference*/) { equal = false; });
  }
  return equal;
}

}  // namespace

LabelFile read_current_labels(const ScanFiles& files, const Sidecar& sidecar, Executor& threads) {
  const std::string& corrected = sidecar.labels.corrected;
  return read_map(files, sidecar,
                  std::ranges::count(kLabelMapEndings, corrected) > 0 ? corrected : kNiftiEnding, threads);
}

bool follow_corrections(const ScanFiles& files, Sidecar& sidecar, Executor& threads) {
  const Digests digests = files.label_digests();
  LabelState& state = sidecar.labels;
  const bool is_format_1 = state.id.empty();
  if (is_format_1) state.written = unedited_in_format_1(files, sidecar, digests, threads);
  const Digests edited = state.edited_among(digests);
  if (edited.empty() && !digests.contains(kNiftiEnding)) {
    if (!fs::exists(files.path(kNiftiEnding))) return false;
    throw input_error("{}: is empty; run the scan again to label it",
                      files.path(kNiftiEnding).filename().string());
  }
  std::string id = edited.empty() ? digests.at(kNiftiEnding) : "";
  for (const auto& [ending, digest] : edited) id += digest;
  if (id == state.id) return true;

  state.id = id;
  state.corrected = state.conflict = "";
  if (is_format_1 && edited.empty()) {
    store(files, sidecar);
    return true;
  }
  if (!edited.empty())
    state.corrected = std::ranges::max_element(edited, {}, [&](const auto& map) {
                        return fs::last_write_time(files.path(map.first));
                      })->first;
  LabelFile labels = read_current_labels(files, sidecar, threads);
  for (const auto& [ending, digest] : edited) {
    if (ending == state.corrected || are_equal(labels.runs, read_map(files, sidecar, ending, threads).runs))
      continue;
    state.conflict = fmt::format(
        "both the {0} and the {1} were edited, and they differ; the {0} was saved last and is measured, so "
        "remove the other",
        state.corrected, ending);
  }
  const report::Files others = measure_again(std::move(labels), sidecar, threads);
  for (const auto& [ending, text] : others) {
    if (std::ranges::count(sidecar.files, ending) == 0) sidecar.files.push_back(ending);
  }
  store(files, sidecar, others);
  return true;
}

void store(const ScanFiles& files, Sidecar& sidecar, const std::map<std::string, std::string>& others) {
  const FileLock lock = lock_records(files.folder);
  if (read_whole_file(files.sidecar()) != sidecar.stored) return;
  for (const auto& [ending, text] : others) write_synced_file(files.path(ending), text);
  sidecar.name = fs::path(files.name).filename();
  sidecar.stored = sidecar.to_text();
  write_synced_file(files.sidecar(), sidecar.stored);
}

}  // namespace gpuseg
