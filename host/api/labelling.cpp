// Implements the calls that label scans, into memory or into a result folder.
#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/core/memory.h"
#include "host/device/read_ahead.h"
#include "host/study/batch.h"
#include "host/study/brain_job.h"
#include "host/study/entries.h"
#include "host/study/scan_list.h"
#include "host/study/tooth_job.h"

namespace gpuseg {
namespace {

/// Collects a job's volumes for a Labelling.
class InMemory final : public Destination {
 public:
  /// If `gpu` is given, the volumes stay in that GPU's memory.
  InMemory(const Geometry& geometry, std::optional<int> gpu) : geometry_(geometry), gpu_(gpu) {}

  [[nodiscard]] bool wants_pictures() const override { return false; }
  void* memory_on_gpu(const MapName& name, VoxelType type, Content content) override {
    if (!gpu_) return nullptr;
    const i64 values = note_size(name, content);
    on_gpu_[name.suffix] =
        with_voxel_type(type, [&]<class T>(T) { return api::gpu_volume<T>(*gpu_, values); });
    return on_gpu_[name.suffix].voxels.get();
  }

  Labelling finish(Record record) {
    const Int3 size = geometry_.size;
    Labelling result{{size.x, size.y, size.z}, {}, std::move(labels_), {}, std::move(record)};
    if (geometry_.spacing_mm()) result.affine = to_rows(geometry_.nifti_grid().to_world);
    for (const auto& [suffix, map] : maps_) result.maps[suffix] = real_values(map.second, map.first);
    if (gpu_) result.gpu_labels = on_gpu_.extract(kLabelsSuffix).mapped();
    result.gpu_maps = std::move(on_gpu_);
    sizes_.erase(kLabelsSuffix);
    result.map_sizes = std::move(sizes_);
    result.template_affine = template_affine_;
    return result;
  }

 private:
  /// Notes a volume's size and place, and returns the number of its values.
  i64 note_size(const MapName& name, Content content) {
    const Int3 size = (name.grid != nullptr ? *name.grid : geometry_).size;
    if (name.grid != nullptr) template_affine_ = to_rows(name.grid->nifti_grid().to_world);
    sizes_[name.suffix] = {size.x, size.y, size.z, components_of(content)};
    return voxel_count(size) * components_of(content);
  }

  /// Memory for the labels is taken only now, once the scan has proved to be what its header claims.
  VoxelSink create(const MapName& name, Encoding encoding, Content content) override {
    const std::string& suffix = name.suffix;
    std::vector<u8>& voxels = suffix == kLabelsSuffix ? labels_ : (maps_[suffix] = {encoding, {}}).second;
    reserve_huge(voxels, note_size(name, content) * bytes_of(encoding.type));
    return [&voxels](const void* more, std::size_t bytes) {
      voxels.insert(voxels.end(), static_cast<const u8*>(more), static_cast<const u8*>(more) + bytes);
    };
  }

  Geometry geometry_;
  std::optional<int> gpu_;
  std::map<std::string, GpuVolume> on_gpu_;
  std::map<std::string, std::array<i64, 4>> sizes_;
  std::optional<Affine> template_affine_;
  std::vector<u8> labels_;
  std::map<std::string, std::pair<Encoding, std::vector<u8>>> maps_;
};

BrainJob brain_job(const BrainSettings& settings, const Session& session) {
  return {settings,
          [&session](const Scan& scan, const char* role) { return api::source_of(scan, role, session); },
          threads_of(session)};
}

Labelling label_one(const Job& job, const Scan& scan, const Session& session) {
  const auto progress = [&](double done) { api::report_progress(session, {"labelling", done}); };
  const ScanSource source = api::source_of(scan, "the scan", session);
  const std::optional<int> gpu = api::gpu_of(scan);
  std::unique_ptr<ScanReader> opened;
  Labelling result;
  const auto work = [&](Executor& executor, const Device& device) {
    result = with_error_context(source.name, [&] {
      const std::unique_ptr<ScanReader> reader = opened ? std::move(opened) : source.make_reader();
      const Geometry stated = job.apply_spacing(*reader);
      InMemory volumes(reader->header().geometry, gpu);
      Task task{executor, *reader, stated, volumes, progress};
      task.compute = [&](std::size_t /*bytes*/, const Processor::Work& more) { more(executor, device); };
      JobResult labelled = job.run(task, device)(executor.host());
      add_failed_checks(labelled.record, labelled.doubts);
      add_failed_checks(labelled.record, labelled.map_doubts);
      return volumes.finish(std::move(labelled.record));
    });
  };
  const auto read_meanwhile = [&](const std::function<bool()>& is_ready) {
    if (!std::holds_alternative<Array>(scan))
      opened = open_ahead(source.make_reader, threads_of(session), is_ready);
  };
  if (gpu) {
    api::run_beside_input(*gpu, session, work);
  } else {
    const Workload workload = Workload::of_scans(1, api::rough_bytes(scan));
    api::run_on(api::devices_of(session, 1, workload, read_meanwhile).front(), session, work);
  }
  progress(1);
  return result;
}

std::vector<Outcome> label_share(const Job& job, const Share& share, const Session& session,
                                 Pairs* pairs = nullptr) {
  check_share(share);
  const auto choose = std::bind_front(api::devices_of, std::cref(session), share.all_gpus ? SIZE_MAX : 1);
  std::vector<Outcome> outcomes = run_batch(job, share, choose, session, {}, pairs);
  throw_if_stopped(session.stop);
  return outcomes;
}

}  // namespace

Labelling label_tooth(const Scan& scan, const ToothSettings& settings, const Session& session) try {
  return label_one(ToothJob(settings), scan, session);
} catch (...) {
  api::rethrow_typed();
}

Labelling label_brain(const Scan& scan, const BrainSettings& settings, const Session& session) try {
  return label_one(brain_job(settings, session), scan, session);
} catch (...) {
  api::rethrow_typed();
}

std::vector<Outcome> label_teeth(const Share& share, const ToothSettings& settings,
                                 const Session& session) try {
  if (!settings.measures) throw SettingError("measures", "a study's table and report need them");
  return label_share(ToothJob(settings), share, session);
} catch (...) {
  api::rethrow_typed();
}

std::vector<Outcome> label_brains(const Share& share, const BrainSettings& settings,
                                  const Session& session) try {
  for (const auto& [name, file] : {std::pair{"mask", &settings.mask},
                                   {"template", &settings.template_image},
                                   {"atlas", &settings.atlas}}) {
    if (*file && !std::holds_alternative<std::filesystem::path>(**file))
      throw SettingError(name, "a study's must be a file with a header, so that its results can name it");
  }
  return label_share(brain_job(settings, session), share, session);
} catch (...) {
  api::rethrow_typed();
}

ChangeStudy study_changes(const std::vector<Stages>& teeth, const Share& share,
                          const ChangeSettings& settings, const Session& session) try {
  if (settings.tolerance_mm) require_range("tolerance", *settings.tolerance_mm, 1e-3, 1);
  if (teeth.empty() || std::ranges::any_of(teeth, [](const Stages& tooth) { return tooth.size() < 2; }))
    throw input_error("each tooth needs a scan before its treatment, and one after");
  Share own = share;
  own.scans = joined(teeth);
  ToothSettings with_cracks = settings.tooth;
  with_cracks.cracks = with_cracks.measures = true;
  Pairs pairs(teeth, settings);
  std::vector<Outcome> scans = label_share(ToothJob(with_cracks), own, session, &pairs);
  return {std::move(scans), pairs.changes()};
} catch (...) {
  api::rethrow_typed();
}

std::vector<Stages> read_pair_table(const std::filesystem::path& file) try {
  return with_error_context(file, [&] { return stages_listed_in(file); });
} catch (...) {
  api::rethrow_typed();
}

std::vector<std::filesystem::path> list_scans(const Share& share, Anatomy job) try {
  std::vector<std::filesystem::path> scans;
  for (const Entry& entry : list_entries(share, job == Anatomy::kBrain).entries) scans.push_back(entry.scan);
  return scans;
} catch (...) {
  api::rethrow_typed();
}

std::vector<std::filesystem::path> read_scan_list(const std::filesystem::path& file) try {
  return with_error_context(file, [&] { return scans_listed_in(file); });
} catch (...) {
  api::rethrow_typed();
}

}  // namespace gpuseg
