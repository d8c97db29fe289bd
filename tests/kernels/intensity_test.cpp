// Ranges, binning, smoothing, histograms and estimates from intensities.
#include "kernels/brain/bias.h"
#include "kernels/image/blur.h"
#include "kernels/image/mask.h"
#include "kernels/image/resample.h"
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
    const IntensityScale range = robust_range(executor, {there.data(), there.size(), {}});
    CHECK(range.low / scale == doctest::Approx(-2).epsilon(0.02));
    CHECK(range.high / scale == doctest::Approx(6).epsilon(0.02));
  }
  const Volume<i16> constant = upload(executor, reference::Grid<i16>(9, 9, 9, 7));
  CHECK(robust_range(executor, {constant.data(), constant.size(), {VoxelType::kI16}}).empty());
}

TEST_ON_BOTH("binning averages the voxels that hold data") {
  const auto scan =
      make_grid<i16>({5, 2, 3}, [](Int3 p) { return p.x == 4 ? -1 : p.x + 10 * p.y + 100 * p.z; });
  const Volume<i16> there = upload(executor, scan);
  Volume<float> binned(executor, {3, 1, 2});
  bin_values(executor, {there.data(), there.size(), {VoxelType::kI16, 2, 1}, -1}, {}, all_axes(2),
             binned.view());
  const std::vector<float> means = binned.download();
  CHECK(means[0] == 2 * 55.5F + 1);
  CHECK(std::isnan(means[2]));
  CHECK(means[4] == 2 * 207.5F + 1);
  Volume<float> part(executor, 1);
  bin_values(executor, {there.data(), there.size(), {VoxelType::kI16}}, {1, 1, 1}, all_axes(2), part.view());
  CHECK(part.download()[0] == 161.5F);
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
      expected[intensities.values[i] / IntensityHistogram::kBinWidth] += mask.values[i];
    CHECK(count_differences(
              IntensityHistogram(upload(executor, intensities), upload_mask(executor, mask)).counts(),
              expected) == 0);
  }
}

TEST_ON_BOTH("noise and blur are measured") {
  const Int3 size = all_axes(40);
  Random random(4);
  const auto noisy =
      upload(executor, make_grid<u16>(size, [&](Int3) { return 30000 + 900 * random.normal(); }));
  CHECK(estimate_noise(noisy, box_mask(executor, size, Box::whole(size).grown(-1))) ==
        doctest::Approx(900).epsilon(0.05));
  const auto cube = upload(executor, make_grid<u16>(size, [&](Int3 p) {
                             return Box::whole(size).grown(-9).contains(p) ? 40000 : 10000;
                           }));
  CHECK(edge_blur(smooth(cube, all_axes(1.5F)), 10000) == doctest::Approx(1.5).epsilon(0.1));
}

TEST_ON_BOTH("averaging weighs each voxel by its overlap, and leaves out those without data") {
  const auto line = Volume<u16>::upload(executor, std::vector<u16>{100, 200, 400, 0, 0, 900, 1000});
  CHECK(average_onto(line, {{2.5F, 1, 1}}, {4, 1, 1}).download() == std::vector<u16>{200, 0, 950, 0});
  CHECK(average_onto(line, {{0.5F, 1, 1}, {0.5F, 0, 0}}, {3, 1, 1}).download() ==
        std::vector<u16>{125, 175, 250});
}

TEST_ON_BOTH("resampling keeps a ramp in place") {
  const auto ramp = upload(executor, make_grid<u16>({8, 2, 2}, [](Int3 p) { return 100 * p.x; }));
  const std::vector<u16> halved = resample(ramp, {4, 1, 1}).download();
  CHECK(halved == std::vector<u16>{50, 250, 450, 650});
  const Mask bright = resample(intensities_between(ramp, 400), {4, 1, 1});
  CHECK(download(bright) == std::vector<u8>{0, 0, 1, 1});
}

TEST_CASE("the bias polynomial takes its coefficients in the order of its terms") {
  BiasField field = BiasField::flat({20, 30, 40});
  const Float3 u = field.coordinates({3, 22, 35});
  Random random(5);
  double expected = 0;
  int term = 0;
  BiasField::each_term([&](Int3 powers) {
    field.coefficients[term] = random.normal();
    expected += field.coefficients[term++] * std::pow(u.x, powers.x) * std::pow(u.y, powers.y) *
                std::pow(u.z, powers.z);
  });
  CHECK(term == BiasField::kTerms);
  CHECK(field.log2_at({3, 22, 35}) == doctest::Approx(expected).epsilon(1e-5));
}

TEST_ON_BOTH("the perceptron equals the reference") {
  constexpr int kClasses = 5;
  const Int3 size{45, 7, 5};
  Bytes image = layered_ball(size, 30);
  image.each([&](int x, int y, int z) {
    image(x, y, z) *= Box::whole(size).grown(-1).contains({x, y, z}) ? 1 : 0;
  });
  std::vector<i64> taps(kWindowVoxels);
  for (int i = 0; i < kWindowVoxels; ++i) taps[i] = offset_of(window_step(i), size);
  Random random(6);
  Perceptron net{kWindowVoxels,
                 std::vector<float>(Perceptron::layer(Perceptron::kLayers, kWindowVoxels).start)};
  for (float& weight : net.weights) weight = 0.3F * random.normal();

  const Volume<u8> planes = upload(executor, image);
  const auto taps_there = Volume<i64>::upload(executor, taps);
  const auto class_labels = Volume<u8>::upload(executor, std::vector<u8>{10, 20, 30, 40, 50});
  Volume<u8> labels(executor, size);
  auto scores = Volume<float>::zeros(executor, size * Int3{1, 1, kClasses});  // only the mask's are written
  classify(executor, net,
           {planes.view(), taps_there.view(), class_labels.view(), labels.data(), scores.data()});

  const std::vector<u8> found = labels.download();
  const std::vector<float> found_scores = scores.download();
  const std::vector<u8> chance_of_last = probability_of(kClasses - 1, scores, labels).download();
  const auto layers = layers_of(net, kClasses);
  for (i64 i = 0; i < voxel_count(size); ++i) {
    if (image.values[i] == 0) {
      REQUIRE(found[i] + chance_of_last[i] == 0);
      continue;
    }
    std::vector<double> inputs(taps.size());
    std::transform(taps.begin(), taps.end(), inputs.begin(),
                   [&](i64 tap) { return (image.values[i + tap] - 128) / 64.0; });
    const std::vector<double> expected = reference::perceptron(layers, inputs);
    double odds = 0;
    for (int c = 0; c < kClasses; ++c) {
      REQUIRE(std::abs(found_scores[c * voxel_count(size) + i] - expected[c]) < 1e-4);
      odds += std::exp(expected[c] - expected.back());
    }
    REQUIRE(found[i] == 10 * (1 + std::max_element(expected.begin(), expected.end()) - expected.begin()));
    REQUIRE(std::abs(chance_of_last[i] - 255 / odds) < 0.55);
  }
}

}  // namespace gpuseg::test
