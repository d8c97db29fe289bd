#include "host/study/result_files.h"

#include "host/io/digest.h"
#include "host/labels/deflated_runs.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<OutputFile> hidden_file(const fs::path& path, const std::string& text) {
  auto file = std::make_shared<OutputFile>(path);
  file->write(text.data(), text.size());
  return file;
}

/// Keeps aside what the changes would destroy, and enters them in the sidecar.
void make_way(FileChanges& changes, const ScanFiles& files, Sidecar& sidecar, bool force) {
  std::ranges::copy(sidecar.ledger.make_way(files, changes, sidecar.inputs(), force),
                    std::back_inserter(sidecar.kept_aside));
  sidecar.name = fs::path(files.name).filename();
}

/// Puts the sidecar on the disk, still hidden.
std::shared_ptr<OutputFile> synced_record(const ScanFiles& files, Sidecar& sidecar) {
  sidecar.stored = sidecar.to_text();
  std::shared_ptr<OutputFile> record = hidden_file(files.sidecar(), sidecar.stored);
  record->sync();
  return record;
}

/// Removes the files that the changes replace, and returns whether there were any. A run that is killed now
/// leaves files missing, and the next run makes them again.
bool remove_replaced(const FileChanges& changes, const ScanFiles& files) {
  return std::ranges::count_if(changes,
                               [&](const auto& change) { return fs::remove(files.path(change.first)); }) > 0;
}

void sync_folders(const ScanFiles& files, const FileChanges& changes) {
  sync_folder(files.sidecar().parent_path());
  if (changes.contains(kFmriprepLabels)) sync_folder(files.path(kFmriprepLabels).parent_path());
}

/// Settles the scan's name, and removes its earlier results. Returns where its files lie, and whether it had
/// any.
std::pair<ScanFiles, bool> clear_results(const Share& share, Entry& entry, Placement& placement,
                                         Sidecar& sidecar, FileChanges& changes) {
  const FileLock lock = lock_records(share.folder);
  placement.confirm(entry);
  const ScanFiles files{share.folder, entry.name.text};
  if (entry.earlier) entry.earlier->refuse_if_later();
  sidecar.ledger = entry.earlier ? entry.earlier->ledger : Ledger();
  const Ledger::State state = entry.earlier ? entry.earlier->state() : Ledger::State::kForeign;
  if (state != Ledger::State::kAsWritten && files.has(kSidecarEnding))
    sidecar.kept_aside.push_back(copy_aside(files.folder, files.sidecar(), state));
  for (const auto& [ending, digest] : sidecar.ledger.written) changes.try_emplace(ending);
  for (const char* ending : kLabelMapEndings) changes.try_emplace(ending);
  make_way(changes, files, sidecar, share.force);
  const bool had_maps = remove_replaced(changes, files);
  return {files, fs::remove(files.sidecar()) || had_maps};
}

/// Keeps aside what a later store would destroy, and drops the changes that would change nothing.
void prepare_to_store(const ScanFiles& files, Sidecar& sidecar, FileChanges& changes) {
  if (sidecar.state() == Ledger::State::kChanged)
    sidecar.kept_aside.push_back(copy_aside(files.folder, files.sidecar(), sidecar.state()));
  std::erase_if(changes, [&](const auto& entry) {
    const auto& [ending, change] = entry;
    const auto before = sidecar.ledger.written.find(ending);
    return change.file && files.has(ending) && before != sidecar.ledger.written.end() &&
           before->second == change.digest;
  });
  make_way(changes, files, sidecar, false);
}

void show(const FileChanges& changes, const ScanFiles& files) {
  for (const auto& [ending, change] : changes) {
    if (change.file) change.file->commit_as(files.path(ending));
  }
}

}  // namespace

std::vector<VolumeWriter*> ResultFiles::open(const MapName& name, Encoding encoding, Content content) {
  const auto& [suffix, grid] = name;
  std::vector<VolumeWriter*> writers;
  for (const std::string& ending : suffix == kLabelsSuffix ? label_maps_ : std::set{suffix + ".nii.gz"}) {
    const fs::path path = files_.path(ending);
    volumes_[ending] = ending == kSlicerEnding ? slicer_writer(path, scan_, tissues_, threads_)
                       : ending == kFijiEnding ? fiji_writer(path, scan_, tissues_, threads_)
                                               : nifti_writer(path, grid != nullptr ? *grid : scan_.geometry,
                                                              encoding, content, threads_);
    writers.push_back(volumes_[ending].get());
  }
  return writers;
}

VoxelSink ResultFiles::create(const MapName& name, Encoding encoding, Content content) {
  return [writers = open(name, encoding, content)](const void* voxels, std::size_t bytes) {
    for (VolumeWriter* writer : writers) writer->write(voxels, bytes);
  };
}

void ResultFiles::write_runs(const MapName& name, const LabelRuns& runs, Executor& threads) {
  for (VolumeWriter* writer : open(name, {VoxelType::kU8}, Content::kLabels)) {
    if (auto* gzip = dynamic_cast<GzipFile*>(writer)) {
      gzip->append(deflate_runs(runs, threads));
    } else {
      runs.stream(std::bind_front(&VolumeWriter::write, writer), threads);
    }
  }
}

FileChanges ResultFiles::finish(const report::Files& texts) {
  FileChanges changes;
  for (const auto& [ending, volume] : volumes_) changes[ending].file = {volume, &volume->finish()};
  for (const auto& [ending, text] : texts)
    changes[ending] = {hidden_file(files_.path(ending), text), digest_of_text(text)};
  parallel_for_in_order(threads_, std::ssize(changes), [&](i64 begin, i64 end) {
    for (i64 i = begin; i < end; ++i) {
      FileChange& change = std::next(changes.begin(), i)->second;
      change.file->sync();
      if (change.digest.empty()) change.digest = digest_of_files({change.file->temporary()});
    }
  });
  return changes;
}

void replace_results(const Share& share, Entry& entry, Placement& placement, Sidecar& sidecar,
                     FileChanges changes) {
  sidecar.labels.id = changes.at(kNiftiEnding).digest;
  // All workers and shards share the lock, so no sync is made under it. The loop repeats only if another
  // process stores results under the same name meanwhile.
  for (;;) {
    const auto [files, had_files] = clear_results(share, entry, placement, sidecar, changes);
    // The old sidecar and labels must be gone from the disk before any new file appears.
    if (had_files) sync_folders(files, changes);
    const std::shared_ptr<OutputFile> record = synced_record(files, sidecar);
    {
      const FileLock lock = lock_records(share.folder);
      placement.confirm(entry);
      if (entry.name.text != files.name || fs::exists(files.sidecar())) continue;
      fs::remove(files.failure());
      show(changes, files);
      record->commit();
    }
    return sync_folders(files, changes);
  }
}

void complete_results(const ScanFiles& files, Sidecar& sidecar, const Sidecar& made, FileChanges changes) {
  for (const auto& [ending, digest] : sidecar.ledger.written) {
    if (!is_label_map(ending)) changes.try_emplace(ending);
  }
  std::vector<std::string>& warnings = sidecar.record.warnings;
  std::erase(warnings, kNoRegions);
  std::erase(warnings, kNoStructures);
  std::erase(warnings, kNotForFmriprep);
  for (const std::string& warning : made.record.warnings) {
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
  sidecar.set_map_doubts(made.labels.map_doubts);
  sidecar.record.measurements = made.record.measurements;
  sidecar.settings = made.settings;
  sidecar.preview = made.preview;
  sidecar.labels.grid.tiff_is_reversed = made.labels.grid.tiff_is_reversed;
  sidecar.labels.awaits_scan = false;
  store(files, sidecar, std::move(changes));
}

void store(const ScanFiles& files, Sidecar& sidecar, FileChanges changes) {
  const std::string stored = sidecar.stored;
  const auto is_replaced = [&] { return read_whole_file(files.sidecar()) != stored; };
  {
    const FileLock lock = lock_records(files.folder);
    if (is_replaced()) return;
    prepare_to_store(files, sidecar, changes);
  }
  const std::shared_ptr<OutputFile> record = synced_record(files, sidecar);
  const FileLock lock = lock_records(files.folder);
  if (is_replaced()) {
    sidecar.stored = stored;
    return;
  }
  // The sidecar comes first here, since a label map that it does not list would count as a correction.
  remove_replaced(changes, files);
  record->commit();
  show(changes, files);
}

}  // namespace gpuseg
