// This test checks how many uploads, waits and bytes of memory a U-Net asks of a GPU.
#include "kernels/nn/network.h"
#include "tests/simulator/tests/support.h"
#include "tests/support/networks.h"

namespace gpuseg::test {
namespace {

TEST_CASE("a network uploads its weights once, never waits, and frees tensors early" *
          doctest::test_suite("simulator")) {
  std::vector<LayerPlan> chain(12, {NetworkLayer::kPointwise, 0, 32});
  for (int i = 0; i < std::ssize(chain); ++i) chain[i].input = i;
  const std::vector<u8> file = file_of(random_network(2, chain));
  const nn::Unet network(file);
  const FreshSimulator fresh;
  const std::unique_ptr<Executor> gpu = first_gpu();
  const Volume<float> image = upload(*gpu, random_image(all_axes(32)));
  gpu->wait();
  fresh.counts = {};

  const nn::Tensor last = nn::logits_of(network, image).tensor;
  CHECK(fresh.counts.waits == 0);
  gpu->wait();
  const std::size_t weights = network.tiles(nn::TileOrder::kFragments)->size() * sizeof(nn::Tile);
  CHECK(fresh.counts.uploaded_bytes == weights);
  CHECK(fresh.counts.peak_bytes <= kCooperativeScratchBytes + image.bytes() + weights + 2 * last.bytes());
  nn::logits_of(network, image);
  CHECK(fresh.counts.uploaded_bytes == weights);
}

}  // namespace
}  // namespace gpuseg::test
