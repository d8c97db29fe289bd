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

class Destination {
 public:
  virtual ~Destination() = default;

  [[nodiscard]] virtual bool wants_pictures() const = 0;
  /// Returns GPU memory for a volume that is to stay there, or null if volumes go to the host. It holds bytes
  /// for labels, and floats for any other volume.
  virtual void* memory_on_gpu(const std::string& /*suffix*/, Content /*content*/) { return nullptr; }

  void write(const LabelRuns& labels, Executor& threads);
  /// Writes a mask, which goes to `executor`'s memory if volumes are to stay on a GPU.
  void write_mask(const std::string& suffix, const LabelRuns& mask, Executor& executor);
  /// Writes a label map, and returns it in the host's memory. The result is empty if it stays on a GPU.
  Volume<u8> write(const std::string& suffix, Volume<u8> labels, int max_label);
  /// Writes a map of probabilities or fractions, in which 255 stands for 1.
  void write_shares(const std::string& suffix, const Volume<u8>& shares);
  void write(const std::string& suffix, const Volume<float>& values);

 private:
  /// Starts a volume on the host.
  virtual VoxelSink create(const std::string& suffix, Encoding encoding, Content content) = 0;

  template <class T>
  void download(const std::string& suffix, const Volume<T>& volume, Encoding encoding);
};

}  // namespace gpuseg
