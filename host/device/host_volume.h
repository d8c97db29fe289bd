// A HostVolume is a finished volume in the host's memory, which a later stage of a study uses once the GPU
// has gone on to another scan.
#pragma once

#include "host/device/gpu.h"
#include "kernels/core/volume.h"

namespace gpuseg {

template <class T>
struct HostVolume {
  std::shared_ptr<const void> owner;
  View<const T> view;

  [[nodiscard]] std::span<const T> values() const {
    return {view.data, static_cast<std::size_t>(voxel_count(view.size))};
  }
};

/// Copies a volume from a GPU straight into pinned memory, which takes none of the host's time. Waits for the
/// GPU.
template <class T>
HostVolume<T> download_pinned(const Volume<T>& volume) {
  const Stream& stream = *volume.executor().stream();
  const std::shared_ptr<void> pinned = allocate_pinned(stream.device, volume.bytes());
  queue_download(stream, pinned.get(), volume.data(), volume.bytes());
  volume.executor().wait();
  return {pinned, {static_cast<const T*>(pinned.get()), volume.size()}};
}

/// Returns the voxels in the executor's memory. For a GPU they must have come from one, and must live until
/// it has been waited for, since this queues their upload into `storage`.
template <class T>
View<const T> in_memory_of(Executor& executor, const HostVolume<T>& volume, Volume<T>& storage) {
  if (executor.stream() == nullptr) return volume.view;
  storage = Volume<T>(executor, volume.view.size);
  queue_upload(*executor.stream(), storage.data(), volume.view.data, storage.bytes());
  return storage.view();
}

/// Downloads a volume from a GPU. One on the CPU is kept as it is, and then must not outlive its executor.
template <class T>
HostVolume<T> to_host(Volume<T> volume) {
  if (volume.data() == nullptr) return {};
  if (volume.executor().stream() != nullptr) return download_pinned(volume);
  const auto kept = std::make_shared<const Volume<T>>(std::move(volume));
  return {kept, kept->view()};
}

}  // namespace gpuseg
