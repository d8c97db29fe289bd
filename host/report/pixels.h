// These helpers place the pixels of an atlas, and give them greys and labels.
#pragma once

#include "gpuseg/results.h"
#include "host/labels/device_runs.h"
#include "host/measure/space.h"
#include "kernels/core/loops.h"
#include "kernels/image/atlas.h"

namespace gpuseg::report {

struct GreyWindow {
  double black, white;  // These are values of the scan.
};

/// Black lies a tenth of dentine's contrast below the background. White lies a quarter of it above the
/// enamel, or above the dentine if there is no enamel.
inline GreyWindow window_for(const ToothLevels& levels) {
  const double contrast = levels.dentine - levels.background;
  return {levels.background - contrast / 10, levels.enamel.value_or(levels.dentine) + contrast / 4};
}

/// Returns the same slices in the voxels to which `map` leads the scan's.
inline Atlas moved(Atlas atlas, const AffineTransform& map) {
  for (SliceStack& stack : atlas.stacks) {
    stack.origin = mapped(map, stack.origin);
    for (Float3* step : {&stack.right, &stack.down, &stack.step})
      *step = to_float(map.vector(to_double(*step)));
  }
  return atlas;
}

/// Returns the label at each pixel of an atlas. The parts together hold the labels. Waits for the GPU.
inline std::vector<u8> labels_on(const Atlas& atlas, std::span<const LabelRuns> parts, Executor& executor) {
  auto pixels = Volume<u8>::zeros(executor, atlas.size);
  for (const LabelRuns& part : parts) {
    const DeviceRuns runs(part, executor);
    for_each(executor, atlas.size, LabelAtlas{atlas, runs.view(), pixels.view()});
  }
  return pixels.download();
}

}  // namespace gpuseg::report
