// Tests the parts of the library's interface that tests/python cannot see.
#include <numeric>

#include "host/api/sources.h"
#include "host/device/device_scan.h"
#include "host/study/sidecar.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

TEST_CASE("an array is used where it lies, or gathered a slab at a time") {
  CpuExecutor cpu;
  constexpr Int3 kSize{37, 3, 5};
  std::vector<u16> voxels(voxel_count(kSize));
  std::iota(voxels.begin(), voxels.end(), 0);
  Array array{voxels.data(), "uint16", {kSize.x, kSize.y, kSize.z}};
  api::source_of(array, "", {}).with_reader([&](ScanReader& reader) {
    CHECK(DeviceScan(cpu, reader).slices(2, 4).data == &voxels[2 * slice_area(kSize)]);
  });

  array.strides = {30, 10, 2};
  api::source_of(array, "", {}).with_reader([&](ScanReader& reader) {
    DeviceScan scan(cpu, reader);
    const View<const u16> slab{static_cast<const u16*>(scan.slices(2, 4).data), {kSize.x, kSize.y, 2}};
    for (int i = 0; i < voxel_count(slab.size); ++i) {
      const Int3 p = position_of(i, slab.size);
      REQUIRE(slab[p] == 15 * p.x + 5 * p.y + p.z + 2);
    }
  });
}

TEST_CASE("a stopped session throws, and a stopped study records no failure") {
  std::stop_source source;
  source.request_stop();
  const Session stopped{.stop = source.get_token()};
  const std::vector<u8> voxels(1000, 1);
  const Array array{voxels.data(), "uint8", {10, 10, 10}};
  CHECK_THROWS_AS(label_tooth(array, {}, stopped), Cancelled);
  CHECK_THROWS_AS(compare(array, array, stopped), Cancelled);
  const Scratch folder;
  CHECK_THROWS_AS(label_teeth({{"a.nii", "b.nii"}, folder / "out"}, {}, stopped), Cancelled);
  CHECK(!std::filesystem::exists(folder / "out"));
}

TEST_CASE("results are structs, and a sidecar reads back as it was written") {
  const Scratch folder;
  const PhantomFiles files = write_phantom({.kind = "tooth", .spacing_mm = 0.25F}, folder.path());
  const Labelling tooth = label_tooth(files.scan);
  const Measurements& measured = tooth.record.measurements;
  CHECK(measured.tissues.at(2).name == "pulp");
  CHECK(measured.tissues[2].voxels == std::ranges::count(tooth.labels, 3));
  CHECK(measured.teeth.at(0).measures.length_mm > 15);
  CHECK(std::get<ToothEstimates>(tooth.record.estimated).levels.dentine ==
        doctest::Approx(1600).epsilon(0.05));

  const std::vector<Outcome> outcomes = label_teeth({{files.scan}, folder / "out"});
  CHECK(outcomes.at(0).tissues.at(2).volume_mm3 == measured.tissues[2].volume_mm3);
  CHECK(Sidecar::read(folder / "out/tooth_dseg.json").value().to_text() ==
        read_file(folder / "out/tooth_dseg.json"));
  CHECK(to_json(measure_labels(folder / "out/tooth_dseg.nii.gz")) == to_json(measured));
  CHECK(compare(folder / "out/tooth_dseg.nii.gz", files.truth).labels.at(1).dice() > 0.95);
  CHECK_THROWS_AS(label_teeth({{files.scan}, ""}), SettingError);
}

}  // namespace gpuseg::test
