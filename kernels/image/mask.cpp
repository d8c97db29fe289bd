#include "kernels/image/mask.h"

#include "kernels/core/loops.h"
#include "kernels/image/mask_ops.h"

namespace gpuseg {
namespace {

Mask combine(const Mask& a, const Mask& b, u32 truth) {
  Mask out(a.executor(), a.size());
  const auto slices = SliceWords::of(a.view());
  for_each(a.executor(), slices.grid(),
           CombineWords{slices, a.view().words, b.view().words, truth, out.view().words});
  return out;
}

Mask step_once(const Mask& mask, int step, bool inwards) {
  Mask out(mask.executor(), mask.size());
  const auto slices = SliceWords::of(mask.view());
  for_each(mask.executor(), slices.grid(),
           DilateWords{slices, mask.view().words, all_bits_if(step % 2 == 1), all_bits_if(inwards),
                       out.view().words});
  return out;
}

Mask step_often(const Mask& mask, int steps, bool inwards) {
  Mask out = steps > 0 ? step_once(mask, 0, inwards) : mask.clone();
  for (int step = 1; step < steps; ++step) out = step_once(out, step, inwards);
  return out;
}

}  // namespace

Mask operator&(const Mask& a, const Mask& b) { return combine(a, b, 0b1000); }
Mask operator|(const Mask& a, const Mask& b) { return combine(a, b, 0b1110); }
Mask operator-(const Mask& a, const Mask& b) { return combine(a, b, 0b0100); }
Mask operator~(const Mask& a) { return combine(a, a, 0b0001); }

Mask bytes_at_least(const Volume<u8>& bytes, int least) {
  return select(bytes.executor(), bytes.size(), ByteAtLeast{bytes.view(), least});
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

Mask dilate(const Mask& mask, int radius) { return step_often(mask, radius, false); }
Mask erode(const Mask& mask, int radius) { return step_often(mask, radius, true); }

Mask core_of(const Mask& mask, int radius) {
  Mask core = erode(mask, radius);
  return 10 * measure(core).voxels > measure(mask).voxels ? std::move(core) : mask.clone();
}

Mask opening(const Mask& mask, int radius) { return dilate(erode(mask, radius), radius); }
Mask closing(const Mask& mask, int radius) { return erode(dilate(mask, radius), radius); }

Mask grow_within(const Mask& seed, const Mask& allowed, int steps) {
  Mask out = seed.clone();
  for (int step = 0; step < steps; ++step) out = step_once(out, step, false) & allowed;
  return out | seed;
}

MaskMeasures measure(const Mask& mask) {
  return reduce(mask.executor(), word_grid(mask.size()), MeasureWords{mask.view()});
}

}  // namespace gpuseg
