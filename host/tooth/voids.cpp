#include "host/tooth/voids.h"

#include "kernels/image/components.h"
#include "kernels/image/resample.h"
#include "kernels/tooth/voids.h"

namespace gpuseg::tooth {

void mark_voids(const Recognition& found, const Filtered& filtered, const Mask& pulp, Decided& decided) {
  // A void's middle is darker than this share of dentine's contrast with air. The filling's glow lifts it.
  constexpr float kDark = 0.7F;
  const UnetPass& unet = found.unet;
  const Image<bool>& zone = decided.zone;
  const LocalLevels levels{decided.priors.view(), GridMap::between(zone.grid, unet.grid)};
  // An edge's blur reaches this many voxels to either side.
  const int reach = max(nearest_int(2 * filtered.blur), 1);
  const Mask filling = select(zone, IsFilling{levels, decided.decisions.view(), filtered.intensities.view()});
  const Mask by_filling = dilate(filling, reach);

  const Mask solid = intensities_from(filtered.intensities, nearest_int(unet.air + kDark * found.contrast()));
  const Mask cavities = ((fill_holes(solid) | pulp) - solid) & zone;
  // Metal casts dark shadows too, but those lie where the U-Net sees dentine.
  const Image canal_cells(select(unet.teeth, IsCanalCell{unet.probabilities.view()}), unet.grid);
  const Mask seeds = cavities & dilate(by_filling, 1) & resample(canal_cells, zone.grid);
  const int cell_voxels = nearest_int(cell_size(unet.grid) / static_cast<float>(zone.grid.spacing().x));
  const Mask middles = grow_within(seeds, cavities, 2 * cell_voxels) | (fill_holes(filling) - filling);
  for_each(dilate(middles, reach) & zone, SettleVoid{levels, by_filling.view(), decided.decisions.view()});
}

}  // namespace gpuseg::tooth
