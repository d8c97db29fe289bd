#include "host/brain/training/examples.h"

#include <utility>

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
  constexpr float kNoiseDeviation = 14;  // in steps of a feature byte
  if (voxels.empty()) return;
  std::vector<u8> more = features.gather(voxels);
  inputs = static_cast<int>(more.size() / voxels.size());
  for (std::size_t end = inputs; end <= more.size(); end += inputs) {
    for (std::size_t i = end - features.constants.size(); i < end; ++i)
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
  for (int place = 0; place < voxel_count(mask.size); ++place) {
    const u8 label = voxels[place] != 0 && mask[position_of(place, mask.size)] ? voxels[place] : 0;
    if (label == 0) continue;
    found.places.push_back(place);
    found.labels.push_back(label);
  }
  return found;
}

LabelledVoxels LabelledVoxels::hold_out(Int3 box_size, u64 seed) {
  constexpr int kBlock = 8;
  return take_if(*this, [&](int place) {
    return Random(seed, offset_of(position_of(place, box_size) / all_axes(kBlock), box_size)).chance(0.1F);
  });
}

void LabelledVoxels::subsample(i64 count, Random& random) {
  const float share = static_cast<float>(count) / static_cast<float>(max<std::size_t>(places.size(), 1));
  *this = take_if(*this, [&](int /*place*/) { return random.chance(share); });
}

}  // namespace gpuseg::train
