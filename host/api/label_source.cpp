#include "host/api/label_source.h"

#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/device/cpu_executor.h"
#include "host/labels/segment_names.h"
#include "host/measure/enamel_film.h"
#include "host/measure/seams.h"
#include "host/study/corrections.h"

namespace gpuseg::api {
namespace {

/// Finds the results that a label map lies among, if its name contains `_dseg`.
struct ResultsBeside {
  ScanFiles files;
  std::string ending;
  std::optional<Sidecar> sidecar;

  explicit ResultsBeside(const std::filesystem::path& labels) {
    const std::string name = labels.filename();
    const std::size_t end = name.rfind("_dseg");
    if (end == std::string::npos) return;
    files = {labels.parent_path(), name.substr(0, end)};
    ending = name.substr(end + 1);
    sidecar = Sidecar::read(files.sidecar());
  }
};

}  // namespace

ScanSource labels_source(const Scan& labels, const std::string& role, const Session& session,
                         Corrections corrections) {
  const ScanSource source = source_of(labels, role, session);
  ResultsBeside results(source.name);
  std::optional<Sidecar>& sidecar = results.sidecar;
  std::vector<std::string> edited;
  if (sidecar && !sidecar->is_of_later_format() && is_label_map(results.ending) &&
      results.files.has(results.ending)) {
    CpuExecutor threads(threads_of(session));
    edited = edited_label_maps(results.files, *sidecar, threads);
  }
  const bool is_edited = std::ranges::count(edited, results.ending) > 0;
  if (!sidecar || edited.empty() || (!is_edited && corrections == Corrections::kIgnored)) {
    const auto own = sidecar ? sidecar->record.measurements.tissues : std::vector<TissueVolume>();
    return {source.name, [=] { return by_segment_names(source.make_reader(), own); }};
  }
  const std::string ending = corrections == Corrections::kFollowed ? edited[0] : results.ending;
  return {results.files.path(ending), [files = results.files, sidecar = *sidecar, ending] {
            CpuExecutor one(1);
            Sidecar own = sidecar;
            return open_label_map(files, own, ending, one);
          }};
}

std::optional<std::string> note_on_correction(const Scan& labels, const ScanSource& source) {
  const auto* given = std::get_if<std::filesystem::path>(&labels);
  if (given == nullptr || given->filename() == std::filesystem::path(source.name).filename())
    return std::nullopt;
  return fmt::format("{}: these labels were corrected in {}, which is read in their place", given->string(),
                     source.name);
}

OpenedLabels open_labels(const Scan& labels, const std::string& kind,
                         const std::optional<Spacing>& spacing_mm, const Session& session) {
  if (!kind.empty()) require_one_of("kind", kind, {"tooth", "brain"});
  checked_spacing(spacing_mm);
  const ScanSource source = labels_source(labels, "the labels", session);
  std::optional<Anatomy> anatomy;
  std::vector<TissueVolume> names;
  const ResultsBeside results(source.name);
  if (results.sidecar) {
    anatomy = results.sidecar->record.measurements.anatomy;
    if (anatomy == Anatomy::kBrain) names = results.sidecar->record.measurements.tissues;
  }
  if (!kind.empty()) anatomy = kind == "brain" ? Anatomy::kBrain : Anatomy::kTooth;
  CpuExecutor threads(threads_of(session));
  const auto read = [&](ScanReader& reader) {
    if (spacing_mm) reader.set_spacing(*spacing_mm);
    if (!anatomy) anatomy = anatomy_of(reader.header().segments);
    return LabelFile(reader, anatomy, names, threads);
  };
  OpenedLabels opened{source.name, source.with_reader(read), {}};
  if (opened.file.anatomy == Anatomy::kTooth) {
    const LabelRuns& runs = opened.file.runs;
    for (const auto& doubt : {doubt_about_enamel_film(runs), doubt_about_seams({runs, threads})}) {
      if (doubt) opened.warnings.push_back(fmt::format("{}: {}", source.name, *doubt));
    }
  }
  for (const std::string& warning : opened.file.warnings)
    opened.warnings.push_back(fmt::format("{}: {}", source.name, warning));
  if (!anatomy) {
    opened.warnings.push_back(fmt::format("{}: taken for those of a {}; `kind` says otherwise", source.name,
                                          opened.file.anatomy == Anatomy::kBrain ? "brain" : "tooth"));
  }
  if (const auto note = note_on_correction(labels, source)) opened.warnings.push_back(*note);
  // Fiji's stack is not placed on the grid unless it was edited, so its slices may be in another order.
  if (results.sidecar && is_label_map(results.ending) && results.ending != kFijiEnding) {
    if (const auto doubt = results.sidecar->labels.grid.sample.doubt_about(opened.file.runs))
      opened.warnings.push_back(fmt::format("{}: {}", source.name, *doubt));
  }
  return opened;
}

}  // namespace gpuseg::api
