#include "host/change/change.h"

#include "host/change/canal_walls.h"
#include "host/change/motion.h"
#include "host/change/transportation.h"
#include "host/measure/volumes.h"

namespace gpuseg::change {
namespace {

std::vector<Patch> carried(std::vector<Patch> patches, const AffineTransform& motion) {
  for (Patch& patch : patches) {
    patch.centre = mapped(motion, patch.centre);
    patch.normal = to_float(motion.vector(to_double(patch.normal)));
  }
  return patches;
}

/// Returns a canal's results, from the tallies of its three thirds.
CanalChange describe(const Polyline& line, std::span<Tally> thirds, std::vector<ChangeLevel> levels,
                     const PlacedStage& before) {
  constexpr std::array kNames{"coronal", "middle", "apical"};
  for (const ChangeLevel& level : levels)
    thirds[2 - static_cast<int>(3 * level.from_apex_mm.value_or(0) / line.length())].levels.push_back(level);
  const auto end = [&](int i) {
    return in_nifti_world(line.at(line.length() * static_cast<float>(i) / 3), before);
  };
  CanalChange canal;
  Tally whole;
  for (int i = 0; i < 3; ++i) {
    canal.thirds.push_back({kNames[i], thirds[i].measures(), {end(i), end(i + 1)}});
    whole.merge(thirds[i]);
  }
  canal.measures = whole.measures();
  canal.levels = std::move(levels);
  return canal;
}

std::vector<std::string> implausible_changes(const Change& change) {
  constexpr double kMostDebrisPercent = 30;
  const ChangeMeasures& measures = change.measures;
  if (!measures.volume_before_mm3)
    return {"the scans share no root canal, so nothing is measured in the canals"};
  if (measures.debris_percent > kMostDebrisPercent && measures.debris_mm3 > measures.removed_mm3)
    return {fmt::format(
        "{:.0f}% of the canals has become hard tissue; make sure that the earlier scan is named first",
        measures.debris_percent.value_or(0))};
  return {};
}

}  // namespace

Result compare_stages(const Stage& before, const Stage& after, std::optional<double> tolerance_mm,
                      Executor& executor) {
  if (!before.geometry.spacing_mm() || !after.geometry.spacing_mm())
    throw input_error("the {} scan states no voxel size; give it with `spacing`",
                      before.geometry.spacing_mm() ? "later" : "earlier");
  Executor& threads = executor.host();
  ToothShape shape = find_shape({before.labels, executor}, before.geometry.grid());
  const FramedTooth later_shape = find_frame({after.labels, executor}, after.geometry.grid());
  const Motion motion = find_motion({before.labels, shape}, {after.labels, later_shape}, executor);
  const PlacedStage earlier(before, shape.frame.voxels.to_world, threads);
  const PlacedStage later(after, motion.to_before * later_shape.frame.voxels.to_world, threads);
  const auto tolerance = static_cast<float>(tolerance_mm.value_or(max(earlier.voxel(), later.voxel())));

  ChangeMap map = map_changes(earlier, later, shape.frame.unit, threads);
  const Thirds thirds(shape);
  Tallies tallies(thirds.count());
  add_volumes(map, earlier, later, thirds, tallies);
  add_surfaces(earlier, later, tolerance, thirds, tallies);
  const auto& patches = later_shape.patches.of;
  set_thinnest_walls(earlier, later,
                     carried(joined<Patch>({patches[kOpening], patches[kOuterFilling]}), motion.to_before),
                     shape, thirds, tallies);
  const std::vector<MainCanal>& canals = shape.system.canals;
  auto levels = parallel_map(threads, std::ssize(canals),
                             [&](int i) { return levels_of(canals[i], shape, earlier, later, tolerance); });

  Change change;
  for (std::size_t i = 0; i < canals.size(); ++i) {
    CanalChange canal =
        describe(canals[i].course.line, std::span(tallies).subspan(3 * i, 3), std::move(levels[i]), earlier);
    canal.root = canals[i].root + 1;
    canal.canal = 1 + static_cast<int>(std::ranges::count(change.canals, canal.root, &CanalChange::root));
    change.canals.push_back(std::move(canal));
  }
  Tally whole;
  for (const Tally& third : tallies) whole.merge(third);
  change.measures = whole.measures();
  change.measures.new_cracks = static_cast<int>(map.new_cracks.size());
  const AffineTransform to_later_voxels = later.grid().to_world.inverse() * earlier.grid().to_world;
  change.transform = to_rows(after.geometry.nifti_grid().to_world * to_later_voxels *
                             before.geometry.nifti_grid().to_world.inverse());
  change.matched_percent = rounded(100 * motion.matched);
  change.untouched_tolerance_mm = rounded(tolerance);
  change.warnings = joined<std::string>({motion.doubts, implausible_changes(change)});
  return {std::move(change), std::move(map.labels), std::move(shape),
          carried(later_shape.patches.canal_walls(), motion.to_before), to_later_voxels};
}

}  // namespace gpuseg::change
