#include "host/study/destination.h"

#include "kernels/image/packing.h"

namespace gpuseg {

void Destination::write(const LabelRuns& labels, Executor& threads) {
  labels.stream(create(kLabelsSuffix, {VoxelType::kU8}, Content::kLabels), threads);
}

void Destination::write_mask(const std::string& suffix, const LabelRuns& mask, Executor& executor) {
  auto* next = static_cast<u8*>(memory_on_gpu(suffix, VoxelType::kU8, Content::kLabels));
  const VoxelSink to_gpu = [&](const void* voxels, std::size_t bytes) {
    executor.write(std::exchange(next, next + bytes), bytes, [&](void* to) { memcpy(to, voxels, bytes); });
  };
  mask.stream(next != nullptr ? to_gpu : create(suffix, {VoxelType::kU8}, Content::kLabels), executor.host());
}

Volume<u8> Destination::write(const std::string& suffix, Volume<u8> labels, int max_label) {
  Executor& executor = labels.executor();
  if (void* memory = memory_on_gpu(suffix, VoxelType::kU8, Content::kLabels)) {
    executor.copy(memory, labels.data(), labels.bytes());
    return {};
  }
  const Int3 size = labels.size();
  if (executor.stream() != nullptr) {
    labels = max_label <= kMaxPackedLabel
                 ? unpack_labels(executor.host(), Pending(pack_labels(labels)).values())
                 : Volume<u8>::upload(executor.host(), labels.download(), size);
  }
  create(suffix, {VoxelType::kU8}, Content::kLabels)(labels.data(), voxel_count(size));
  return labels;
}

template <class T>
void Destination::copy(const MapName& name, const Volume<T>& volume, Encoding encoding, Content content) {
  if (void* memory = memory_on_gpu(name, encoding.type, content))
    return volume.executor().copy(memory, volume.data(), volume.bytes());
  volume.executor().read(volume.data(), volume.bytes(), [&](const void* voxels) {
    create(name, encoding, content)(voxels, volume.bytes());
  });
}

void Destination::write_shares(const MapName& name, const Volume<u8>& shares) {
  constexpr float kSlope = 1.0F / 255;
  void* memory = memory_on_gpu(name, VoxelType::kF32, Content::kValues);
  if (memory == nullptr) return copy(name, shares, {VoxelType::kU8, kSlope}, Content::kValues);
  to_floats(shares, kSlope, static_cast<float*>(memory));
}

void Destination::write(const MapName& name, const Volume<float>& values, Content content) {
  copy(name, values, {VoxelType::kF32}, content);
}

void Destination::write(const MapName& name, const Volume<u16>& labels) {
  copy(name, labels, {VoxelType::kU16}, Content::kLabels);
}

}  // namespace gpuseg
