// Inference with a quantised U-Net. Its sums are integers, so every processor gives the same bits. model.h
// defines the file format and the arithmetic.
#pragma once

#include <mutex>

#include "kernels/nn/logits.h"
#include "kernels/nn/packing.h"
#include "kernels/nn/probabilities.h"

namespace gpuseg::nn {

inline constexpr i64 kMaxImageVoxels = i64{1} << 25;

/// A U-Net that is ready for inference. Several threads and executors may use one instance at the same time.
class Unet {
 public:
  /// Parses a U-Net from `file`, which must outlive this object. Throws std::invalid_argument if the file is
  /// malformed.
  explicit Unet(std::span<const u8> file) : model_(parse_model(file)) {}
  explicit Unet(std::vector<u8>&&) = delete;

  /// Returns the number of voxels that each side of an input image must be a multiple of.
  [[nodiscard]] int granule() const;
  [[nodiscard]] const Architecture& architecture() const { return model_.architecture; }
  /// Returns the parameters of all layers, packed in the given order. The first call for an order packs them.
  [[nodiscard]] const std::shared_ptr<const std::vector<Tile>>& tiles(TileOrder order) const;

 private:
  struct Packed {
    std::once_flag once;
    std::shared_ptr<const std::vector<Tile>> tiles;
  };

  ParsedUnet model_;
  /// The layers' parameters are packed once for each TileOrder, which indexes this array.
  mutable std::array<Packed, 2> packed_;
};

/// Runs the U-Net on the image's executor. A GPU keeps the weights after the first call, and no call waits.
/// Throws std::invalid_argument unless the image's sides are positive multiples of `granule()` and it has at
/// most kMaxImageVoxels voxels.
Logits logits_of(const Unet& unet, const Volume<float>& image);

/// Returns each voxel's softmax over the first kSoftmaxClasses classes, or over all if there are fewer.
Volume<Probabilities> probabilities_of(const Logits& logits);

inline Volume<Probabilities> predict(const Unet& unet, const Volume<float>& image) {
  return probabilities_of(logits_of(unet, image));
}

}  // namespace gpuseg::nn
