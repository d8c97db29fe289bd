#include "host/study/result_folder.h"

#include <algorithm>

#include "gpuseg/errors.h"
#include "host/io/output_file.h"

namespace gpuseg {

namespace fs = std::filesystem;

namespace {

void add_files(const fs::path& folder, int depth, std::vector<fs::path>& files) {
  constexpr int kMaxDepth = 3;  // subject, session, data type
  std::error_code error;        // the folder may not exist yet
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (!entry.is_directory(error)) {
      files.push_back(entry.path());
    } else if (depth == 0 ? entry.path().filename().string().starts_with("sub-") : depth < kMaxDepth) {
      add_files(entry.path(), depth + 1, files);
    }
  }
}

template <class Record>
std::map<std::string, Record> read_records(const fs::path& folder, std::string_view ending) {
  std::map<std::string, Record> records;
  for (const fs::path& file : files_in_tree(folder)) {
    const std::string name = file.lexically_relative(folder);
    if (!name.ends_with(ending) || file.filename().string().starts_with('.')) continue;
    if (std::optional<Record> record = Record::read(file))
      records[name.substr(0, name.size() - ending.size())] = *std::move(record);
  }
  return records;
}

}  // namespace

std::vector<fs::path> files_in_tree(const fs::path& folder) {
  std::vector<fs::path> files;
  add_files(folder, 0, files);
  std::ranges::sort(files);
  return files;
}

std::map<std::string, Sidecar> read_sidecars(const fs::path& folder) {
  return read_records<Sidecar>(folder, kSidecarEnding);
}
std::map<std::string, Failure> read_failures(const fs::path& folder) {
  return read_records<Failure>(folder, kFailureEnding);
}

bool has_results(const fs::path& folder, const std::string& name) {
  std::error_code error;
  return fs::exists(folder / (name + "_dseg.nii.gz"), error) ||
         fs::exists(folder / (name + std::string(kSidecarEnding)), error);
}

std::vector<fs::path> files_of(const Sidecar& sidecar, const std::string& beginning) {
  std::vector<fs::path> files;
  for (const std::string& ending : sidecar.files) {
    if (ending.find('/') == std::string::npos) files.emplace_back(beginning + '_').concat(ending);
  }
  return files;
}

void record_failure(const fs::path& folder, const std::string& name, const Failure& failure) try {
  if (!has_results(folder, name))
    write_text_file(folder / (name + std::string(kFailureEnding)), failure.to_text());
} catch (const OutputError&) {
  return;  // the failure itself is reported all the same
}

void clear_abandoned(const fs::path& folder) {
  for (const fs::path& file : files_in_tree(folder)) {
    OutputFile::remove_if_abandoned(file, [&] {
      // A sidecar is renamed last. If a whole one is left, the files that it lists may have been renamed
      // already.
      const std::optional<Sidecar> sidecar = Sidecar::read(file);
      if (!sidecar || sidecar->name.empty()) return;
      const std::string beginning = file.parent_path() / fs::path(sidecar->name).filename();
      if (fs::exists(beginning + std::string(kSidecarEnding))) return;
      for (const fs::path& early : files_of(*sidecar, beginning)) fs::remove(early);
    });
  }
}

}  // namespace gpuseg
