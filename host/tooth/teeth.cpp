#include "host/tooth/teeth.h"

#include <utility>

#include "host/core/error.h"
#include "host/tooth/unet_pass.h"
#include "kernels/image/components.h"
#include "kernels/image/resample.h"

namespace gpuseg::tooth {
namespace {

constexpr std::size_t kMaxTeeth = 255;

InputError too_many() {
  return input_error("shows more than {} separate objects, so it is not a scan of teeth", kMaxTeeth);
}

std::vector<Mask> large_components(const Mask& mask, float share) {
  const Components components(major_components(mask, share));
  std::vector<Mask> large;
  if (components.list().size() > kMaxTeeth) throw too_many();
  large.reserve(components.list().size());
  for (std::size_t place = 0; place < components.list().size(); ++place)
    large.push_back(components.keep([&](std::size_t i) { return i == place; }));
  return large;
}

/// Splits touching teeth, or returns nothing if there is only one. Erosion breaks a contact between crowns,
/// which is narrow, long before it breaks a tooth. The remaining cores then grow back by competitive region
/// growing.
std::vector<Mask> split_at_contacts(const Mask& solid) {
  constexpr float kMinCoreShare = 0.15F;  // A root that erosion cuts off is a smaller share of its tooth.
  // The erosion's radius is a twelfth of the side of a cube with the object's volume, or about 0.8 mm.
  constexpr i64 kSideToRadius = 12;
  const i64 voxels = measure(solid)->voxels;
  int radius = 1;
  while (voxel_count(all_axes(static_cast<int>(kSideToRadius) * (radius + 1))) <= voxels) ++radius;
  // The hard tissue alone may be a thin-walled tube, so its cavity is filled first. The closing that seals it
  // also fills the groove around a contact, so the outside grows back into that.
  const Mask outside = grow_within(major_components(~closing(solid, radius), 1) - solid, ~solid, 3 * radius);
  std::vector<Mask> cores = large_components(erode(~outside, radius), kMinCoreShare);
  if (cores.size() < 2) return {};

  for (Mask& core : cores) core = core & solid;
  Mask unassigned = solid.clone();
  for (const Mask& core : cores) unassigned = unassigned - core;
  for (i64 left = voxels + 1, now = measure(unassigned)->voxels; now < left;
       left = std::exchange(now, measure(unassigned)->voxels)) {
    for (Mask& core : cores) {
      core = grow_within(core, unassigned, 2);
      unassigned = unassigned - core;
    }
  }
  return cores;
}

Image<bool> crop_around(Mask mask, const Grid& grid, int margin) {
  const Box box = measure(mask)->box.grown(margin).clipped(Box::whole(grid.size));
  return resample(Image(std::move(mask), grid), grid.cropped(box));
}

}  // namespace

std::vector<Image<bool>> split_teeth(const Image<bool>& solid, int margin) {
  std::vector<Image<bool>> teeth;
  for (Mask& body : large_components(solid, kMinToothShare)) {
    Image<bool> piece = crop_around(std::move(body), solid.grid, margin);
    std::vector<Mask> parts = split_at_contacts(piece);
    for (Mask& part : parts) teeth.push_back(crop_around(std::move(part), piece.grid, margin));
    if (parts.empty()) teeth.push_back(std::move(piece));
  }
  if (teeth.size() > kMaxTeeth) throw too_many();
  return teeth;
}

}  // namespace gpuseg::tooth
