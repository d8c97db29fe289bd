// Draws the report's pictures of one scan.
#pragma once

#include <map>

#include "host/brain/brain.h"
#include "host/measure/tooth_measures.h"
#include "host/report/preview.h"
#include "host/tooth/tooth.h"

namespace gpuseg::report {

/// The bytes of some files, keyed by the endings of their names.
using Files = std::map<std::string, std::string>;

struct Drawing {
  std::optional<Preview> preview;
  Files files;
};

/// `cracks` is null, or a mask that is drawn over the labels.
Drawing draw_teeth(const tooth::Result& result, const Teeth& teeth, const Geometry& geometry,
                   const Record& record, const LabelRuns* cracks);

/// Draws slices of the scan before bias correction, with some of what lies around the brain. `scan` and
/// `labels` are in the host's memory, and the overlays lie on their grid.
Drawing draw_brain(const StoredView& scan, View<const u8> labels, const Overlays& overlays,
                   const Geometry& geometry, const brain::PreprocessedBrain& brain, const Record& record);

/// Draws again the files that change when labels are corrected. `parts` together hold the labels, and `teeth`
/// may be empty.
Files redraw(const Preview& preview, std::span<const LabelRuns> parts, const std::vector<ToothShape>& teeth,
             const Record& record, Executor& threads, const LabelRuns* cracks = nullptr);

}  // namespace gpuseg::report
