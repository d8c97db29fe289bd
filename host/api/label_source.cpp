#include "host/api/label_source.h"

#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/device/cpu_executor.h"
#include "host/labels/segment_names.h"
#include "host/measure/enamel_film.h"
#include "host/measure/seams.h"
#include "host/study/sidecar.h"

namespace gpuseg::api {
namespace {

ScanSource by_tissue_names(const ScanSource& source, const std::optional<Sidecar>& sidecar) {
  const auto own = sidecar ? sidecar->record.measurements.tissues : std::vector<TissueVolume>();
  return {source.name, [=] { return by_segment_names(source.make_reader(), own); }};
}

}  // namespace

ScanSource labels_source(const Scan& labels, const std::string& role, const Session& session) {
  const ScanSource source = source_of(labels, role, session);
  return by_tissue_names(source, Sidecar::beside(source.name));
}

OpenedLabels open_labels(const Scan& labels, const std::string& kind,
                         const std::optional<Spacing>& spacing_mm, const Session& session) {
  if (!kind.empty()) require_one_of("kind", kind, {"tooth", "brain"});
  checked_spacing(spacing_mm);
  const ScanSource source = source_of(labels, "the labels", session);
  std::optional<Anatomy> anatomy;
  std::vector<TissueVolume> names;
  const std::optional<Sidecar> sidecar = Sidecar::beside(source.name);
  if (sidecar) {
    anatomy = sidecar->record.measurements.anatomy;
    if (anatomy == Anatomy::kBrain) names = sidecar->record.measurements.tissues;
  }
  if (!kind.empty()) anatomy = kind == "brain" ? Anatomy::kBrain : Anatomy::kTooth;
  CpuExecutor threads(threads_of(session));
  const auto read = [&](ScanReader& reader) {
    if (spacing_mm) reader.set_spacing(*spacing_mm);
    if (!anatomy) anatomy = anatomy_of(reader.header().segments);
    return LabelFile(reader, anatomy, names, threads);
  };
  OpenedLabels opened{source.name, by_tissue_names(source, sidecar).with_reader(read), {}};
  if (opened.file.anatomy == Anatomy::kTooth) {
    const LabelRuns& runs = opened.file.runs;
    for (const auto& doubt : {doubt_about_enamel_film(runs), doubt_about_seams(runs, threads)}) {
      if (doubt) opened.warnings.push_back(fmt::format("{}: {}", source.name, *doubt));
    }
  }
  for (const std::string& warning : opened.file.warnings)
    opened.warnings.push_back(fmt::format("{}: {}", source.name, warning));
  if (!anatomy) {
    opened.warnings.push_back(fmt::format("{}: taken for those of a {}; `kind` says otherwise", source.name,
                                          opened.file.anatomy == Anatomy::kBrain ? "brain" : "tooth"));
  }
  if (sidecar && !sidecar->labels.corrected.empty() && !source.name.ends_with(sidecar->labels.corrected))
    opened.warnings.push_back(
        fmt::format("{}: these labels were corrected in the file beside them that ends in {}", source.name,
                    sidecar->labels.corrected));
  return opened;
}

}  // namespace gpuseg::api
