// Tests the comparison of two label maps.
#include "host/measure/comparison.h"

#include "tests/support/testing.h"

namespace gpuseg::test {

TEST_CASE("two cubes a voxel apart have known overlap and distances, on any number of threads") {
  const Int3 size{37, 9, 10};
  const auto cube_from = [&](Int3 corner) {
    return ScanSource{"a cube", [=] {
                        const Box cube{corner, corner + all_axes(4)};
                        const Bytes labels = make_grid<u8>(size, [&](Int3 p) {
                          return cube.contains(p) ? 200 : p.z == 9 ? 1 : 0;
                        });
                        return std::make_unique<MemoryScan<u8>>(Geometry{size}, VoxelType::kU8,
                                                                labels.values);
                      }};
  };
  for (const int count : {1, 3}) {
    CpuExecutor threads(count);
    const Comparison found = compare_labels(cube_from({33, 0, 0}), cube_from({33, 0, 1}), {}, threads);
    REQUIRE(found.labels.size() == 2);
    CHECK(found.labels[0].dice() == 1);
    CHECK(found.labels[0].hausdorff_95 == 0);
    CHECK(found.labels[1].label == 200);
    CHECK(found.labels[1].dice() == 0.75);
    CHECK(found.labels[1].hausdorff_95 == 1);
    // A cube has 56 surface voxels. One face and the middle of the opposite one lie off the other's surface.
    CHECK(found.labels[1].mean_distance == doctest::Approx((16.0 + 4) / 56));
  }
}

}  // namespace gpuseg::test
