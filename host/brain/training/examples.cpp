#include "host/brain/training/examples.h"

#include <utility>

#include "kernels/core/cpu_loops.h"
#include "kernels/core/divisor.h"

namespace gpuseg::train {
namespace {

template <class Wanted>
LabelledVoxels take_if(LabelledVoxels& from, const Wanted& wanted) {
  LabelledVoxels taken;
  const LabelledVoxels all = std::exchange(from, {});
  for (std::size_t i = 0; i < all.places.size(); ++i) {
    LabelledVoxels& to = wanted(all.places[i]) ? taken : from;
    to.places.push_back(all.places[i]);
    to.labels.push_back(all.labels[i]);
  }
  return taken;
}

}  // namespace

void Examples::add(const brain::FeaturePlanes& features, const std::vector<int>& voxels,
                   const std::vector<u8>& voxel_labels, Random& random) {
  // The inputs that are constant over a scan get random noise with this standard deviation, in steps of a
  // byte.
  constexpr float kNoiseDeviation = 14;
  if (voxels.empty()) return;
  std::vector<u8> more = features.gather(voxels);
  inputs = static_cast<int>(more.size() / voxels.size());
  for (std::size_t end = inputs; end <= more.size(); end += inputs) {
    for (std::size_t i = end - features.scan_constants; i < end; ++i)
      more[i] = static_cast<u8>(clamp(more[i] + nearest_int(kNoiseDeviation * random.normal()), 0, 255));
  }
  rows.insert(rows.end(), more.begin(), more.end());
  labels.insert(labels.end(), voxel_labels.begin(), voxel_labels.end());
}

LabelledVoxels LabelledVoxels::find(const Mask& brain, const Volume<u8>& labels) {
  const std::vector<u32> words = brain.download();
  const std::vector<u8> voxels = labels.download();
  const MaskView mask{{words.data(), word_grid(brain.size())}, brain.size()};
  LabelledVoxels found;
  for (int y = 0; y < mask.size.y * mask.size.z; ++y) {
    cpu::visit_row(mask, y % mask.size.y, y / mask.size.y, [&](Int3 p) {
      const int place = y * mask.size.x + p.x;
      if (voxels[place] == 0) return;
      found.places.push_back(place);
      found.labels.push_back(voxels[place]);
    });
  }
  return found;
}

LabelledVoxels LabelledVoxels::hold_out(Int3 box_size, u64 seed) {
  constexpr int kBlock = 8;
  const Int3 blocks = ceil_div(box_size, all_axes(kBlock));
  std::vector<u8> unseen(voxel_count(blocks));
  std::ranges::generate(unseen, [random = Random(seed)]() mutable { return random.chance(0.1F); });
  const GridIndex position(box_size);
  return take_if(
      *this, [&](int place) { return unseen[offset_of(position(place) / all_axes(kBlock), blocks)] != 0; });
}

void LabelledVoxels::subsample(i64 count, Random& random) {
  const float share = static_cast<float>(count) / static_cast<float>(max<std::size_t>(places.size(), 1));
  *this = take_if(*this, [&](int /*place*/) { return random.chance(share); });
}

}  // namespace gpuseg::train
