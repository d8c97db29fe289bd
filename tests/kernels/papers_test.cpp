// Tests GFRLS, the PCNN and spatial entropy against the scalar reference.
#include <utility>

#include "kernels/core/exact_math.h"
#include "kernels/entropy/entropy.h"
#include "kernels/gfrls/gfrls.h"
#include "kernels/image/mask.h"
#include "kernels/pcnn/pcnn.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

void check_level_set(Executor& executor, const Bytes& image, const Bytes& start,
                     const GfrlsParameters& parameters) {
  const reference::LevelSet expected =
      reference::gfrls(image, start, parameters.alpha, parameters.max_iterations);
  const GfrlsResult found = gfrls(upload(executor, image), upload_mask(executor, start), parameters);
  CHECK(count_differences(download(found.inside), expected.inside.values) == 0);
  CHECK(found.iterations == expected.iterations);
}

std::vector<u8> entropies_of(Executor& executor, const Bytes& image) {
  const Volume<u8> there = upload(executor, image);
  Volume<u8> out(executor, there.size() * Int3{1, 1, kClusters});
  spatial_entropy(executor, {there.view(), {48, 128, 192}, out.data()});
  return out.download();
}

}  // namespace

TEST_ON_BOTH("GFRLS equals the reference") {
  for (const Int3 size : kAwkwardSizes) {
    INFO(size);
    check_level_set(executor, noisy_ball(size, 25), inset_cuboid(size), {25, 1, 40});
  }
}

TEST_ON_BOTH("normalised GFRLS removes noise, and its result depends only on what lies within its reach") {
  const Int3 size{50, 40, 44};
  Random random(4);
  const Bytes image = make_grid<u8>(size, [&](Int3 p) {
    return std::clamp((radius_in(size, p) < 0.7F ? 190 : 65) + 45 * random.normal(), 0.0F, 255.0F);
  });
  const std::vector<u8> ball = make_grid<u8>(size, [&](Int3 p) { return radius_in(size, p) < 0.7F; }).values;
  constexpr GfrlsParameters kParameters{3, 1, 2};
  const auto evolved = [&](int slices) {
    const auto part = Volume<u8>::upload(executor, image.values, {size.x, size.y, slices});
    return download(gfrls_normalised(part, bytes_between(part, 128), kParameters));
  };
  std::vector<u8> whole = evolved(size.z);
  CHECK(count_differences(whole, ball) <
        count_differences(download(bytes_between(upload(executor, image), 128)), ball) / 5);
  std::vector<u8> slab = evolved(20 + gfrls_reach(kParameters));
  whole.resize(20 * slice_area(size));
  slab.resize(whole.size());
  CHECK(count_differences(slab, whole) == 0);
}

TEST_ON_BOTH("GFRLS equals the reference while the means drift and wake a resting front") {
  // The left half of the front stops early. The pressure's zero level then falls as the right half moves down
  // a long ramp, so the left half must move again.
  const Int3 size{150, 20, 20};
  const Bytes ramp = make_grid<u8>(size, [](Int3 p) {
    return p.x < 30 ? 8 * p.x : p.x < 140 ? 240 - (p.x - 30) * 3 / 4 : 0;
  });
  const Bytes start = make_grid<u8>(size, [](Int3 p) { return p.x > 24 && p.x < 34; });
  check_level_set(executor, ramp, start, {25, 1, 200});
  check_level_set(executor, ramp, start, {3, 1, 21});
}

TEST_ON_BOTH("GFRLS finds the outer surface and keeps a closed cavity inside") {
  const Int3 size = all_axes(40);
  const GfrlsResult found = gfrls(upload(executor, noisy_ball(size, 0)),
                                  upload_mask(executor, inset_cuboid(size)), default_gfrls());
  const std::vector<u8> inside = download(found.inside);
  CHECK(found.converged);
  CHECK(inside[offset_of({20, 20, 20}, size)] == 1);
  CHECK(inside[offset_of({20, 20, 33}, size)] == 1);
  CHECK(inside[offset_of({20, 20, 34}, size)] == 0);
}

TEST_ON_BOTH("GFRLS copes with an empty or a full region") {
  for (const u8 fill : {0, 1}) check_level_set(executor, noisy_ball({20, 9, 9}, 5), {20, 9, 9, fill}, {});
}

TEST_ON_BOTH("the PCNN equals the reference") {
  for (const float limit : {1e30F, 0.8F}) {
    i64 wrong = 0;
    i64 voxels = 0;
    for (const Int3 size : kAwkwardSizes) {
      const Bytes stimulus = noisy_ball(size, 30);
      PcnnParameters parameters = default_pcnn();
      reference::Pcnn plain;
      plain.variation_limit = parameters.variation_limit = limit;
      wrong += count_differences(pcnn(upload(executor, stimulus), parameters).download(),
                                 reference::pcnn(stimulus, plain).values);
      voxels += voxel_count(size);
    }
    // A neuron within rounding error of the boundary between two levels may fire one level apart in single
    // and double precision.
    CHECK(wrong <= voxels / 2000);
  }
}

TEST_ON_BOTH("the PCNN gives level 1 to a slice with no stimulus, whatever the next slice holds") {
  const Bytes stimulus = make_grid<u8>({5, 4, 2}, [](Int3 p) { return 255 * p.z; });
  const std::vector<u8> out = pcnn(upload(executor, stimulus), default_pcnn()).download();
  CHECK(out.front() == 1);
  CHECK(out.back() == 8);
}

TEST_ON_BOTH("the neutral stimulus is where a ramp crosses the middle output level") {
  const std::vector<u8> out =
      pcnn(upload(executor, make_grid<u8>({256, 3, 1}, [](Int3 p) { return p.x; })), default_pcnn())
          .download();
  const auto crossing =
      std::find_if(out.begin(), out.end(), [](u8 level) { return level > 4; }) - out.begin();
  CHECK(std::abs(static_cast<float>(crossing) - 255 * neutral_stimulus(default_pcnn())) < 5);
}

TEST_ON_BOTH("spatial entropy equals the reference") {
  for (const Int3 size : kAwkwardSizes) {
    INFO(size);
    const Bytes image = layered_ball(size, size.x == 70 ? 0.6F : 20);
    const auto expected = reference::spatial_entropy(image, {48, 128, 192});
    const std::vector<u8> found = entropies_of(executor, image);
    i64 wrong = 0;
    for (i64 i = 0; i < std::ssize(found); ++i) {
      const double steps =
          kEntropyStepsPerBit * expected[i / voxel_count(size)].values[i % voxel_count(size)];
      wrong += std::abs(found[i] - steps) <= 0.505 ? 0 : 1;
    }
    CHECK(wrong == 0);
  }
}

TEST_ON_BOTH("a uniform window has log2(27) bits in its own cluster and none in the others") {
  const std::vector<u8> found = entropies_of(executor, {3, 3, 3, 130});
  CHECK(found[kWindowCentre] == 0);
  CHECK(found[kWindowVoxels + kWindowCentre] == 228);
  // A corner voxel's window has only 8 voxels on the grid, which gives 3 bits.
  CHECK(found[kWindowVoxels] == 3 * kEntropyStepsPerBit);
  CHECK(found[2 * kWindowVoxels + kWindowCentre] == 0);
}

TEST_ON_BOTH("the PCNN and entropy give the same bits as one CPU thread") {
  CpuExecutor one(1);
  const Bytes image = layered_ball({41, 37, 9}, 25);
  PcnnParameters parameters = default_pcnn();
  parameters.variation_limit = 0.8F;
  const std::vector<u8> pulses = pcnn(upload(executor, image), parameters).download();
  const std::vector<u8> entropies = entropies_of(executor, image);
  const InstructionSet set = std::exchange(active_instruction_set(), InstructionSet::kBaseline);
  CHECK(count_differences(pulses, pcnn(upload(one, image), parameters).download()) == 0);
  CHECK(count_differences(entropies, entropies_of(one, image)) == 0);
  active_instruction_set() = set;
}

TEST_CASE("the project's exponential and logarithm are as accurate as they say") {
  for (int i = -2000; i <= 2000; ++i) {
    const float x = static_cast<float>(i) / 97;
    REQUIRE(std::abs(exact_exp2(x) / std::exp2(double{x}) - 1) < 4e-6);
    REQUIRE(std::abs(exact_log2(std::exp2(x)) - double{x}) < 3e-6);
  }
}

}  // namespace gpuseg::test
