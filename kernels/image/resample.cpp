#include "kernels/image/resample.h"

#include "kernels/core/loops.h"
#include "kernels/image/resample_ops.h"

namespace gpuseg {
namespace {

Volume<u16> mask_intensities(View<const u16> intensities, const Mask& mask, u16 min_intensity) {
  Volume<u16> out(mask.executor(), mask.size());
  for_each(mask.executor(), word_grid(mask.size()),
           MaskIntensities<u16>{intensities, mask.view(), min_intensity, out.view()});
  return out;
}

}  // namespace

Volume<u16> resample(const Volume<u16>& intensities, Int3 size) {
  if (size == intensities.size()) return intensities.clone();
  return generate(intensities.executor(), size,
                  Interpolate{intensities.view(), GridMap::between(size, intensities.size())});
}

Mask resample(const Mask& mask, Int3 size) {
  if (size == mask.size()) return mask.clone();
  return resample(mask, GridMap::between(size, mask.size()), size);
}

Mask resample(const Mask& mask, const GridMap& map, Int3 size) {
  return select(mask.executor(), size, NearestBit{mask.view(), map});
}

Volume<u16> average_onto(const Volume<u16>& intensities, const GridMap& map, Int3 size) {
  const auto along = [&](int axis, const Volume<u16>& from) {
    Int3 grid = from.size();
    grid[axis] = size[axis];
    return generate(from.executor(), grid,
                    AverageAlong{from.view(), axis, map.origin[axis], map.scale[axis]});
  };
  return along(0, along(1, along(2, intensities)));
}

Volume<u16> masked(const Volume<u16>& intensities, const Mask& mask) {
  return mask_intensities(intensities.view(), mask, 1);
}
Volume<u16> mask_to_intensities(const Mask& mask, u16 intensity) {
  return mask_intensities({}, mask, intensity);
}

void to_bytes(const Mask& mask, View<u8> out) {
  for_each(mask.executor(), word_grid(mask.size()), MaskIntensities<u8>{{}, mask.view(), 1, out});
}

Volume<u8> embed(Executor& executor, View<const u8> part, Int3 origin, Int3 size) {
  auto out = Volume<u8>::zeros(executor, size);
  const Box shared = Box{origin, origin + part.size}.clipped(Box::whole(size));
  for_each(executor, shared.size(), CopyBox{part, shared.low - origin, out.view(), shared.low});
  return out;
}

}  // namespace gpuseg
