#include "host/tooth/quality_checks.h"

#include <fmt/format.h>

#include "host/core/error.h"
#include "kernels/tooth/cells.h"

namespace gpuseg::tooth {
namespace {

constexpr struct {
  double unsure = 0.12;        // of the teeth's cells
  double no_tooth = 0.24;      // twice that
  double ambiguous = 0.02;     // the same
  double misfits = 0.06;       // of dentine's core
  float misfit = 0.3F;         // of the contrast
  float filling_step = 0.15F;  // between enamel and a filling, as a share of the contrast
  float coarsest = 0.7F;       // the scan's voxels in a cell: about 0.4 mm for a molar
  float cut_cells = 12;        // the area of a cut, in cells: about 1 mm²
  float levels = 0.2F;         // between the given and the measured dentine, as a share of the contrast
} kLimits;

double share(int part, int whole) { return static_cast<double>(part) / max(whole, 1); }

/// Whether hard tissue reaches the scan's faces or its padding.
bool is_cut(const Plan& plan, float cell, const DeviceScan& scan) {
  if (!plan.hard) return false;
  const Overview& overview = plan.overview;
  Executor& executor = overview.executor();
  const Int3 size = overview.box.size();
  const bool may_lack_data = !std::isnan(overview.padding) || scan.header().encoding.type == VoxelType::kF32;
  const Box inner =
      Box::whole(ceil_div(scan.size(), overview.bin)).grown(-1).moved(Int3{} - overview.box.low);
  // A block that the padding's edge runs through is not marked as padding. Single voxels of the specimen may
  // have the padding's value by chance.
  const int reach = overview.bin == all_axes(1) ? 1 : 2;
  Mask clear = box_mask(executor, size, inner.clipped(Box::whole(size)));
  if (may_lack_data) clear = clear - dilate(erode(~intensities_from(overview.intensities, 1), 1), reach + 1);
  const i64 touching = measure(*plan.hard - clear)->voxels;
  const Float3 sides = overview.voxel_sides * to_float(overview.bin);
  return static_cast<float>(touching) * sides.x * sides.y > kLimits.cut_cells * square(cell);
}

}  // namespace

std::vector<std::string> check_quality(const Recognition& found, const Plan& plan, const DeviceScan& scan) {
  const NetworkView& view = found.view;
  const Pending<CellCounts> pending =
      reduce(view.teeth.executor(), view.teeth.view(),
             CountCells{view.probabilities.view(), view.cores.view(), view.intensities.view(),
                        nearest_int(found.dentine()), nearest_int(kLimits.misfit * found.contrast())});
  const bool cut = is_cut(plan, view.grid.cell, scan);
  const CellCounts counts = *pending;
  const Float3 sides = plan.overview.voxel_sides;
  const bool coarse = view.grid.cell / max(sides.x, max(sides.y, sides.z)) < kLimits.coarsest;
  const double unsure = share(counts.unsure, counts.cells);
  // At some scale, the network sees teeth in the texture of anything.
  if (unsure > kLimits.no_tooth || (found.hard_to_find && (coarse || unsure > kLimits.unsure)))
    throw input_error("shows no tooth: what it shows has no clear enamel, dentine and pulp");
  std::vector<std::string> doubts;
  const auto doubt = [&](bool holds, const char* reason) {
    if (holds) doubts.emplace_back(reason);
  };
  doubt(!found.settled || unsure > kLimits.unsure,
        "the tissues were hard to recognise; check that this is a CT scan of extracted teeth, and look at "
        "all the labels");
  const std::optional<float> enamel = view.levels[kEnamel];
  const std::optional<float> filling = view.levels[kFilling];
  doubt(share(counts.ambiguous, counts.cells) > kLimits.ambiguous ||
            (enamel && filling && *filling - *enamel < kLimits.filling_step * found.contrast()),
        "enamel and a filling are hard to tell apart; look at the labels of both");
  doubt(share(counts.misfits, counts.dentine) > kLimits.misfits,
        "the dentine is uneven, as from streaks or decay; look at its labels and at the pulp's wall");
  doubt(
      coarse,
      "the voxels are too coarse to show thin canals and enamel; look at the pulp's and the enamel's labels");
  doubt(cut, "the field of view cuts a tooth, so its volumes are too small; look at the scan's edges");
  const double measured = found.overview.scale.value_of(found.dentine());
  if (std::abs(plan.estimates.levels.dentine - measured) >
      kLimits.levels * found.contrast() * found.overview.scale.step())
    doubts.push_back(fmt::format(
        "dentine is at {:.4g}, far from its level in --levels; look at the surface and the pulp's wall",
        measured));
  return doubts;
}

}  // namespace gpuseg::tooth
