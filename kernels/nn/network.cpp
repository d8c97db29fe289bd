#include "kernels/nn/network.h"

#include <algorithm>
#include <stdexcept>

#include "kernels/core/loops.h"
#include "kernels/nn/coding.h"
#include "kernels/nn/convolution.h"

namespace gpuseg::nn {
namespace {

Int3 grid_at(int level, Int3 image) { return image / all_axes(2 << level); }

Tensor encode(const Architecture& architecture, const Volume<float>& image) {
  Tensor tensor(image.executor(), grid_at(0, image.size()));
  Encode op{image.view(), {}, tensor.view()};
  std::ranges::copy(architecture.knots, op.knots);
  for_each(image.executor(), tensor.size(), op);
  return tensor;
}

Tensor apply(const Layer& layer, const Tile* tiles, const std::vector<Tensor>& tensors, Int3 grid) {
  const Tensor& input = tensors[layer.input];
  Executor& executor = input.executor();
  const Int3 input_grid = input.size() / Int3{1, 1, block_count(layer.inputs)};
  Tensor output(executor, grid * Int3{1, 1, block_count(layer.outputs)});
  const Convolution job{.window = {layer.kind, input_grid},
                        .outputs = GridIndex(grid),
                        .input_voxels = static_cast<int>(voxel_count(input_grid)),
                        .output_voxels = static_cast<int>(voxel_count(grid)),
                        .input_blocks = block_count(layer.inputs),
                        .output_blocks = block_count(layer.outputs),
                        .tiles = tiles,
                        .input = input.data(),
                        .skip = layer.skip == kNoSkip ? nullptr : tensors[layer.skip].data(),
                        .output = output.data()};
  dispatch(
      executor, grid, [&](const auto& stream) { convolve_on_gpu(stream, job); },
      [&] { convolve_on_cpu(executor, job); });
  return output;
}

/// Frees the tensors that no remaining layer reads. The newest tensor is always kept.
void release_unused(std::vector<Tensor>& tensors, std::span<const Layer> later) {
  for (int i = 0; i + 1 < std::ssize(tensors); ++i) {
    if (std::ranges::none_of(later, [&](const Layer& layer) { return layer.input == i || layer.skip == i; }))
      tensors[i] = {};
  }
}

}  // namespace

const std::shared_ptr<const std::vector<Tile>>& Unet::tiles(TileOrder order) const {
  Packed& packed = packed_[static_cast<int>(order)];
  std::call_once(packed.once,
                 [&] { packed.tiles = std::make_shared<const std::vector<Tile>>(pack(model_, order)); });
  return packed.tiles;
}

int Unet::granule() const {
  return 2 << std::ranges::count(architecture().layers, LayerKind::kDown, &Layer::kind);
}

Logits logits_of(const Unet& unet, const Volume<float>& image) {
  const Int3 size = image.size();
  const Int3 granule = all_axes(unet.granule());
  if (max(size / granule, all_axes(1)) * granule != size || voxel_count(size) > kMaxImageVoxels)
    throw std::invalid_argument("the U-Net cannot take an image of this size");

  Executor& executor = image.executor();
  const auto& packed = unet.tiles(executor.stream() != nullptr ? TileOrder::kFragments : TileOrder::kVectors);
  const auto* tiles =
      static_cast<const Tile*>(executor.constants({packed, packed->data()}, packed->size() * sizeof(Tile)));

  const std::span<const Layer> layers = unet.architecture().layers;
  std::vector<Tensor> tensors;
  tensors.push_back(encode(unet.architecture(), image));
  for (const Layer& layer : layers) {
    tensors.push_back(apply(layer, tiles, tensors, grid_at(layer.level, size)));
    tiles += tile_count(layer);
    release_unused(tensors, layers.subspan(tensors.size() - 1));
  }
  return {std::move(tensors.back()), size, unet.architecture().classes};
}

Volume<Probabilities> probabilities_of(const Logits& logits) {
  Executor& executor = logits.tensor.executor();
  Volume<Probabilities> result(executor, logits.image);
  const View<u64> words{reinterpret_cast<u64*>(result.data()), result.size()};
  const Decode decode{{logits.view()}, Softmax(logits.classes)};
  // The CPU gathers the logits and takes their softmax in two passes, since only the second can be
  // vectorised.
  const auto on_cpu = [&] {
    cpu::for_each(executor, words.size, Store<GatherLogits>{decode.logits, words});
    cpu::for_each(executor, words.size,
                  [words, softmax = decode.softmax](Int3 p) { words[p] = softmax(words[p]); });
  };
  dispatch(
      executor, words.size,
      [&](const auto& stream) {
        cuda::for_each(stream, words.size, Store<Decode>{decode, words});
      },
      on_cpu);
  return result;
}

}  // namespace gpuseg::nn
