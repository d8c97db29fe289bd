// Ranges, binning, smoothing, histograms and estimates from intensities.
#include "kernels/brain/features.h"
#include "kernels/brain/relabel.h"
#include "kernels/core/cooperative.h"
#include "kernels/image/binning.h"
#include "kernels/image/blur.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"
#include "kernels/image/scale_bytes.h"
#include "kernels/image/smooth.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

TEST_ON_BOTH("smoothing is within a few greys of the reference") {
  for (const Int3 size : kAwkwardSizes) {
    for (const float sigma : {0.5F, 1.2F, 2.0F}) {
      INFO(size << " by " << sigma);
      Random random(1);
      const auto intensities = make_grid<u16>(
          size, [&](Int3) { return random.chance(0.5F) ? kMaxIntensity : random.below(kMaxIntensity); });
      const auto expected =
          reference::filter(make_grid<double>(size, [&](Int3 p) { return intensities(p.x, p.y, p.z); }),
                            reference::gaussian_taps(sigma, GaussianTaps::of(sigma).radius));
      const std::vector<u16> found = smooth(upload(executor, intensities), all_axes(sigma)).download();
      i64 wrong = 0;
      for (std::size_t i = 0; i < found.size(); ++i)
        wrong += std::abs(found[i] - expected.values[i]) < 12 ? 0 : 1;
      CHECK(wrong == 0);
    }
  }
}

TEST_ON_BOTH("the range of values ignores outliers, NaN and infinity, at any scale") {
  for (const float scale : {1e-30F, 1.0F, 1e30F}) {
    Random random(2);
    auto values = make_grid<float>({40, 30, 20}, [&](Int3) { return scale * random.uniform(-2, 6); });
    values.values[5] = 3e38F;
    values.values[50] = -3e38F;
    values.values[500] = NAN;
    values.values[5000] = INFINITY;
    const Volume<float> there = upload(executor, values);
    const IntensityScale range = *robust_range(executor, {there.data(), there.size(), {}});
    CHECK(range.low / scale == doctest::Approx(-2).epsilon(0.02));
    CHECK(range.high / scale == doctest::Approx(6).epsilon(0.02));
  }
  const Volume<i16> constant = upload(executor, reference::Grid<i16>(9, 9, 9, 7));
  CHECK(robust_range(executor, {constant.data(), constant.size(), {VoxelType::kI16}})->empty());
}

TEST_ON_BOTH("binning averages each block, in rows of any alignment") {
  for (const Int3 least : {Int3{5, 2, 3}, {64, 5, 4}, {531, 4, 3}, {528, 3, 7}}) {
    for (const Int3 block : {all_axes(2), Int3{3, 1, 2}, Int3{128, 2, 1}}) {
      const Int3 size = ceil_div(least, block) * block;
      INFO(size << " by " << block);
      Random random(size.x);
      const auto scan =
          make_grid<i16>(size, [&](Int3) { return static_cast<int>(random.below(2000)) - 900; });
      const Volume<i16> there = upload(executor, scan);
      Volume<float> binned(executor, size / block);
      bin_values(executor, {there.data(), size, {VoxelType::kI16, 2, 1}}, block, binned.view());
      std::vector<double> sums(voxel_count(binned.size())), counts(sums.size());
      scan.each([&](int x, int y, int z) {
        const i64 index = offset_of(Int3{x, y, z} / block, binned.size());
        sums[index] += 2 * scan(x, y, z) + 1, ++counts[index];
      });
      for (std::size_t i = 0; const float mean : binned.download()) {
        REQUIRE(std::abs(mean - sums[i] / counts[i]) < 1e-3);
        ++i;
      }
    }
  }
}

TEST_ON_BOTH("binning leaves out NaN and infinity") {
  const auto values =
      Volume<float>::upload(executor, std::vector<float>{1, NAN, 4, INFINITY, NAN, NAN, 7, 7, NAN});
  Volume<float> binned(executor, 3);
  bin_values(executor, {values.data(), values.size(), {}}, {3, 1, 1}, binned.view());
  const std::vector<float> means = binned.download();
  CHECK((means[0] == 2.5F && std::isnan(means[1]) && means[2] == 7));
}

TEST_ON_BOTH("greys are clamped, keep 0 for no data, and repeat beyond the grid") {
  const auto values = Volume<float>::upload(executor, std::vector<float>{-5, 0, NAN, 10, 99});
  const std::vector<u16> intensities =
      to_intensities(executor, {values.data(), values.size(), {}}, {{-1, 0, 0}, {6, 1, 1}}, {0, 10})
          .download();
  CHECK(intensities == std::vector<u16>{1, 1, 1, 0, kMaxIntensity, kMaxIntensity, kMaxIntensity});
}

TEST_ON_BOTH("a histogram counts every voxel of its mask once") {
  for (const Int3 size : kAwkwardSizes) {
    Random random(3);
    const auto intensities =
        make_grid<u16>(size, [&](Int3) { return random.chance(0.6F) ? 777 : random.below(kMaxIntensity); });
    const Bytes mask = random_mask(size, 0.7F, 4);
    std::vector<i64> expected(kHistogramBins);
    for (std::size_t i = 0; i < mask.values.size(); ++i)
      expected[intensities.values[i] / kIntensityBinWidth] += intensities.values[i] > 0 ? mask.values[i] : 0;
    const PendingHistogram counted =
        intensity_histogram(upload(executor, intensities), upload_mask(executor, mask));
    for (int bin = 0; bin < kHistogramBins; ++bin) REQUIRE((*counted)[bin] == expected[bin]);
  }
}

TEST_ON_BOTH("noise and blur are measured") {
  const Int3 size = all_axes(40);
  Random random(4);
  const auto noisy =
      upload(executor, make_grid<u16>(size, [&](Int3) { return 30000 + 900 * random.normal(); }));
  CHECK(*estimate_noise(noisy, box_mask(executor, size, Box::whole(size).grown(-1))) ==
        doctest::Approx(900).epsilon(0.05));
  const auto cube = upload(executor, make_grid<u16>(size, [&](Int3 p) {
                             return Box::whole(size).grown(-9).contains(p) ? 40000 : 10000;
                           }));
  CHECK(edge_blur(smooth(cube, all_axes(1.5F)), 10000)() == doctest::Approx(1.5).epsilon(0.1));
}

TEST_ON_BOTH("bytes are rounded from fixed point inside a mask, and tissue is counted outside a box") {
  const auto fixed = Volume<u16>::upload(executor, std::vector<u16>{383, 384, 65535, 700, 900});
  const Mask mask = box_mask(executor, fixed.size(), {{}, {4, 1, 1}});
  const Volume<u8> bytes = generate(mask, RoundToByte{fixed.view()});
  CHECK(bytes.download() == std::vector<u8>{1, 2, 255, 3, 0});
  CHECK(reduce(executor, MaskWords{mask.view()}, CountTissueOutside{bytes.view(), {{2, 0, 0}, {3, 1, 1}}})
            ->voxels == 2);
}

TEST_CASE("the bias polynomial takes its coefficients in the order of its terms") {
  BiasField field = BiasField::flat({20, 30, 40});
  const Float3 u = field.coordinates({3, 22, 35});
  Random random(5);
  double expected = 0;
  for (int term = 0; term < BiasField::kTerms; ++term) {
    const Int3 powers = BiasField::powers_of(term);
    field.coefficients[term] = random.normal();
    expected += field.coefficients[term] * std::pow(u.x, powers.x) * std::pow(u.y, powers.y) *
                std::pow(u.z, powers.z);
  }
  CHECK(field.log2_at({3, 22, 35}) == doctest::Approx(expected).epsilon(1e-5));
}

}  // namespace gpuseg::test
