// Tests the fracture study's elements, loads and stresses against Lamé's thick tube, with tetgen and ccx.
#include "host/fracture/stresses.h"
#include "tests/support/placement.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

TEST_CASE("a tube under pressure has Lamé's hoop stress within 3%") {
  constexpr float kInner = 1.2F, kOuter = 3, kPressure = 10;
  const Placement placement{all_axes(0.05F), {0.3F, 0.2F, 1}};
  const LabelRuns labels = placement.draw([](Float3 p) -> u8 {
    const float radius = hypotf(p.x, p.y);
    return fabsf(p.z + 4) > 7 || radius > kOuter ? kOutside : radius < kInner ? kPulp : kDentine;
  });
  const Geometry geometry = Geometry::upright(labels.size(), {0.05, 0.05, 0.05});
  CpuExecutor cpu(2);
  mesh::ElementMesh model = mesh::make_tetrahedra({labels, geometry, tooth_tissues()}, 1.0, false, {}, cpu);
  const auto place_of = [&](int node) {
    return placement.in_model(mapped(model.to_world, model.nodes[node]));
  };
  model.node_sets = {{"SUPPORT", {}}};
  for (int node = 0; node < std::ssize(model.nodes); ++node) {
    if (place_of(node).z < -10.8F) model.node_sets[0].second.push_back(node);
  }
  std::vector<std::string> warnings;
  const fracture::Load packing = fracture::loads_on(model, {.pressure_mpa = kPressure}, warnings).back();
  const fracture::Solution solution =
      fracture::solve(model, fracture::model_deck(model) + load_step(packing), {});
  const fracture::StressField field = find_stresses(model, solution, packing.name);

  for (const float radius : {kInner, 2.0F, kOuter}) {
    std::vector<float> ratios;
    for (int node = 0; node < std::ssize(model.nodes); ++node) {
      const Float3 p = place_of(node);
      const float own = hypotf(p.x, p.y);
      if (fabsf(p.z + 3) > 2 || own < radius - 0.04F || own > radius + 0.1F) continue;
      ratios.push_back(field.principal[node] * (square(kOuter / kInner) - 1) /
                       (kPressure * (1 + square(kOuter / own))));
    }
    REQUIRE(ratios.size() > 30);
    std::ranges::sort(ratios);
    CHECK(ratios[ratios.size() / 2] == doctest::Approx(1).epsilon(0.03).scale(0));
    CHECK(ratios[ratios.size() / 10] > 0.92);  // Single nodes stray, because the voxels are rough.
    CHECK(ratios[9 * ratios.size() / 10] < 1.08);
  }
  CHECK(field.peaks.averaged.on_canal_wall);
}

}  // namespace gpuseg::test
