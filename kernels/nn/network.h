// Inference with a quantised convolutional network. Sums are integers, so every processor gives the same
// bits. model.h defines the file and the arithmetic.
#pragma once

#include "kernels/nn/packing.h"
#include "kernels/nn/probabilities.h"

namespace gpuseg::nn {

inline constexpr i64 kMaxImageVoxels = i64{1} << 25;

/// Immutable, so threads and executors may share one.
class Network {
 public:
  /// Keeps no reference to `file`. Throws std::invalid_argument if it is malformed.
  explicit Network(std::span<const u8> file) : Network(parse_model(file)) {}

  /// What an image's sides must be multiples of.
  [[nodiscard]] int granule() const;
  [[nodiscard]] const Architecture& architecture() const { return architecture_; }
  [[nodiscard]] std::span<const Tile> tiles(TileOrder order) const {
    return order == TileOrder::kVectors ? vector_tiles_ : fragment_tiles_;
  }

 private:
  explicit Network(const Model& model);

  Architecture architecture_;
  std::vector<Tile> vector_tiles_, fragment_tiles_;
};

/// The probabilities of each voxel's classes, on the image's executor. On a GPU it uploads the weights once
/// and does not wait. Throws std::invalid_argument unless the image's sides are positive multiples of the
/// granule and it has at most kMaxImageVoxels.
Volume<Probabilities> predict(const Network& network, const Volume<float>& image);

/// The same, but it stops at the last tensor.
Tensor forward(const Network& network, const Volume<float>& image);

}  // namespace gpuseg::nn
