#include "host/study/result_files.h"

#include <list>

#include "host/io/csv.h"
#include "host/measure/canal_table.h"
#include "host/study/result_folder.h"

namespace gpuseg {

namespace fs = std::filesystem;

void ResultFiles::write_labels(const void* labels, std::size_t bytes) {
  if (!volumes_.contains("dseg.nii.gz")) {
    create("dseg", {VoxelType::kU8}, Content::kLabels);
    if (std::ranges::count(share_.formats, "nrrd") > 0)
      volumes_["dseg.seg.nrrd"] = slicer_writer(path_of("dseg.seg.nrrd"), scan_, tissues_);
    if (std::ranges::count(share_.formats, "tiff") > 0)
      volumes_["dseg.tif"] = fiji_writer(path_of("dseg.tif"), scan_, tissues_);
  }
  for (const auto& [ending, volume] : volumes_) {
    if (ending.starts_with("dseg.")) volume->write(labels, bytes);
  }
}

VoxelSink ResultFiles::create(const std::string& suffix, Encoding encoding, Content content) {
  auto& volume = volumes_[suffix + ".nii.gz"];
  volume = nifti_writer(path_of(suffix + ".nii.gz"), scan_.geometry, encoding, content);
  return std::bind_front(&VolumeWriter::write, volume.get());
}

void ResultFiles::commit(Sidecar sidecar, std::map<std::string, std::string> others,
                         const std::optional<Sidecar>& replaced) {
  others["dseg.tsv"] = label_table(tissues_);
  if (const Measurements& measured = sidecar.record.measurements; measured.anatomy == Anatomy::kTooth)
    others["canals.csv"] = csv_text(canal_table(measured.teeth));
  if (volumes_.contains("desc-biascorr_T1w.nii.gz"))
    others["desc-biascorr_T1w.json"] = "{\n  \"SkullStripped\": true\n}\n";  // BIDS requires it

  std::vector<OutputFile*> files;
  std::list<OutputFile> small_files;
  const auto add = [&](const std::string& ending, const std::string& content) {
    files.push_back(&small_files.emplace_back(path_of(ending)));
    files.back()->write(content.data(), content.size());
    files.back()->flush();
  };
  for (const auto& [ending, volume] : volumes_) {
    sidecar.files.push_back(ending);
    files.push_back(&volume->finish());
    files.back()->flush();
  }
  for (const auto& [ending, content] : others) {
    sidecar.files.push_back(ending);
    add(ending, content);
  }
  const std::vector<fs::path> old =
      replaced ? files_of(*replaced, share_.folder / name_) : std::vector<fs::path>();
  for (const fs::path& file : files_of(sidecar, share_.folder / name_))
    refuse_to_replace(file, share_.force || std::ranges::count(old, file) > 0);
  sidecar.name = fs::path(name_).filename();
  add("dseg.json", sidecar.to_text());

  // The old sidecar goes first, so that it never describes new labels, and old maps are not left beside them.
  fs::remove(path_of("dseg.json"));
  fs::remove(path_of("failed.json"));
  for (const fs::path& file : old) fs::remove(file);
  for (OutputFile* file : files) file->commit();
}

}  // namespace gpuseg
