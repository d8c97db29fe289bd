#include "host/study/result_files.h"

#include <list>

#include "host/io/csv.h"
#include "host/io/digest.h"
#include "host/measure/canal_tables.h"
#include "host/study/corrections.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<VolumeWriter> format_writer(const std::string& ending, const ScanFiles& files,
                                            const ScanHeader& scan, const std::vector<Tissue>& tissues,
                                            Executor& threads) {
  return (ending == kSlicerEnding ? slicer_writer : fiji_writer)(files.path(ending), scan, tissues, threads);
}

}  // namespace

std::set<std::string> format_endings(const Share& share) {
  std::set<std::string> endings;
  for (const std::string& format : share.formats)
    endings.insert(format == "nrrd" ? kSlicerEnding : kFijiEnding);
  return endings;
}

VoxelSink ResultFiles::create(const std::string& suffix, Encoding encoding, Content content) {
  const std::string nifti = suffix + ".nii.gz";
  volumes_[nifti] = nifti_writer(files().path(nifti), scan_.geometry, encoding, content, threads_);
  std::vector writers{volumes_[nifti].get()};
  for (const std::string& ending :
       suffix == kLabelsSuffix ? format_endings(share_) : std::set<std::string>()) {
    volumes_[ending] = format_writer(ending, files(), scan_, tissues_, threads_);
    writers.push_back(volumes_[ending].get());
  }
  return [writers](const void* voxels, std::size_t bytes) {
    for (VolumeWriter* writer : writers) writer->write(voxels, bytes);
  };
}

std::vector<fs::path> ResultFiles::commit(Sidecar sidecar, std::map<std::string, std::string> others,
                                          Placement& placement) {
  others["dseg.tsv"] = label_table(tissues_);
  if (const Measurements& measured = sidecar.record.measurements; measured.anatomy == Anatomy::kTooth)
    others.merge(canal_files(measured.teeth));
  // BIDS requires a T1w derivative to state whether its skull was stripped.
  if (volumes_.contains("desc-biascorr_T1w.nii.gz"))
    others["desc-biascorr_T1w.json"] = "{\n  \"SkullStripped\": true\n}\n";

  std::vector<OutputFile*> written;  // The files are in the order of `sidecar.files`.
  std::list<OutputFile> small_files;
  for (const auto& [ending, volume] : volumes_) {
    sidecar.files.push_back(ending);
    written.push_back(&volume->finish());
  }
  for (const auto& [ending, content] : others) {
    sidecar.files.push_back(ending);
    written.push_back(&small_files.emplace_back(files().path(ending)));
    written.back()->write(content.data(), content.size());
  }
  parallel_for_in_order(threads_, std::ssize(written), [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) written[i]->sync();
  });
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (std::ranges::count(kLabelMapEndings, sidecar.files[i]) > 0)
      sidecar.labels.written[sidecar.files[i]] = digest_of_files({written[i]->temporary()});
  }
  sidecar.labels.id = sidecar.labels.written.at(kNiftiEnding);
  sidecar.labels.tiff_is_reversed = scan_.viewer.slices_reversed;

  const FileLock lock = lock_records(share_.folder);
  placement.confirm(entry_);
  const ScanFiles place = files();
  const std::optional<Sidecar>& earlier = entry_.earlier;
  const std::vector<fs::path> old = earlier ? place.listed_in(*earlier) : std::vector<fs::path>();
  for (const char* ending : kLabelMapEndings) refuse_to_replace(place.path(ending), share_.force || earlier);
  for (const std::string& ending : sidecar.files) {
    refuse_to_replace(place.path(ending), share_.force || std::ranges::count(old, place.path(ending)) > 0 ||
                                              sidecar.labels.written.contains(ending));
  }
  sidecar.name = fs::path(place.name).filename();
  const std::string text = sidecar.to_text();
  OutputFile record(place.sidecar());
  record.write(text.data(), text.size());
  record.sync();

  const std::vector<fs::path> kept = set_edits_aside(place, earlier ? earlier->labels : LabelState());
  // The old sidecar is removed first, so that it never describes the new labels.
  if (fs::remove(place.sidecar())) sync_folder(place.sidecar().parent_path());
  fs::remove(place.failure());
  for (const fs::path& file : old) fs::remove(file);
  for (std::size_t i = 0; i < written.size(); ++i) written[i]->commit_as(place.path(sidecar.files[i]));
  sync_folder(place.sidecar().parent_path());
  record.commit();
  return kept;
}

void add_format(const std::string& ending, const ScanFiles& files, Sidecar& sidecar, const ScanHeader& scan,
                const std::vector<Tissue>& tissues, Executor& threads) {
  const LabelFile labels = read_current_labels(files, sidecar, threads);
  if (labels.geometry.size != scan.geometry.size)
    throw input_error("its corrected labels do not lie on its grid, so no other format is written from them");
  const std::unique_ptr<VolumeWriter> writer = format_writer(ending, files, scan, tissues, threads);
  labels.runs.stream(std::bind_front(&VolumeWriter::write, writer.get()), threads);
  OutputFile& file = writer->finish();
  file.sync();
  // The sidecar is stored before the map appears, since a map that it does not list counts as a correction.
  sidecar.labels.written[ending] = digest_of_files({file.temporary()});
  sidecar.labels.tiff_is_reversed = scan.viewer.slices_reversed;
  if (std::ranges::count(sidecar.files, ending) == 0) sidecar.files.push_back(ending);
  store(files, sidecar);
  file.commit();
}

}  // namespace gpuseg
