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
  Executor& executor = mask.executor();
  const Mask rows = select(executor, {size.x, mask.size().y, mask.size().z}, NearestBit{mask.view(), map});
  Mask out(executor, size);
  for_each(executor, out.view().words.size, NearestRow{rows.view(), map, out.view()});
  return out;
}

Volume<u16> average_onto(const Volume<u16>& intensities, const GridMap& map, Int3 size) {
  const auto along = [&](int axis, const Volume<u16>& from) {
    Int3 grid = from.size();
    grid[axis] = size[axis];
    Executor& executor = from.executor();
    Volume<u16> out(executor, grid);
    constexpr int kRun = 16;  // fills a CPU's vector
    if (executor.stream() == nullptr && axis != 0 && grid.x >= kRun) {
      cpu::for_each(executor, {ceil_div(grid.x, kRun), grid.y, grid.z},
                    AverageAlong<kRun>{from.view(), axis, map.origin[axis], map.scale[axis], out.view()});
    } else {
      for_each(executor, grid,
               AverageAlong<1>{from.view(), axis, map.origin[axis], map.scale[axis], out.view()});
    }
    return out;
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

template <class T>
Volume<T> embed(Executor& executor, std::type_identity_t<View<const T>> part, Int3 origin, Int3 size) {
  auto out = Volume<T>::zeros(executor, size);
  const Box shared = Box{origin, origin + part.size}.clipped(Box::whole(size));
  for_each(executor, shared.size(), CopyBox<T>{part, shared.low - origin, out.view(), shared.low});
  return out;
}
template Volume<u8> embed<u8>(Executor&, View<const u8>, Int3, Int3);
template Volume<u16> embed<u16>(Executor&, View<const u16>, Int3, Int3);

}  // namespace gpuseg
