#include "host/study/destination.h"

#include "kernels/image/packing.h"

namespace gpuseg {

void Destination::write(const LabelRuns& labels, Executor& threads) {
  labels.stream(create(kLabelsSuffix, {VoxelType::kU8}, Content::kLabels), threads);
}

template <class T>
bool Destination::keep_on_gpu(const std::string& suffix, const Volume<T>& volume, float slope,
                              Content content) {
  void* memory = memory_on_gpu(suffix, content);
  if (memory == nullptr) return false;
  if (content == Content::kLabels || std::is_same_v<T, float>) {
    volume.executor().copy(memory, volume.data(), volume.bytes());
  } else if constexpr (std::is_same_v<T, u8>) {
    to_floats(volume, slope, static_cast<float*>(memory));
  }
  return true;
}

template <class T>
Deferred<void> Destination::download(const std::string& suffix, Volume<T> volume, Encoding encoding,
                                     Content content) {
  if (keep_on_gpu(suffix, volume, encoding.slope, content)) return [] {};
  return [=, this, kept = std::make_shared<Volume<T>>(std::move(volume))] {
    kept->executor().read(kept->data(), kept->bytes(), [&](const void* voxels) {
      create(suffix, encoding, content)(voxels, kept->bytes());
    });
  };
}

Deferred<View<const u8>> Destination::write(const std::string& suffix, Volume<u8> labels, int max_label) {
  if (keep_on_gpu(suffix, labels, 1, Content::kLabels)) return [] { return View<const u8>(); };
  Executor& executor = labels.executor();
  const Int3 size = labels.size();
  const bool packs = executor.stream() != nullptr && max_label <= kMaxPackedLabel;
  Deferred<const u8*> on_host;
  if (packs) {
    on_host = [&executor, packed = Pending(pack_labels(labels)), unpacked = std::make_shared<Volume<u8>>()] {
      return (*unpacked = unpack_labels(executor.host(), packed.values())).data();
    };
  } else {
    on_host = [bytes = Pending(std::move(labels))] { return bytes.values().data(); };
  }
  return [this, suffix, size, on_host] {
    const View<const u8> voxels{on_host(), size};
    create(suffix, {VoxelType::kU8}, Content::kLabels)(voxels.data, voxel_count(size));
    return voxels;
  };
}

Deferred<void> Destination::write_shares(const std::string& suffix, Volume<u8> shares) {
  return download(suffix, std::move(shares), {VoxelType::kU8, 1.0F / 255}, Content::kValues);
}

Deferred<void> Destination::write(const std::string& suffix, Volume<float> values) {
  return download(suffix, std::move(values), {}, Content::kValues);
}

}  // namespace gpuseg
