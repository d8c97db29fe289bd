#include "host/labels/label_file.h"

#include "kernels/tooth/decision.h"

namespace gpuseg {
namespace {

constexpr struct {
  double min_volume_mm3 = 100'000;  // A newborn's brain has 350,000 mm³, and a molar about 1,000.
  /// In a brain, label 3 (white matter) has about half the volume of label 2 (grey matter) or more. In a
  /// tooth, pulp has under a third of dentine's.
  double min_third_over_second = 0.4;
} kBrainSigns;

Anatomy guess_anatomy(const LabelRuns& runs, const Geometry& geometry) {
  const auto voxels = [&](int label) { return static_cast<double>(runs.voxels(label)); };
  const bool is_large =
      geometry.volume_mm3(static_cast<double>(runs.labelled_voxels())) > kBrainSigns.min_volume_mm3;
  const bool has_much_white =
      voxels(2) > 0 && voxels(3) > kBrainSigns.min_third_over_second * voxels(2) && voxels(kFilling) == 0;
  return is_large || has_much_white ? Anatomy::kBrain : Anatomy::kTooth;
}

/// Returns a brain's tissues, with a model's own names if they are safe, or else CSF, GM and WM, or numbers.
std::vector<Tissue> brain_tissues_in(const LabelRuns& runs, const std::vector<TissueVolume>& named) {
  if (named.empty() && runs.labelled_voxels() == runs.voxels(1) + runs.voxels(2) + runs.voxels(3))
    return brain_tissues();
  std::vector<Tissue> tissues;
  for (int label = 1; label < kLabelValues; ++label) {
    const auto own = std::ranges::find(named, label, &TissueVolume::label);
    const bool has_name = own != named.end() && is_tissue_name(own->name);
    if (has_name || runs.voxels(label) > 0)
      tissues.push_back({label, has_name ? own->name : numbered_name(label), ""});
  }
  return tissues;
}

}  // namespace

LabelFile::LabelFile(ScanReader& reader, std::optional<Anatomy> known, const std::vector<TissueVolume>& names,
                     Executor& threads)
    : geometry(reader.header().geometry),
      runs(LabelRuns::read(reader, threads)),
      anatomy(known.value_or(guess_anatomy(runs, geometry))),
      tissues(anatomy == Anatomy::kBrain ? brain_tissues_in(runs, names) : tooth_tissues()),
      warnings(reader.header().warnings()) {
  if (runs.box().empty()) throw input_error("holds no label but 0");
  for (int label = kToothLabels; anatomy == Anatomy::kTooth && label < kLabelValues; ++label) {
    if (runs.voxels(label) > 0) {
      throw input_error(
          "holds the label {}, but a tooth's are 1 enamel, 2 dentine, 3 pulp and 4 filling; for a brain, "
          "give `kind` brain",
          label);
    }
  }
}

}  // namespace gpuseg
