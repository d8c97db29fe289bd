#include "host/api/self_check.h"

#include <algorithm>

#include "host/brain/brain.h"
#include "host/phantom/brain_phantom.h"
#include "host/phantom/tooth_phantom.h"

namespace gpuseg {
namespace {

template <class Label>
DeviceCheck check(const char* pipeline, const phantom::Phantom& phantom, Executor& baseline, Executor& tested,
                  const Label& label) {
  // The check fails unless every tissue's Dice score exceeds this. Both phantoms score well above it.
  constexpr double kMinDice = 0.7;
  auto scan = phantom.reader();
  const std::vector<u8> expected = label(baseline, scan);
  const std::vector<u8> found = label(tested, scan);
  DeviceCheck result{pipeline, 0,
                     std::min({dice(found, phantom.truth, 1), dice(found, phantom.truth, 2),
                               dice(found, phantom.truth, 3)})};
  for (std::size_t i = 0; i < found.size(); ++i) result.differing_voxels += found[i] != expected[i] ? 1 : 0;
  result.passed = result.differing_voxels == 0 && result.worst_dice > kMinDice;
  return result;
}

}  // namespace

LabelledTooth label_tooth(Executor& executor, ScanReader& scan, const tooth::Options& options,
                          std::size_t resident_bytes) {
  DeviceScan loaded(executor, scan, resident_bytes);
  StageTimes times;
  LabelledTooth out{std::vector<u8>(voxel_count(loaded.size())), tooth::segment(
                                                                     loaded, options, [](double) {}, times)};
  out.result.labels.decode(0, {out.labels.data(), loaded.size()}, executor);
  // The binned copy of the scan is freed here, since it must not outlive its executor.
  out.result.overview = {};
  return out;
}

std::vector<u8> label_brain(Executor& executor, ScanReader& scan, const brain::Model& model) {
  DeviceScan loaded(executor, scan);
  StageTimes times;
  return brain::segment(loaded, nullptr, model, false, times).label_map().download();
}

std::vector<DeviceCheck> check_against(Executor& baseline, Executor& tested) {
  phantom::ToothSpec tooth;
  tooth.voxel_mm = all_axes(0.2F);
  phantom::BrainSpec brain;
  brain.voxel_mm = all_axes(2.0F);
  return {check("tooth", phantom::make_tooth(tooth, baseline), baseline, tested,
                [](Executor& executor, ScanReader& scan) { return label_tooth(executor, scan).labels; }),
          check("brain", phantom::make_brain(brain, baseline), baseline, tested,
                [](Executor& executor, ScanReader& scan) { return label_brain(executor, scan); })};
}

}  // namespace gpuseg
