#include "host/tooth/quality_checks.h"

#include <fmt/format.h>

#include "host/core/error.h"
#include "kernels/tooth/cells.h"

namespace gpuseg::tooth {
namespace {

/// A scan gets the status `check` when it passes one of these limits.
constexpr struct {
  /// At most this share of the teeth's cells may have no tissue that is clearly the likeliest.
  double unsure = 0.12;
  /// A scan in which more than this share of the teeth's cells have no clear tissue is refused.
  double no_tooth = 0.24;
  /// At most this share of the teeth's cells may be in doubt between enamel and a filling.
  double ambiguous = 0.02;
  /// At most this share of the cells well inside the dentine may be far from dentine's typical intensity.
  double misfits = 0.06;
  /// A cell is far from dentine's typical intensity if it differs by this share of the contrast with air.
  float misfit = 0.3F;
  /// A filling must be brighter than enamel by this share of the contrast between dentine and air.
  float filling_step = 0.15F;
  /// A cell must span at least this many voxels. The voxels of a molar are then at most about 0.4 mm wide.
  float coarsest = 0.7F;
  /// A tooth is cut if it meets the scan's edge over more than this many cells' faces, which is about 1 mm².
  float cut_cells = 12;
  /// Dentine's intensity in the user's `levels` may miss the measured one by this share of the contrast.
  float levels = 0.2F;
} kLimits;

double share(int part, int whole) { return static_cast<double>(part) / max(whole, 1); }

/// Whether hard tissue reaches the scan's faces or its padding.
bool is_cut(const Plan& plan, float cell, const DeviceScan& scan) {
  if (!plan.hard) return false;
  const Overview& overview = plan.overview;
  Executor& executor = overview.executor();
  const Int3 size = overview.size();
  const bool may_lack_data = !std::isnan(overview.padding) || scan.header().encoding.type == VoxelType::kF32;
  const Box inner = covering(overview.scan, overview.grid).grown(-1);
  // A block that the padding's edge runs through is not marked as padding. Single voxels of the specimen may
  // have the padding's value by chance.
  const int reach = overview.bin() == all_axes(1) ? 1 : 2;
  Mask clear = box_mask(executor, size, inner.clipped(Box::whole(size)));
  if (may_lack_data) clear = clear - dilate(erode(~intensities_from(overview, 1), 1), reach + 1);
  const i64 touching = measure(*plan.hard - clear)->voxels;
  const Float3 sides = to_float(overview.grid.spacing());
  return static_cast<float>(touching) * sides.x * sides.y > kLimits.cut_cells * square(cell);
}

}  // namespace

std::vector<std::string> check_quality(const Recognition& found, const Plan& plan, const DeviceScan& scan) {
  const UnetPass& unet = found.unet;
  const Pending<CellCounts> pending =
      reduce(unet.teeth.executor(), unet.teeth.view(),
             CountCells{unet.probabilities.view(), unet.cores.view(), unet.intensities.view(),
                        nearest_int(found.dentine()), nearest_int(kLimits.misfit * found.contrast())});
  const bool cut = is_cut(plan, cell_size(unet.grid), scan);
  const CellCounts counts = *pending;
  const bool coarse = cell_size(unet.grid) / largest(voxel_shape(plan.overview.scan)) < kLimits.coarsest;
  const double unsure = share(counts.unsure, counts.cells);
  // At some scale, the U-Net sees teeth in the texture of anything.
  if (unsure > kLimits.no_tooth || (found.hard_to_find && (coarse || unsure > kLimits.unsure)))
    throw input_error("shows no tooth: what it shows has no clear enamel, dentine and pulp");
  std::vector<std::string> failed;
  const auto fail_if = [&](bool holds, const char* reason) {
    if (holds) failed.emplace_back(reason);
  };
  fail_if(!found.settled || unsure > kLimits.unsure,
          "the tissues were hard to recognise; check that this is a CT scan of extracted teeth, and look at "
          "all the labels");
  const std::optional<float> enamel = unet.levels[kEnamel];
  const std::optional<float> filling = unet.levels[kFilling];
  fail_if(share(counts.ambiguous, counts.cells) > kLimits.ambiguous ||
              (enamel && filling && *filling - *enamel < kLimits.filling_step * found.contrast()),
          "enamel and a filling are hard to tell apart; look at the labels of both");
  fail_if(share(counts.misfits, counts.dentine) > kLimits.misfits,
          "the dentine is uneven, as from streaks or decay; look at its labels and at the pulp's wall");
  fail_if(
      coarse,
      "the voxels are too coarse to show thin canals and enamel; look at the pulp's and the enamel's labels");
  fail_if(cut, "the field of view cuts a tooth, so its volumes are too small; look at the scan's edges");
  const double measured = found.overview.scale.value_of(found.dentine());
  if (std::abs(plan.estimates.levels.dentine - measured) >
      kLimits.levels * found.contrast() * found.overview.scale.step())
    failed.push_back(fmt::format(
        "dentine is at {:.4g}, far from its level in `levels`; look at the surface and the pulp's wall",
        measured));
  return failed;
}

}  // namespace gpuseg::tooth
