// The two jobs, into memory or into a result folder.
#include "host/api/session.h"
#include "host/api/sources.h"
#include "host/study/batch.h"
#include "host/study/brain_job.h"
#include "host/study/tooth_job.h"

namespace gpuseg {
namespace {

ToothJob job_for(const ToothSettings& settings) {
  tooth::Options options;
  if (settings.method == "paper") {
    options.paper.emplace();
  } else if (settings.method != "default") {
    throw input_error("method: expected default or paper, not '{}'", settings.method);
  }
  if (!settings.levels.empty())
    options.levels = concerning("levels", [&] { return tooth::Levels::from(settings.levels); });
  return ToothJob(options);
}

BrainJob job_for(const BrainSettings& settings, const Session& session) {
  const auto mask =
      settings.mask ? std::optional(api::source_of(*settings.mask, "the mask", session)) : std::nullopt;
  return BrainJob({mask, settings.model, settings.probabilities});
}

VoxelSink appending_to(std::vector<u8>& all) {
  return [&all](const void* voxels, std::size_t bytes) {
    all.insert(all.end(), static_cast<const u8*>(voxels), static_cast<const u8*>(voxels) + bytes);
  };
}

Labelling label_on(Executor& executor, const std::string& device, const Job& job, ScanReader& scan,
                   const std::optional<Spacing>& spacing_mm) {
  const Geometry stated = scan.header().geometry;
  if (spacing_mm) scan.set_spacing(*spacing_mm);
  const Geometry& geometry = scan.header().geometry;
  Labelling result;
  result.size = {geometry.size.x, geometry.size.y, geometry.size.z};
  if (geometry.spacing_mm()) result.affine = geometry.voxel_to_world();

  // Memory for the labels is taken only once the scan has proved to be what its header claims.
  const auto write_labels = [&](const void* labels, std::size_t bytes) {
    result.labels.reserve(voxel_count(geometry.size));
    appending_to(result.labels)(labels, bytes);
  };
  std::map<std::string, std::pair<Encoding, std::vector<u8>>> maps;
  const auto create = [&](const std::string& suffix, Encoding encoding, Content /*content*/) {
    maps[suffix].first = encoding;
    return appending_to(maps[suffix].second);
  };
  StageTimes times;
  result.record = to_text(
      perform(job, {executor, scan, stated, write_labels, create, [](double /*done*/) {}, false, times},
              device)
          .record,
      -1);
  for (const auto& [suffix, map] : maps) result.maps[suffix] = real_values(map.second, map.first);
  return result;
}

Labelling label_one(const Job& job, const Scan& scan, const std::optional<Spacing>& spacing_mm,
                    const Session& session) {
  api::checked_spacing(spacing_mm);
  Labelling result;
  api::run_in(session, [&](Executor& executor, const std::string& device) {
    result = api::source_of(scan, "the scan", session).with_reader([&](ScanReader& reader) {
      return label_on(executor, device, job, reader, spacing_mm);
    });
  });
  return result;
}

struct OutcomeList final : BatchListener {
  Json list = Json::array();

  void finished(const Outcome& outcome) override {
    using Status = Outcome::Status;
    list.push_back({{"input", outcome.scan.string()},
                    {"name", outcome.name},
                    {"status", outcome.status == Status::kLabelled     ? "labelled"
                               : outcome.status == Status::kDoneBefore ? "done before"
                                                                       : "failed"}});
    if (outcome.status == Status::kFailed) list.back()["cause"] = outcome.cause;
  }
};

std::string label_share(const Job& job, const Share& share, const std::optional<Spacing>& spacing_mm,
                        const Session& session) {
  if (share.shard < 1 || share.shard > share.shards)
    throw input_error("there is no shard {} of {}: they count from 1", share.shard, share.shards);
  const BatchOptions options{.scans = share.scans,
                             .folder = share.folder,
                             .spacing_mm = api::checked_spacing(spacing_mm),
                             .force = share.force,
                             .formats = ExtraFormats::named(share.formats),
                             .shard = share.shard - 1,
                             .shards = share.shards,
                             .stop = session.stop};
  OutcomeList outcomes;
  run_batch(job, options, {api::device_of(session)}, outcomes);
  api::throw_if_stopped(session.stop);
  return to_text(outcomes.list, -1);
}

}  // namespace

Labelling label_tooth(const Scan& scan, const ToothSettings& settings, const Session& session) {
  return label_one(job_for(settings), scan, settings.spacing_mm, session);
}

Labelling label_brain(const Scan& scan, const BrainSettings& settings, const Session& session) {
  return label_one(job_for(settings, session), scan, settings.spacing_mm, session);
}

std::string label_teeth(const Share& share, const ToothSettings& settings, const Session& session) {
  return label_share(job_for(settings), share, settings.spacing_mm, session);
}

std::string label_brains(const Share& share, const BrainSettings& settings, const Session& session) {
  if (settings.mask && std::holds_alternative<Array>(*settings.mask))
    throw input_error("a study's mask must be a file, so that its results can name it");
  return label_share(job_for(settings, session), share, settings.spacing_mm, session);
}

}  // namespace gpuseg
