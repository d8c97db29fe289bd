#include "host/study/destination.h"

#include "host/device/host_volume.h"
#include "kernels/image/scale_bytes.h"

namespace gpuseg {

void Destination::write(const LabelRuns& labels, Executor& threads) {
  write_runs(kLabelsSuffix, labels, threads);
}

void Destination::write_runs(const MapName& name, const LabelRuns& runs, Executor& threads) {
  runs.stream(create(name, {VoxelType::kU8}, Content::kLabels), threads);
}

void Destination::write_mask(const std::string& suffix, const LabelRuns& mask, Executor& executor) {
  auto* next = static_cast<u8*>(memory_on_gpu(suffix, VoxelType::kU8, Content::kLabels));
  if (next == nullptr) return write_runs(suffix, mask, executor.host());
  const VoxelSink to_gpu = [&](const void* voxels, std::size_t bytes) {
    executor.write(std::exchange(next, next + bytes), bytes, [&](void* to) { memcpy(to, voxels, bytes); });
  };
  mask.stream(to_gpu, executor.host());
}

template <class T>
View<const T> Destination::copy(const MapName& name, const Volume<T>& volume, Encoding encoding,
                                Content content) {
  if (void* memory = memory_on_gpu(name, encoding.type, content)) {
    volume.executor().copy(memory, volume.data(), volume.bytes());
    return {};
  }
  if (volume.executor().stream() == nullptr) {
    create(name, encoding, content)(volume.data(), volume.bytes());
    return volume.view();
  }
  const HostVolume<T> voxels = download_pinned(volume);
  downloaded_.emplace_back(
      [=, this] { create(name, encoding, content)(voxels.view.data, voxels.values().size_bytes()); });
  return voxels.view;
}

void Destination::flush() {
  for (std::function<void()>& write_one : std::exchange(downloaded_, {})) std::exchange(write_one, nullptr)();
}

View<const u8> Destination::write(const MapName& name, const Volume<u8>& labels) {
  return copy(name, labels, {VoxelType::kU8}, Content::kLabels);
}

void Destination::write_shares(const MapName& name, const Volume<u8>& shares) {
  constexpr float kSlope = 1.0F / 255;
  void* memory = memory_on_gpu(name, VoxelType::kF32, Content::kValues);
  if (memory != nullptr) return to_floats(shares, kSlope, static_cast<float*>(memory));
  copy(name, shares, {VoxelType::kU8, kSlope}, Content::kValues);
}

void Destination::write(const MapName& name, const Volume<float>& values, Content content) {
  copy(name, values, {VoxelType::kF32}, content);
}

void Destination::write(const MapName& name, const Volume<u16>& labels) {
  copy(name, labels, {VoxelType::kU16}, Content::kLabels);
}

}  // namespace gpuseg
