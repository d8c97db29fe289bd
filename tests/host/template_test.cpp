// Deformable registration and the maps in a template's space, on small images whose truth is known.
#include "host/brain/template_space.h"
#include "host/phantom/phantom.h"
#include "kernels/brain/template_space.h"
#include "kernels/registration/demons.h"
#include "kernels/registration/diffusion.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

constexpr Int3 kSize{28, 24, 32};

template <class T, class Value>
Volume<T> made(Executor& executor, Int3 size, const Value& value) {
  return upload(executor, make_grid<T>(size, value));
}

/// Returns a lopsided body with a cavity of this radius, which the second channel marks too.
Image<Float4> body(Executor& executor, const Grid& grid, float cavity) {
  return {
      made<Float4>(executor, kSize,
                   [&](Int3 p) {
                     const auto ball = [&](Float3 centre, Float3 radii) {
                       return phantom::fraction_inside(smallest(radii) *
                                                       (length((to_float(p) - centre) / radii) - 1) / 2);
                     };
                     const float hole = ball({13, 12, 15}, all_axes(cavity));
                     return Float4(
                         max(ball({13, 12, 16}, {9, 7, 11}), ball({19, 14, 10}, all_axes(4.0F))) * (1 - hole),
                         hole);
                   }),
      grid};
}

std::vector<float> floats_of(const Volume<Float4>& volume) {
  std::vector<float> values;
  for (const Float4& voxel : volume.download())
    values.insert(values.end(), {voxel.of[0], voxel.of[1], voxel.of[2], voxel.of[3]});
  return values;
}

double total(const std::vector<float>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

i64 folds_in(const Volume<Float4>& field) {
  return measure(select(field.executor(), field.size(), NearlyFolds{field.view()}))->voxels;
}

}  // namespace

TEST_ON_BOTH("diffusion keeps the sum, and has the variance that was asked for along each axis") {
  const Int3 size{61, 9, 25};
  const Int3 middle = size / all_axes(2);
  const Float3 sigma{5, 0.4F, 1.7F};
  Volume<float> spot = made<float>(executor, size, [&](Int3 p) { return p == middle; });
  diffuse(spot, sigma);
  const std::vector<float> values = spot.download();
  CHECK(total(values) == doctest::Approx(1).epsilon(1e-4));
  for (int axis = 0; axis < 3; ++axis) {
    const auto squares = make_grid<float>(size, [&](Int3 p) {
      return values[offset_of(p, size)] * static_cast<float>(square((p - middle)[axis]));
    });
    CHECK(total(squares.values) == doctest::Approx(square(sigma[axis])).epsilon(1e-3));
  }
}

TEST_ON_BOTH("a folded field is unfolded, and stays as it is far from the fold") {
  Volume<Float4> field = made<Float4>(executor, kSize, [](Int3 p) {
    return Float4(p == Int3{6, 6, 6} ? 3.0F : 0.25F);
  });
  REQUIRE(folds_in(field) > 0);
  registration::unfold(field);
  CHECK(folds_in(field) == 0);
  const float far_away = field.download()[offset_of({20, 18, 24}, kSize)].of[0];
  CHECK(far_away == 0.25F);
}

TEST_ON_BOTH(
    "demons fit a wide cavity to a narrow one, and the fields undo each other and keep the volumes") {
  const Grid fixed = Grid::upright(kSize, {2, 2, 2});
  const Grid moving{kSize, {{{0, 2, 0}, {2, 0, 0}, {0, 0, 2}}, {30, -50, 7}}};
  const auto fit_on = [&](Executor& on) {
    return registration::register_images(body(on, fixed, 2.5F), body(on, moving, 4.5F),
                                         AffineTransform::translation({1, 0, -1}));
  };
  const registration::Registration fit = fit_on(executor);
  CHECK(fit.overlaps[0] > 0.97);
  CHECK(fit.overlaps[1] > 0.65);  // The cavities start at 0.3.
  static const std::vector<float> expected = [&] {
    CpuExecutor cpu(1);
    return floats_of(fit_on(cpu).to_fixed.displacement);
  }();
  CHECK(count_differences(floats_of(fit.to_fixed.displacement), expected) == 0);

  const Image ramp(made<float>(executor, kSize, [](Int3 p) { return p.x; }), fixed);
  const Image<float> there = resample(ramp, moving, fit.to_fixed.pulling(Interpolation::kLinear));
  const std::vector<float> back =
      resample(there, fixed, fit.to_moving.pulling(Interpolation::kLinear)).download();
  for (int x = 4; x < 24; ++x)
    CHECK(std::abs(back[offset_of({x, 12, 15}, kSize)] - static_cast<float>(x)) < 0.4F);

  const auto shares_of = [&](int radius) {
    return made<u8>(executor, kSize, [&](Int3 p) {
      return length(to_float(p - Int3{13, 12, 15})) < static_cast<float>(radius) ? 255 : 0;
    });
  };
  const std::array shares{shares_of(4), shares_of(6), shares_of(8)};
  for (const Grid& onto : {fixed, fixed.binned(all_axes(2))}) {
    const auto carried = brain::carry_tissues(shares, moving, Box::whole(kSize), fit.to_moving, onto);
    const Volume<float> jacobian = brain::jacobian_of(brain::itk_displacements(fit.to_moving, onto), onto);
    const double voxels = brain::sum_regions(Volume<u16>::zeros(executor, kSize), shares[2], 0).at(0);
    CHECK(total(brain::rounded_map(brain::modulated(carried[2], jacobian)).download()) *
              onto.voxel_volume() ==
          doctest::Approx(voxels * moving.voxel_volume()).epsilon(0.03));
  }
}

TEST_ON_BOTH("a brain's channels leave out bright dura, and mark the ventricles") {
  const Int3 size{4, 1, 1};
  const Volume<u8> labels = made<u8>(executor, size, [](Int3 p) { return p.x; });
  const Volume<u16> bright = made<u16>(executor, size, [](Int3) { return 256 * kNormalisedBright; });
  const Volume<u16> tones = generate(executor, size, Tone{labels.view(), bright.view()});
  const auto cells = made<nn::Probabilities>(executor, size, [](Int3 p) {
    nn::Probabilities cell{};
    cell.of[p.x == 1 ? kVentricles : kWhite] = 255;
    return cell;
  });
  const std::vector<Float4> channels =
      generate(executor, size, BrainChannels{tones.view(), {cells.view(), {}}}).download();
  for (int x = 0; x < size.x; ++x) {
    CHECK(channels[x].of[BrainChannels::kTone] == (x > 1 ? 1 : 0));
    CHECK((channels[x].of[BrainChannels::kVentricleShare] > 1) == (x == 1));
  }
}

TEST_ON_BOTH("beyond the brain, the bias field is held to the brain's box and range") {
  const auto check = [&]<class T>(T /*voxel*/) {
    const Int3 size{9, 1, 1};
    const Volume<T> scan = made<T>(executor, size, [](Int3) { return 110; });
    BiasField field = BiasField::flat({4, 1, 1});
    field.coefficients[BiasField::kTerms - 1] = 1.5F;
    const CorrectedHead<T> corrected{
        {scan.view(), {1, 0, NAN}}, AffineMap::of({}), {4, 1, 1}, field, {-1, 1}, 10};
    CHECK(generate(executor, size, corrected).download().back() == doctest::Approx(60));
  };
  check(u8{});
  check(i16{});
  check(u16{});
  check(float{});
}

}  // namespace gpuseg::test
