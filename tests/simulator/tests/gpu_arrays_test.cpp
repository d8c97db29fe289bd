// These tests call the library on arrays in a GPU's memory.
#include "gpuseg/gpuseg.h"
#include "host/phantom/brain_phantom.h"
#include "host/phantom/tooth_phantom.h"
#include "tests/simulator/tests/support.h"

namespace gpuseg::test {
namespace {

template <class T>
std::vector<T> fetch(const GpuVolume& volume, std::size_t count) {
  std::vector<T> values(count);
  REQUIRE(simulated::download(values.data(), volume.voxels.get(), count * sizeof(T)) == 0);
  return values;
}

/// This fixture holds the same voxels on the host and on the GPU.
template <class T>
struct Twins {
  Array host, gpu;

  Twins(const std::vector<T>& voxels, const char* type, Int3 size, double spacing_mm = 1)
      : host{voxels.data(), type, {size.x, size.y, size.z}} {
    host.spacing_mm = {spacing_mm, spacing_mm, spacing_mm};
    gpu = host;
    gpu.first = simulated::upload(voxels.data(), voxels.size() * sizeof(T));
    gpu.gpu = OnGpu();
  }
};

template <class T>
void check_transposed(const char* type) {
  INFO(type);
  constexpr Int3 kSize{5, 37, 41};
  const auto voxels = make_grid<T>(kSize, [](Int3 p) { return 20 * p.x + p.y - p.z / 2 + 20; }).values;
  Twins<T> twins(voxels, type, {kSize.z, kSize.y, kSize.x});
  twins.host.strides =
      twins.gpu.strides = {i64{sizeof(T)} * kSize.x * kSize.y, i64{sizeof(T)} * kSize.x, sizeof(T)};
  CHECK(to_json(describe_scan(twins.gpu)) == to_json(describe_scan(twins.host)));
  if constexpr (std::is_same_v<T, u8>)
    CHECK(fetch<u8>(run_pcnn_on_gpu(twins.gpu), voxels.size()) == run_pcnn(twins.host, {}, {"cpu"}));
}

TEST_SUITE("cuda") {
  TEST_CASE("arrays of any type and order are read on the GPU, after their stream's work") {
    check_transposed<u8>("uint8");
    check_transposed<std::int8_t>("int8");
    check_transposed<i16>("int16");
    check_transposed<std::int32_t>("int32");
    check_transposed<u32>("uint32");
    check_transposed<i64>("int64");
    check_transposed<u64>("uint64");
    check_transposed<float>("float32");
    check_transposed<double>("float64");
  }

  TEST_CASE("a tooth's voxels and labels do not pass through the host") {
    CpuExecutor cpu;
    phantom::ToothSpec spec;
    spec.voxel_mm = all_axes(0.16F);
    const phantom::Phantom tooth = phantom::make_tooth(spec, cpu);
    const Twins twins(tooth.scan, "int16", tooth.geometry.size, 0.16);
    const i64 before = simulator::counts().downloaded_bytes;
    const Labelling found = label_tooth(twins.gpu);
    CHECK(found.labels.empty());
    // The measures' patches and depth maps take about this much, however large the scan is.
    constexpr i64 kMeasuresBytes = 3 << 20;
    CHECK(simulator::counts().downloaded_bytes - before < kMeasuresBytes + std::ssize(tooth.scan) / 2);
    const Labelling expected = label_tooth(twins.host, {}, {"cpu"});
    CHECK(count_differences(fetch<u8>(found.gpu_labels, tooth.scan.size()), expected.labels) == 0);
    CHECK(to_json(found.record.measurements) == to_json(expected.record.measurements));
    CHECK_THROWS_AS(label_tooth(twins.gpu, {}, {"cpu"}), SettingError);
  }

  TEST_CASE("a tooth's cracks are marked in the GPU's memory") {
    CpuExecutor cpu;
    phantom::ToothSpec spec;
    spec.voxel_mm = all_axes(0.14F);
    spec.traits.cracked = true;
    const phantom::Phantom tooth = phantom::make_tooth(spec, cpu);
    const Twins twins(tooth.scan, "int16", tooth.geometry.size, 0.14);
    const Labelling found = label_tooth(twins.gpu, {.cracks = true});
    const Labelling expected = label_tooth(twins.host, {.cracks = true}, {"cpu"});
    const std::vector<float>& mask = expected.maps.at("desc-cracks_mask");
    CHECK(std::ranges::count(mask, 1.0F) > 100);
    CHECK(found.maps.empty());
    CHECK(std::ranges::equal(fetch<u8>(found.gpu_maps.at("desc-cracks_mask"), mask.size()), mask));
    CHECK(to_json(found.record.measurements) == to_json(expected.record.measurements));
  }

  TEST_CASE("a brain's maps stay on the GPU, and are freed with their result") {
    CpuExecutor cpu;
    phantom::BrainSpec spec;
    spec.voxel_mm = all_axes(3.0F);
    const phantom::Phantom brain = phantom::make_brain(spec, cpu);
    const Twins twins(brain.scan, "int16", brain.geometry.size, 3);
    drop_idle_processors();
    const std::size_t before = simulator::bytes_in_use();
    Labelling found = label_brain(twins.gpu, {.probabilities = true});
    const Labelling expected = label_brain(twins.host, {.probabilities = true}, {"cpu"});
    CHECK(count_differences(fetch<u8>(found.gpu_labels, brain.scan.size()), expected.labels) == 0);
    REQUIRE(found.gpu_maps.size() == expected.maps.size());
    for (const auto& [name, values] : expected.maps)
      CHECK_MESSAGE(count_differences(fetch<float>(found.gpu_maps.at(name), values.size()), values) == 0,
                    name);
    found = {};
    drop_idle_processors();
    CHECK(simulator::bytes_in_use() == before);
  }

  TEST_CASE("the level set and the entropies stay on the GPU") {
    constexpr Int3 kSize{20, 18, 9};
    const Bytes ball = noisy_ball(kSize, 10);
    const Bytes cuboid = inset_cuboid(kSize);
    const Twins image(ball.values, "uint8", kSize);
    const Twins start(cuboid.values, "uint8", kSize);
    const std::size_t count = ball.values.size();
    CHECK(fetch<u8>(run_gfrls(image.gpu, start.gpu).gpu_inside, count) ==
          run_gfrls(image.host, start.host, {}, {"cpu"}).inside);
    CHECK(fetch<float>(run_entropy_on_gpu(image.gpu, {48, 128, 192}), 3 * count) ==
          run_entropy(image.host, {48, 128, 192}, {"cpu"}));
    CHECK_THROWS_AS(run_pcnn_on_gpu(image.host), SettingError);
  }
}

}  // namespace
}  // namespace gpuseg::test
