// The calls that label scans, into memory or into a result folder.
#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/study/batch.h"
#include "host/study/brain_job.h"
#include "host/study/scan_list.h"
#include "host/study/tooth_job.h"

namespace gpuseg {
namespace {

/// Collects a job's volumes for a Labelling.
class InMemory final : public Destination {
 public:
  explicit InMemory(const Geometry& geometry) : geometry_(geometry) {}

  /// Memory for the labels is taken only now, once the scan has proved to be what its header claims.
  void write_labels(const void* labels, std::size_t bytes) override {
    labels_.reserve(voxel_count(geometry_.size));
    append(labels_, labels, bytes);
  }
  VoxelSink create(const std::string& suffix, Encoding encoding, Content /*content*/) override {
    maps_[suffix].first = encoding;
    return std::bind_front(append, std::ref(maps_[suffix].second));
  }
  [[nodiscard]] bool wants_pictures() const override { return false; }

  Labelling finish(Record record) {
    const Int3 size = geometry_.size;
    Labelling result{{size.x, size.y, size.z}, {}, std::move(labels_), {}, std::move(record)};
    if (geometry_.spacing_mm()) result.affine = geometry_.voxel_to_world();
    for (const auto& [suffix, map] : maps_) result.maps[suffix] = real_values(map.second, map.first);
    return result;
  }

 private:
  static void append(std::vector<u8>& all, const void* voxels, std::size_t bytes) {
    all.insert(all.end(), static_cast<const u8*>(voxels), static_cast<const u8*>(voxels) + bytes);
  }

  Geometry geometry_;
  std::vector<u8> labels_;
  std::map<std::string, std::pair<Encoding, std::vector<u8>>> maps_;
};

BrainJob brain_job(const BrainSettings& settings, const Session& session) {
  return {settings, [&session](const Scan& mask) { return api::source_of(mask, "the mask", session); }};
}

Labelling label_one(const Job& job, const Scan& scan, const Session& session) {
  const auto progress = [&](double done) { api::report_progress(session, {"labelling", done}); };
  Labelling result;
  api::run_in(session, [&](Executor& executor, const Device& device) {
    result = api::source_of(scan, "the scan", session).with_reader([&](ScanReader& reader) {
      const Geometry stated = job.apply_spacing(reader);
      InMemory volumes(reader.header().geometry);
      return volumes.finish(job.run({executor, reader, stated, volumes, progress}, device).record);
    });
  });
  progress(1);
  return result;
}

std::vector<Outcome> label_share(const Job& job, const Share& share, const Session& session) {
  check_share(share);
  std::vector<Outcome> outcomes =
      run_batch(job, share, api::devices_of(session, share.all_gpus ? SIZE_MAX : 1), session);
  api::throw_if_stopped(session.stop);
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
  return label_share(ToothJob(settings), share, session);
} catch (...) {
  api::rethrow_typed();
}

std::vector<Outcome> label_brains(const Share& share, const BrainSettings& settings,
                                  const Session& session) try {
  if (settings.mask && !std::holds_alternative<std::filesystem::path>(*settings.mask))
    throw SettingError("mask", "a study's must be a file with a header, so that its results can name it");
  return label_share(brain_job(settings, session), share, session);
} catch (...) {
  api::rethrow_typed();
}

std::vector<std::filesystem::path> read_scan_list(const std::filesystem::path& file) try {
  return with_error_context(file, [&] { return scans_listed_in(file); });
} catch (...) {
  api::rethrow_typed();
}

}  // namespace gpuseg
