#include "host/labels/label_file.h"

#include "host/core/error.h"
#include "host/study/result_folder.h"
#include "host/tooth/separation.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

Json sidecar_beside(const fs::path& labels) {
  const std::string name = labels.filename();
  const std::size_t end = name.rfind("_dseg");
  return end == std::string::npos
             ? Json()
             : read_json(labels.parent_path() / (name.substr(0, end) + std::string(kSidecar)));
}

/// A trained model's own names, if they are fit for file names; else those that `gpuseg train` would give.
std::vector<Tissue> brain_tissues_in(const LabelRuns& runs, const Json& named) {
  std::map<int, std::string> names;
  for (const auto& tissue : named.items()) {
    const Json label = field(tissue.value(), "/label");
    if (label.is_number_unsigned() && label > 0 && label < kLabelValues && is_tissue_name(tissue.key()))
      names[label.get<int>()] = tissue.key();
  }
  const bool standard =
      names.empty() && runs.labelled_voxels() == runs.voxels(1) + runs.voxels(2) + runs.voxels(3);
  if (standard) return brain_tissues();
  std::vector<Tissue> tissues;
  for (int label = 1; label < kLabelValues; ++label) {
    if (names.contains(label) || runs.voxels(label) > 0)
      tissues.push_back({label, names.contains(label) ? names[label] : numbered_name(label), ""});
  }
  return tissues;
}

}  // namespace

std::optional<Anatomy> anatomy_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  if (name != "tooth" && name != "brain") throw input_error("kind: expected tooth or brain, not '{}'", name);
  return name == "brain" ? Anatomy::kBrain : Anatomy::kTooth;
}

LabelFile::LabelFile(ScanReader& reader, const fs::path& path, std::optional<Anatomy> given)
    : geometry(reader.header().geometry), runs(LabelRuns::read(reader)) {
  constexpr double kMinBrain =
      100'000;  // mm³: a newborn's has 350,000, and a hundred molars about as much as this
  if (runs.box().empty()) throw input_error("holds no label but 0");
  const Json sidecar = sidecar_beside(path);
  const Json job = field(sidecar, "/settings/job");
  const Spacing mm = geometry.spacing_mm().value_or(Spacing{});
  guessed = !given && job.is_null();
  const bool is_brain = guessed
                            ? static_cast<double>(runs.labelled_voxels()) * mm[0] * mm[1] * mm[2] > kMinBrain
                            : job == "brain";
  anatomy = given.value_or(is_brain ? Anatomy::kBrain : Anatomy::kTooth);
  if (anatomy == Anatomy::kBrain) {
    tissues = brain_tissues_in(runs, job == "brain" ? field(sidecar, "/tissues") : Json());
    return;
  }
  tissues = tooth_tissues();
  for (int label = kToothLabels; label < kLabelValues; ++label) {
    if (runs.voxels(label) > 0) {
      throw input_error(
          "holds the label {}, but a tooth's are 1 enamel, 2 dentine, 3 pulp and 4 filling; for a brain, "
          "give --kind brain",
          label);
    }
  }
}

std::vector<LabelRuns> LabelFile::teeth(Executor& executor) const {
  return separate_teeth(runs, find_teeth(runs, geometry.voxel_shape(), executor));
}

}  // namespace gpuseg
