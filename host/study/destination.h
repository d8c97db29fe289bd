// A destination receives the volumes that one scan's job makes. It keeps them in files, in the host's memory
// or in a GPU's.
#pragma once

#include "host/io/volume_writer.h"
#include "host/labels/label_runs.h"
#include "kernels/core/volume.h"

namespace gpuseg {

/// Receives a volume, whole slices at a time.
using VoxelSink = std::function<void(const void*, std::size_t bytes)>;

/// Each volume is named by a BIDS suffix, such as "desc-brain_mask". This one names the labels.
inline constexpr const char* kLabelsSuffix = "dseg";

/// Names a volume, and says on which grid it lies.
struct MapName {
  std::string suffix;
  const Geometry* grid;  // This is null for the scan's own grid.

  MapName(std::string text, const Geometry* other = nullptr) : suffix(std::move(text)), grid(other) {}
  MapName(const char* text) : MapName(std::string(text)) {}
};

class Destination {
 public:
  virtual ~Destination() = default;

  [[nodiscard]] virtual bool wants_pictures() const = 0;
  /// Returns GPU memory for a volume that is to stay there, or null if volumes go to the host.
  virtual void* memory_on_gpu(const MapName& /*name*/, VoxelType /*type*/, Content /*content*/) {
    return nullptr;
  }

  void write(const LabelRuns& labels, Executor& threads);
  /// Writes a mask, which goes to `executor`'s memory if volumes are to stay on a GPU.
  void write_mask(const std::string& suffix, const LabelRuns& mask, Executor& executor);
  /// Writes a label map, and returns a view of it in the host's memory, which is null if it stays on a GPU.
  /// The view is valid while the map lives, and until `flush`.
  View<const u8> write(const MapName& name, const Volume<u8>& labels);
  /// Writes a map of probabilities or fractions, in which 255 stands for 1.
  void write_shares(const MapName& name, const Volume<u8>& shares);
  void write(const MapName& name, const Volume<float>& values, Content content = Content::kValues);
  void write(const MapName& name, const Volume<u16>& labels);
  /// Volumes from a GPU are only downloaded when they are written. This does the rest, and needs no GPU.
  void flush();

 private:
  /// Starts a volume on the host.
  virtual VoxelSink create(const MapName& name, Encoding encoding, Content content) = 0;
  /// Writes a whole label map on the host.
  virtual void write_runs(const MapName& name, const LabelRuns& runs, Executor& threads);

  /// Copies a volume as it is, to the GPU's memory or to the host.
  template <class T>
  View<const T> copy(const MapName& name, const Volume<T>& volume, Encoding encoding, Content content);

  std::vector<std::function<void()>> downloaded_;
};

}  // namespace gpuseg
