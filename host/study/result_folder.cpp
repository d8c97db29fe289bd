#include "host/study/result_folder.h"

#include <fmt/format.h>

#include <fstream>
#include <list>

#include "host/core/error.h"

namespace gpuseg {

namespace fs = std::filesystem;

namespace {

/// Those that a sidecar says are its scan's, but for itself.
std::vector<fs::path> files_of(const Json& sidecar, const std::string& beginning) {
  std::vector<fs::path> files;
  for (const Json& ending : sidecar.contains("files") ? sidecar["files"] : Json::array()) {
    if (ending.is_string() && ending.get<std::string>().find('/') == std::string::npos)
      files.emplace_back(beginning + '_' + ending.get<std::string>());
  }
  return files;
}

void add_files(const fs::path& folder, int depth, std::vector<fs::path>& files) {
  constexpr int kDeepest = 3;  // subject, session, data type
  std::error_code error;       // the folder may not exist yet
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (!entry.is_directory(error)) {
      files.push_back(entry.path());
    } else if (depth == 0 ? entry.path().filename().string().starts_with("sub-") : depth < kDeepest) {
      add_files(entry.path(), depth + 1, files);
    }
  }
}

}  // namespace

Json read_json(const fs::path& file) {
  const Json json = Json::parse(std::ifstream(file), nullptr, false);
  return json.is_object() ? json : Json();
}

std::vector<fs::path> files_in_tree(const fs::path& folder) {
  std::vector<fs::path> files;
  add_files(folder, 0, files);
  std::sort(files.begin(), files.end());
  return files;
}

std::map<std::string, Json> read_records(const fs::path& folder, std::string_view ending) {
  std::map<std::string, Json> records;
  for (const fs::path& file : files_in_tree(folder)) {
    const std::string name = file.lexically_relative(folder);
    if (name.ends_with(ending) && !file.filename().string().starts_with('.'))
      records[name.substr(0, name.size() - ending.size())] = read_json(file);
  }
  return records;
}

void record_failure(const fs::path& folder, const std::string& name, const Json& input,
                    const std::string& cause) try {
  if (!has_results(folder, name))
    write_text_file(folder / (name + std::string(kFailure)),
                    to_text({{"format", kResultFormat}, {"cause", cause}, {"input", input}}));
} catch (const Error&) {
  return;  // the failure itself is reported all the same
}

void clear_abandoned(const fs::path& folder) {
  for (const fs::path& file : files_in_tree(folder)) {
    OutputFile::remove_if_abandoned(file, [&] {
      // A whole sidecar that was never renamed lists the files that may have been.
      const Json sidecar = read_json(file);
      if (!sidecar.contains("name") || !sidecar["name"].is_string()) return;
      const std::string beginning =
          file.parent_path() / fs::path(sidecar["name"].get<std::string>()).filename();
      if (fs::exists(beginning + std::string(kSidecar))) return;
      for (const fs::path& early : files_of(sidecar, beginning)) fs::remove(early);
    });
  }
}

bool has_results(const fs::path& folder, const std::string& name) {
  std::error_code error;
  return fs::exists(folder / (name + "_dseg.nii.gz"), error) ||
         fs::exists(folder / (name + "_dseg.json"), error);
}

ExtraFormats ExtraFormats::named(const std::vector<std::string>& names) {
  ExtraFormats formats;
  for (const std::string& name : names) {
    if (name != "nrrd" && name != "tiff") throw input_error("formats: expected nrrd or tiff, not '{}'", name);
    (name == "nrrd" ? formats.nrrd : formats.tiff) = true;
  }
  return formats;
}

void ResultFiles::write_labels(const void* labels, std::size_t bytes) {
  if (!volumes_.contains("dseg.nii.gz")) {
    create("dseg", {VoxelType::kU8}, Content::kLabels);
    if (formats_.nrrd) volumes_["dseg.seg.nrrd"] = slicer_writer(path_of("dseg.seg.nrrd"), scan_, tissues_);
    if (formats_.tiff) volumes_["dseg.tif"] = fiji_writer(path_of("dseg.tif"), scan_, tissues_);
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

void ResultFiles::commit(Json sidecar, std::map<std::string, std::string> texts, const Json& replaced,
                         bool force) {
  texts["dseg.tsv"] = "index\tname\tcolor\n";
  for (const Tissue& tissue : tissues_)
    texts["dseg.tsv"] += fmt::format("{}\t{}\t{}\n", tissue.label, tissue.name, tissue.colour);
  if (volumes_.contains("desc-biascorr_T1w.nii.gz"))
    texts["desc-biascorr_T1w.json"] = to_text({{"SkullStripped", true}});  // BIDS requires it

  std::vector<OutputFile*> files;
  std::list<OutputFile> text_files;
  const auto add_text = [&](const std::string& ending, const std::string& text) {
    files.push_back(&text_files.emplace_back(path_of(ending)));
    files.back()->write(text.data(), text.size());
    files.back()->flush();
  };
  for (const auto& [ending, volume] : volumes_) {
    sidecar["files"].push_back(ending);
    files.push_back(&volume->finish());
    files.back()->flush();
  }
  for (const auto& [ending, text] : texts) {
    sidecar["files"].push_back(ending);
    add_text(ending, text);
  }
  const std::vector<fs::path> old = files_of(replaced, folder_ / name_);
  for (const fs::path& file : files_of(sidecar, folder_ / name_))
    refuse_to_replace(file, force || std::count(old.begin(), old.end(), file) > 0);
  sidecar["name"] = fs::path(name_).filename().string();
  add_text("dseg.json", to_text(sidecar));

  // The old sidecar must never vouch for new labels, and old maps must not be left beside them.
  fs::remove(path_of("dseg.json"));
  fs::remove(path_of("failed.json"));
  for (const fs::path& file : old) fs::remove(file);
  for (OutputFile* file : files) file->commit();
}

}  // namespace gpuseg
