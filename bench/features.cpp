// Times what follows the labelling: a head's structures, its registration to a template, and the comparison
// of a pair of teeth. Each starts from labels that are made beforehand.
#include "bench/bench.h"
#include "host/brain/structures.h"
#include "host/brain/template_space.h"
#include "host/change/change.h"
#include "host/phantom/brain_phantom.h"
#include "host/phantom/tooth_phantom.h"
#include "host/tooth/tooth.h"

namespace gpuseg::bench {
namespace {

using phantom::Phantom;

template <class T>
Output bytes_of_values(const std::vector<T>& values) {
  const auto* first = reinterpret_cast<const u8*>(values.data());
  return {first, first + values.size() * sizeof(T)};
}

/// Labels a head, and returns work that calls `run` on the result. `run` returns a volume.
template <class Run>
Loaded load_head(Executor& executor, const Phantom& head, const Run& run) {
  auto reader = head.reader();
  DeviceScan scan(executor, reader);
  StageTimes times;
  const auto labelled = std::make_shared<brain::Segmentation>(
      brain::segment(scan, nullptr, brain::Model::built_in(), false, times));
  const auto result = std::make_shared<decltype(run(*labelled))>();
  return {[=] { *result = run(*labelled); }, [=] { return bytes_of_values(result->download()); }};
}

void visit_heads(Executor& threads, const Visit& visit) {
  const Phantom head = phantom::make_head({}, threads);
  const auto structures = [](const brain::Segmentation& found) {
    return find_structures(found.brain, found.labels).value();
  };
  visit({"A head's structures, at 1 mm", std::ssize(head.scan), nullptr,
         [&](Executor& executor) { return load_head(executor, head, structures); }, 0, false});

  auto other = phantom::make_head({.seed = 2}, threads).reader();
  const brain::Template fixed(other, threads);
  const auto to_template = [&](const brain::Segmentation& found) {
    const auto fit =
        fixed.register_brain(outline_of(found.brain, found.labels, head.geometry.grid()).value());
    return brain::itk_displacements(fit.to_moving, fixed.geometry().grid());
  };
  visit({"A head to a template, at 1 mm", std::ssize(head.scan), nullptr,
         [&](Executor& executor) { return load_head(executor, head, to_template); }, 0, false});
}

change::Stage stage_of(const phantom::ToothSpec& spec, Executor& threads) {
  const Phantom tooth = phantom::make_tooth(spec, threads);
  auto reader = tooth.reader();
  DeviceScan scan(threads, reader);
  StageTimes times;
  Teeth teeth = measure_teeth(tooth::segment(
                                  scan, {}, [](double /*done*/) {}, times)
                                  .labels,
                              tooth.geometry, threads);
  return {tooth.geometry, std::move(teeth.labels.at(0)), LabelRuns(scan.size()),
          teeth.measurements.teeth.at(0)};
}

void visit_pair(Executor& threads, const Visit& visit) {
  const Float3 voxel_mm = all_axes(0.05F);
  const change::Stage before = stage_of({.voxel_mm = voxel_mm, .traits = {}}, threads);
  const change::Stage after =
      stage_of({.voxel_mm = voxel_mm, .traits = {.prepared = true}, .tilt_degrees = 15}, threads);
  const auto load = [&](Executor& executor) -> Loaded {
    const auto runs = std::make_shared<std::vector<Run>>();
    const auto compare = [&, runs] {
      const LabelRuns map = compare_stages(before, after, {}, executor).map;
      runs->resize(map.run_count());
      map.list_runs(runs->data());
    };
    return {compare, [runs] { return bytes_of_values(*runs); }};
  };
  visit({"A pair of teeth, at 0.05 mm", voxel_count(before.geometry.size), nullptr, load, 0, false});
}

}  // namespace

void feature_cases(Executor& threads, const Visit& visit) {
  visit_heads(threads, visit);
  visit_pair(threads, visit);
}

}  // namespace gpuseg::bench
