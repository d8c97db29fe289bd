// What tests/python cannot see of the library's interface.
#include <numeric>

#include "host/api/sources.h"
#include "host/device/device_scan.h"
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
  CHECK_THROWS_WITH(label_tooth(array, {}, stopped), "stopped on request");
  CHECK_THROWS_WITH(compare(array, array, stopped), "stopped on request");
  const Scratch folder;
  CHECK_THROWS_WITH(label_teeth({{"a.nii", "b.nii"}, folder / "out"}, {}, stopped), "stopped on request");
  CHECK(!std::filesystem::exists(folder / "out"));
}

}  // namespace gpuseg::test
