#include "host/study/tooth_job.h"

#include "host/measure/records.h"
#include "host/report/previews.h"
#include "host/tooth/separation.h"

namespace gpuseg {
namespace {

Json levels_json(const tooth::Levels& levels) {
  return {{"background", levels.background},
          {"pulp", levels.pulp},
          {"dentine", levels.dentine},
          {"enamel", or_null(levels.enamel)},
          {"filling", or_null(levels.filling)}};
}

}  // namespace

Json ToothJob::settings() const {
  Json json{{"job", "tooth"},
            {"method", options_.paper ? "paper" : "default"},
            {"levels", options_.levels ? levels_json(*options_.levels) : Json()}};
  if (!options_.use_level_set) json["without"].push_back("gfrls");
  if (!options_.use_network) json["without"].push_back("pcnn");
  if (const auto& paper = options_.paper) {
    const GfrlsParameters& l = options_.level_set;
    const PcnnParameters& n = options_.network;
    json["seed_point"] = paper->seed ? to_json(*paper->seed) : Json();
    json["radius"] = or_null(paper->radius);
    json["enamel_threshold"] = or_null(paper->enamel_threshold);
    json["erosion"] = paper->erosion;
    json["gfrls"] = {{"alpha", l.alpha}, {"sigma", l.sigma}, {"iterations", l.max_iterations}};
    json["pcnn"] = {{"decays", {n.feeding_decay, n.linking_decay, n.threshold_decay}},
                    {"gains", {n.feeding_gain, n.linking_gain, n.threshold_gain}},
                    {"beta", n.linking_strength},
                    {"levels", n.levels},
                    {"iterations", n.iterations}};
  }
  return json;
}

std::size_t ToothJob::memory_bytes(const ScanHeader& scan) const {
  constexpr i64 kBytesPerOverviewVoxel = 28;
  return min(scan.slice_bytes() * scan.geometry.size.z, DeviceScan::kResidentBytes) +
         kBytesPerOverviewVoxel * min(voxel_count(scan.geometry.size), options_.max_overview_voxels);
}

Findings ToothJob::run(const Task& task) const {
  DeviceScan scan(task.executor, task.scan);
  task.times.finish("read");
  const Geometry& geometry = scan.header().geometry;
  LabelRuns labels(geometry.size);
  const auto sink = [&](std::span<const u8> slab) {
    task.executor.parallel_for(2, [&](i64 begin, i64 end) {
      if (begin == 0) task.write_labels(slab.data(), slab.size());
      if (end == 2) labels.append(slab);
    });
  };
  const tooth::Result result = tooth::segment(scan, options_, sink, task.progress, task.times);

  const std::vector<i64> counts = labels.counts();
  const std::vector<LabelRuns> teeth = separate_teeth(std::move(labels), result.owners);
  const std::vector<ToothShape> shapes = shapes_of(teeth, geometry.voxel_shape(), task.executor);
  Findings findings{tooth_record(geometry, counts, teeth, shapes), result.warnings, {}};
  const tooth::Estimates& e = result.estimates;
  findings.record["estimated"] = {
      {"levels", levels_json(e.levels)}, {"noise", e.noise},
      {"blur_voxels", e.blur},           {"overview_bin", to_json(e.bin)},
      {"crop", to_json(e.crop)},         {"gfrls_iterations", e.level_set_iterations}};
  task.times.finish("measure");
  if (task.draws) {
    findings.record["preview"] = report::preview_teeth(result, teeth, shapes, geometry, findings.pictures);
    task.times.finish("draw");
  }
  return findings;
}

}  // namespace gpuseg
