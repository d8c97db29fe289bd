// Where one scan's volumes go: into files, into the host's memory, or into a GPU's.
#pragma once

#include "host/io/volume_writer.h"
#include "host/labels/label_runs.h"
#include "kernels/core/pending.h"

namespace gpuseg {

/// Receives a volume, whole slices at a time.
using VoxelSink = std::function<void(const void*, std::size_t bytes)>;

/// A volume goes by its suffix, such as "desc-brain_mask".
inline constexpr const char* kLabelsSuffix = "dseg";

class Destination {
 public:
  virtual ~Destination() = default;

  [[nodiscard]] virtual bool wants_pictures() const = 0;
  /// GPU memory for a volume that is to stay there: bytes for labels, and floats for any other. It is
  /// null if volumes go to the host.
  virtual void* memory_on_gpu(const std::string& /*suffix*/, Content /*content*/) { return nullptr; }

  void write(const LabelRuns& labels, Executor& threads);
  /// Each queues what a GPU has to do. The result finishes it, and no file or folder is made before that.
  /// That of labels gives them on the host for as long as it lives, unless they stay on a GPU.
  [[nodiscard]] Deferred<View<const u8>> write(const std::string& suffix, Volume<u8> labels, int max_label);
  [[nodiscard]] Deferred<void> write_shares(const std::string& suffix, Volume<u8> shares);
  [[nodiscard]] Deferred<void> write(const std::string& suffix, Volume<float> values);

 private:
  /// Starts a volume on the host.
  virtual VoxelSink create(const std::string& suffix, Encoding encoding, Content content) = 0;

  template <class T>
  Deferred<void> download(const std::string& suffix, Volume<T> volume, Encoding encoding, Content content);
  /// Returns whether the volume stays on the GPU.
  template <class T>
  bool keep_on_gpu(const std::string& suffix, const Volume<T>& volume, float slope, Content content);
};

}  // namespace gpuseg
