// Tests the measurements of teeth and brains on shapes with known answers.
#include <numbers>

#include "gpuseg/gpuseg.h"
#include "host/measure/brain_measures.h"
#include "host/measure/seams.h"
#include "kernels/brain/features.h"
#include "kernels/core/random.h"
#include "kernels/image/mask.h"
#include "kernels/tooth/decision.h"
#include "tests/support/placement.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

constexpr double kPi = std::numbers::pi;

doctest::Approx about(double value) { return doctest::Approx(value).epsilon(0.02).scale(0); }

/// Draws a rod of radius 3 from z = −12 to 0 with a round top, under an enamel cap 1 thick. Two canals run
/// through it and open at its lower end: a round one 1.2 from the surface, and an oval one that ends at z =
/// −4.
u8 model_tooth(Float3 p) {
  if (p.z > 0) return length(p) < 3 ? kDentine : length(p) < 4 ? kEnamel : kOutside;
  if (p.z < -12 || hypotf(p.x, p.y) >= 3) return kOutside;
  const bool round = hypotf(p.x - 1.2F, p.y) < 0.6F;
  const bool oval = hypotf((p.x + 0.8F) / 0.5F, p.y / 0.9F) < 1 && p.z < -4.2F;
  return round || oval ? kPulp : kDentine;
}

Float3 middle_of_wall(const ToothMeasures& measures) {
  const auto mm = [](const Measure& value) { return static_cast<float>(value.value()); };
  return {mm(measures.thinnest_wall_x_mm), mm(measures.thinnest_wall_y_mm), mm(measures.thinnest_wall_z_mm)};
}

void check_canals(const std::vector<RootSection>& sections) {
  CHECK(sections.size() >= 22);
  std::array<double, 5> means{};
  int pairs = 0;
  for (const RootSection& section : sections) {
    INFO(*section.from_apex_mm);
    REQUIRE(section.canals.size() == (*section.from_apex_mm < 7.8 ? 2 : 1));
    const CanalSection& round = section.canals.back();
    CHECK(std::sqrt(*round.area_mm2 / kPi) == about(0.6));
    if (section.canals.size() < 2) continue;
    const CanalSection& oval = section.canals[0];
    const double found[] = {*oval.area_mm2, *oval.major_diameter_mm, *oval.minor_diameter_mm, *round.area_mm2,
                            *round.major_diameter_mm};
    for (int i = 0; i < 5; ++i) means[i] += found[i];
    ++pairs;
  }
  const double expected[] = {kPi * 0.45, 1.8, 1, kPi * 0.36, 1.2};
  for (int i = 0; i < 5; ++i) CHECK(means[i] / pairs == about(expected[i]));
}

void check_rows(RunRow one, RunRow other, int width) {
  RowDifferences expected{};
  for (int x = 0; x < width; ++x) {
    if (one.at(x) != other.at(x))
      ++(one.at(x) == 0 || other.at(x) == 0 ? expected.at_surface : expected.inside);
  }
  CHECK(compare_rows(one, other).at_surface == expected.at_surface);
  CHECK(compare_rows(one, other).inside == expected.inside);
}

}  // namespace

TEST_CASE("runs keep every voxel and every face") {
  for (const Int3 size : kAwkwardSizes) {
    Random random(size.x);
    std::vector<u8> voxels(voxel_count(size));
    for (u8 label = 0; u8 & voxel : voxels)
      voxel = label = random.bits() % 7 == 0 ? random.bits() % 3 : label;
    const LabelRuns runs = runs_of(voxels, size);
    const auto at = [&](Int3 p) { return within(p, size) ? voxels[offset_of(p, size)] : 0; };
    i64 wrong = 0;
    i64 faces = 0;
    for (int i = 0; i < voxel_count(size + all_axes(1)); ++i) {
      const Int3 p = position_of(i, size + all_axes(1));
      wrong += runs.at(p) != at(p) ? 1 : 0;
      for (const Int3 step : {Int3{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}) faces += at(p) != at(p - step) ? 1 : 0;
    }
    for (int z = 0; z <= size.z; ++z) {
      runs.for_each_face(z, [&](int axis, Int3 p, int length, u8 before, u8 after) {
        faces -= length;
        wrong += static_cast<int>(at(p) != after);
        --p[axis];
        wrong += static_cast<int>(at(p) != before);
      });
    }
    for (int z = 0; z < size.z; ++z) check_rows(runs.row(0, z - 1), runs.row(0, z), size.x);
    CHECK(wrong == 0);
    CHECK(faces == 0);
  }
}

TEST_ON_BOTH("teeth are parted and measured as on one thread, bit for bit") {
  const Placement placement{{0.2F, 0.25F, 0.3F}, {0.3F, -0.2F, 1}};
  const LabelRuns labels = placement.draw([](Float3 p) -> u8 {
    if (length(p - Float3{6, 0, -4}) < 2.6F) return kDentine;
    return model_tooth(p) == kPulp && p.x > 0 ? u8{kFilling} : model_tooth(p);
  });
  const auto measured = [&](Executor& own) {
    const Teeth teeth =
        measure_teeth(LabelRuns(labels), Geometry::upright(labels.size(), {0.2, 0.25, 0.3}), own);
    REQUIRE(teeth.shapes.size() == 2);
    CHECK(teeth.measurements.teeth[0].measures.crown_core_mm3);
    return to_json(teeth.measurements);
  };
  CpuExecutor one(1);
  CHECK(measured(executor) == measured(one));
}

TEST_ON_BOTH("the patches of scattered labels are those of one thread, though they take several sweeps") {
  LabelRuns specks({260, 240, 250});
  Random random(3);
  for (int z = 0; z < specks.size().z; ++z) {
    const auto x = static_cast<u16>(random.bits() % 250);
    specks.add({x, static_cast<u16>(x + z % 9), static_cast<u16>(1 + z % 4)}, z * 37 % 240, z);
  }
  CpuExecutor one(1);
  const Patches expected = find_patches({specks, one}, {specks.size()});
  const Patches found = find_patches({specks, executor}, {specks.size()});
  CHECK(found.area(kOpening) > 0);
  for (int which = 0; which < kInterfaces; ++which) {
    CHECK(std::ranges::equal(std::as_bytes(std::span(found.of[which])),
                             std::as_bytes(std::span(expected.of[which]))));
  }
}

TEST_ON_BOTH("a short and a long overlap are found from the labels") {
  const LabelRuns whole = Placement{all_axes(0.15F), {0.9F, 0.4F, 1}}.draw(model_tooth);
  CHECK_FALSE(doubt_about_seams({whole, executor}));
  for (const int overlap : {4, 20}) {
    constexpr int kSeam = 60;
    LabelRuns joined(whole.size() + Int3{0, 0, overlap});
    whole.for_each([&](const Run& run, int y, int z) { joined.add(run, y, z); }, 0, kSeam);
    whole.for_each([&](const Run& run, int y, int z) { joined.add(run, y, z + overlap); }, kSeam - overlap);
    const std::string doubt = doubt_about_seams({joined, executor}).value_or("");
    CHECK_MESSAGE(mentions(doubt, fmt::format("about {} slices are repeated", overlap)), doubt);
  }
}

TEST_CASE("a model tooth is measured within 2%, however it lies") {
  for (const Placement& placement : {Placement{all_axes(0.06F), {0, 0, 1}},
                                     {all_axes(0.05F), {-1, 0.2F, 0.1F}},
                                     {all_axes(0.06F), {1, -1, -1}},
                                     {{0.05F, 0.05F, 0.1F}, {0.3F, 0.2F, -1}}}) {
    INFO(placement.up.x);
    const Tooth tooth = measure(placement.draw(model_tooth), placement.voxel_mm);
    const ToothMeasures& found = tooth.measures;
    CHECK(found.length_mm.value() == about(16));
    CHECK(found.outer_enamel_area_mm2.value() == about(2 * kPi * 16 + kPi * 7));
    CHECK(found.junction_area_mm2.value() == about(2 * kPi * 9));
    const double thickness = (64.0 - 27) / 27;
    CHECK(found.average_enamel_thickness_mm.value() == about(thickness));
    CHECK(found.crown_core_mm3.value() == about(18 * kPi));
    CHECK(found.relative_enamel_thickness.value() == about(100 * thickness / std::cbrt(18 * kPi)));
    CHECK(found.thinnest_wall_mm.value() == about(1.2));
    const Float3 place = placement.in_model(middle_of_wall(found));
    CHECK(hypotf(place.x - 2.4F, place.y) < 0.5F);
    CHECK(found.thinnest_wall_from_apex_mm.value() == doctest::Approx(place.z + 12).epsilon(0.02));
    check_canals(tooth.sections);
  }
}

TEST_CASE("the thinnest wall is found in a groove of the root, and never in the crown") {
  const Placement placement{all_axes(0.05F), {0.2F, 0.5F, 1}};
  const LabelRuns runs = placement.draw([](Float3 p) {
    // A groove in the root leaves 0.8 mm of the oval canal's wall.
    if (length(p - Float3{-4.3F, 0, -7}) < 2.2F) return u8{kOutside};
    return length(p - Float3{0, 0, 2.2F}) < 0.7F ? u8{kPulp} : model_tooth(p);
  });
  const ToothMeasures found = measure(runs, placement.voxel_mm).measures;
  CHECK(found.thinnest_wall_mm.value() == about(0.8));
  CHECK(length(placement.in_model(middle_of_wall(found)) - Float3{-1.7F, 0, -7}) < 0.25F);
  CHECK(found.thinnest_wall_mm.value() ==
        measure(runs, placement.voxel_mm, 1).measures.thinnest_wall_mm.value());
}

TEST_CASE("what a tooth lacks is not measured, and a root's apex is its thin end") {
  const Placement placement{all_axes(0.1F), {0, 0.3F, -1}};
  const auto cone = [](Float3 p) {
    return p.z < 0 && p.z > -12 && hypotf(p.x, p.y) < 4 + p.z / 4 ? kDentine : kOutside;
  };
  const ToothMeasures solid = measure(placement.draw(cone), placement.voxel_mm).measures;
  CHECK(solid.length_mm.value() == about(12));
  CHECK(solid.junction_area_mm2.value() == 0);
  CHECK(!solid.relative_enamel_thickness);
  CHECK(!solid.thinnest_wall_mm);

  const Tooth hollow = measure(placement.draw([&](Float3 p) {
    return p.z < 0 && p.z > -5.8F && hypotf(p.x, p.y) < 1 ? kPulp : cone(p);
  }),
                               placement.voxel_mm);
  for (const RootSection& section : hollow.sections)
    CHECK(section.canals.size() == (*section.from_apex_mm > 6.2 ? 1 : 0));

  const LabelRuns speck = runs_of({kEnamel}, all_axes(1));
  CHECK(measure(speck, all_axes(2.0F)).measures.length_mm.value() == about(2));
}

TEST_CASE("a damaged crown has no relative enamel thickness, and a crown alone has no roots") {
  for (const Placement& placement : {Placement{all_axes(0.1F), {0, 0, 1}}, {all_axes(0.1F), {1, -1, -1}}}) {
    const auto measured = [&](const auto& shape) {
      return measure(placement.draw(shape), placement.voxel_mm);
    };
    for (const u8 in_cavity : {kOutside, kFilling}) {
      const Tooth drilled = measured([&](Float3 p) {
        return p.z > 1 && length(p) < 4 && hypotf(p.x - 0.5F, p.y) < 1.3F ? in_cavity : model_tooth(p);
      });
      CHECK_FALSE(drilled.measures.relative_enamel_thickness);
      CHECK(drilled.roots.size() == 1);
    }
    const Tooth crown = measured([](Float3 p) { return p.z > -1.5F ? model_tooth(p) : u8{kOutside}; });
    CHECK(crown.measures.relative_enamel_thickness);
    CHECK(crown.roots.empty());
    CHECK_FALSE(crown.measures.thinnest_wall_mm);
  }
}

TEST_ON_BOTH("a model brain is measured within 2%, though its labels are not right") {
  // The model brain is three nested balls. The labels put both boundaries 0.3 voxels too far out.
  constexpr Int3 kSize{64, 54, 54};  // A brain's box must be a whole number of mask words wide.
  Random random(2);
  std::vector<u8> labels(voxel_count(kSize));
  std::vector<u16> normalised(labels.size());
  std::vector<i64> counts(kHistogramBins);
  for (int i = 0; i < std::ssize(labels); ++i) {
    const float radius = length(to_float(position_of(i, kSize)) - Float3{26.3F, 26.6F, 26.4F});
    ++counts[labels[i] = radius < 15.3F ? 3 : radius < 20.3F ? 2 : radius < 25 ? 1 : 0];
    const auto inside = [&](float edge) { return clamp(edge + 0.5F - radius, 0.0F, 1.0F); };
    normalised[i] =
        static_cast<u16>(256 * (kNormalisedDark + (kNormalisedMiddle - kNormalisedDark) * inside(20) +
                                (kNormalisedBright - kNormalisedMiddle) * inside(15) + 4 * random.normal()));
  }
  brain::PreprocessedBrain brain;
  brain.normalised = Volume<u16>::upload(executor, normalised, kSize);
  const auto on_executor = Volume<u8>::upload(executor, labels, kSize);
  brain.corrected = brain.normalised.clone();
  brain.tissue_intensities = Float3{kNormalisedDark, kNormalisedMiddle, kNormalisedBright} * 256.0F;
  brain.mask = bytes_between(on_executor, 1);
  BiasField field = BiasField::flat(kSize);
  field.coefficients[BiasField::kTerms - 2] = 0.4F;  // The bias field slopes along z.
  brain.set_field(field);
  const Geometry geometry = Geometry::upright(kSize, {1, 1, 1});
  const auto measured = [&](const Volume<u8>& map, const std::optional<brain::TissueOrder>& order) {
    Measurements measurements = measure_brain(geometry, brain_tissues(), counts);
    measure_intensities(brain, map, order, geometry, measurements);
    return measurements;
  };
  const Measurements usual = measured(on_executor, brain::kUsualOrder);
  CHECK(usual.brain.noise_percent.value() == about(100.0 * 4 / kNormalisedBright));
  CHECK(usual.brain.non_uniformity_percent.value() ==
        about(200 * std::tanh(std::numbers::ln2 * 0.4 * 48 / 54)));
  const auto ball = [](double radius) { return 4 * kPi / 3 * radius * radius * radius; };
  CHECK(static_cast<double>(counts[3]) > 1.05 * ball(15));
  CHECK(usual.tissues[2].partial_volume_mm3.value() == about(ball(15)));
  CHECK(usual.tissues[1].partial_volume_mm3.value() == about(ball(20) - ball(15)));
  CHECK(usual.tissues[0].partial_volume_mm3.value() == about(ball(25) - ball(20)));
  CHECK(!measured(on_executor, std::nullopt).tissues[0].partial_volume_mm3);

  // The labels are now renumbered in SPM's order, which must not change the volumes.
  constexpr brain::TissueOrder kOrder{3, 1, 2};
  for (u8& label : labels) label = label > 0 ? kOrder[label - 1] : 0;
  std::rotate(counts.begin() + 1, counts.begin() + 2, counts.begin() + 4);
  const auto renumbered = Volume<u8>::upload(executor, labels, kSize);
  brain.extended = bytes_between(renumbered, 1);
  brain.voxel_mm = all_axes(1.0F);
  brain::LabelStatistics statistics;
  statistics.add(brain, renumbered);
  CHECK(statistics.t1_order() == kOrder);
  CHECK_FALSE(statistics.allows_usual_order());
  CHECK(measured(renumbered, kOrder).tissues[1].partial_volume_mm3 == usual.tissues[2].partial_volume_mm3);
}

}  // namespace gpuseg::test
