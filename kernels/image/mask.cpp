#include "kernels/image/mask.h"

#include "kernels/core/loops.h"
#include "kernels/image/mask_ops.h"

namespace gpuseg {
namespace {

Mask combine(const Mask& a, const Mask& b, u32 truth_table) {
  Mask out(a.executor(), a.size());
  const auto slices = SliceWords::of(a.view());
  for_each(a.executor(), slices.grid(),
           CombineWords{slices, a.view().words, b.view().words, truth_table, out.view().words});
  return out;
}

Mask morphology_step(const Mask& mask, int step, bool eroding) {
  Mask out(mask.executor(), mask.size());
  const auto slices = SliceWords::of(mask.view());
  for_each(mask.executor(), slices.grid(),
           DilateWords{slices, mask.view().words, all_bits_if(step % 2 == 1), all_bits_if(eroding),
                       out.view().words});
  return out;
}

Mask morphology_steps(const Mask& mask, int steps, bool eroding) {
  Mask out = steps > 0 ? morphology_step(mask, 0, eroding) : mask.clone();
  for (int step = 1; step < steps; ++step) out = morphology_step(out, step, eroding);
  return out;
}

}  // namespace

Mask operator&(const Mask& a, const Mask& b) { return combine(a, b, 0b1000); }
Mask operator|(const Mask& a, const Mask& b) { return combine(a, b, 0b1110); }
Mask operator-(const Mask& a, const Mask& b) { return combine(a, b, 0b0100); }
Mask operator^(const Mask& a, const Mask& b) { return combine(a, b, 0b0110); }
Mask operator~(const Mask& a) { return combine(a, a, 0b0001); }

Mask bytes_at_least(const Volume<u8>& bytes, int threshold) {
  return select(bytes.executor(), bytes.size(), ByteAtLeast{bytes.view(), threshold});
}

Mask box_mask(Executor& executor, Int3 size, const Box& box) {
  if (box.empty()) return Mask::none(executor, size);
  Mask out(executor, size);
  for_each(executor, word_grid(size), FillBox{box, out.view()});
  return out;
}

Mask border_mask(Executor& executor, Int3 size) {
  return ~box_mask(executor, size, Box::whole(size).grown(-1));
}

Mask crop(const Mask& mask, const Box& box) {
  Mask out(mask.executor(), box.size());
  for_each(mask.executor(), word_grid(box.size()), CropWords{mask.view(), box.low, out.view()});
  return out;
}

Mask dilate(const Mask& mask, int radius) { return morphology_steps(mask, radius, false); }
Mask erode(const Mask& mask, int radius) { return morphology_steps(mask, radius, true); }

Mask erode_unless_thin(const Mask& mask, int radius) {
  constexpr int kMaxShrinkage = 10;  // by volume; a smaller remainder no longer represents the mask
  Mask core = erode(mask, radius);
  return kMaxShrinkage * measure(core).voxels > measure(mask).voxels ? std::move(core) : mask.clone();
}

Mask opening(const Mask& mask, int radius) { return dilate(erode(mask, radius), radius); }
Mask closing(const Mask& mask, int radius) { return erode(dilate(mask, radius), radius); }

Mask grow_within(const Mask& seed, const Mask& allowed, int steps) {
  Mask out = seed.clone();
  for (int step = 0; step < steps; ++step) out = morphology_step(out, step, false) & allowed;
  return out | seed;
}

MaskMeasures measure(const Mask& mask) {
  return reduce(mask.executor(), word_grid(mask.size()), MeasureWords{mask.view()});
}

std::vector<Box> slice_boxes(const Mask& mask) {
  auto boxes = Volume<Box>::upload(mask.executor(), std::vector<Box>(mask.size().z));
  for_each(mask.executor(), {1, mask.size().y, mask.size().z}, BoundSlices{mask.view(), boxes.view()});
  return boxes.download();
}

}  // namespace gpuseg
