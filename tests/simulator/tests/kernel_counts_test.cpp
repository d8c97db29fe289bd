// These tests guard the papers' three kernels against growing dearer. Each limit is a tenth above the number
// of PTX instructions a voxel that the kernel takes when CUDA 13.0 compiles it for compute capability 7.5.
// The limits say nothing about time, nor about how near a kernel is to the cost of its formula.
#include "kernels/entropy/entropy.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/pcnn/pcnn.h"
#include "tests/simulator/tests/support.h"

namespace gpuseg::test {
namespace {

constexpr double kMargin = 1.1;

struct Counted : FreshSimulator {
  std::unique_ptr<Executor> gpu = first_gpu();

  /// Returns the instructions for each voxel, summed over all the kernels whose names contain `name`.
  [[nodiscard]] double instructions_per_voxel(const std::string& name, i64 voxels) const {
    constexpr double kWarpThreads = 32;
    gpu->wait();
    i64 warp_instructions = 0;
    for (const auto& [kernel, own] : counts.kernels)
      warp_instructions += mentions(kernel, name) ? own.warp_instructions : 0;
    REQUIRE(warp_instructions > 0);
    return kWarpThreads * static_cast<double>(warp_instructions) / static_cast<double>(voxels);
  }
};

TEST_SUITE("simulator") {
  TEST_CASE_FIXTURE(Counted, "an iteration of GFRLS grows no dearer, whether or not voxels flip") {
    const Int3 size{512, 128, 160};
    // The image's stripes give every tile a front, and draw the level set towards themselves.
    const auto stripes = [&](int shift) {
      return make_grid<u8>(size, [&](Int3 p) { return (p.y + shift) / 8 % 2 * 255; });
    };
    const auto flips_from = [&](const Bytes& start) {
      const Mask before = upload_mask(*gpu, start);
      return measure(gfrls(upload(*gpu, stripes(0)), before.clone(), {25, 1, 1}).inside ^ before)->voxels;
    };
    SUBCASE("a front at rest") {
      REQUIRE(flips_from(stripes(0)) == 0);
      CHECK(instructions_per_voxel("gfrls_kernel", voxel_count(size)) <= kMargin * 60);
    }
    SUBCASE("a front that moves") {
      REQUIRE(flips_from(stripes(1)) >= voxel_count(size) / 10);
      CHECK(instructions_per_voxel("gfrls_kernel", voxel_count(size)) <= kMargin * 65);
    }
  }

  TEST_CASE_FIXTURE(Counted, "an iteration of the PCNN grows no dearer") {
    const Int3 size{240, 240, 8};
    const PcnnParameters parameters = default_pcnn();
    pcnn(upload(*gpu, noisy_ball(size, 10)), parameters);
    CHECK(instructions_per_voxel("pcnn", voxel_count(size) * parameters.iterations) <= kMargin * 104);
  }

  TEST_CASE_FIXTURE(Counted, "entropy grows no dearer") {
    const Int3 size{64, 32, 32};
    const Volume<u8> image =
        upload(*gpu, make_grid<u8>(size, [](Int3 p) { return 1 + (p.x * 89 + p.y * 53 + p.z * 131) % 255; }));
    Volume<u8> entropies(*gpu, size * Int3{1, 1, kClusters});
    spatial_entropy(*gpu, {image.view(), {48, 128, 192}, entropies.data()});
    CHECK(instructions_per_voxel("entropy_kernel", voxel_count(size)) <= kMargin * 1670);
  }
}

}  // namespace
}  // namespace gpuseg::test
