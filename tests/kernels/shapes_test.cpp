// These tests compare masks, morphology, connected components and hole filling with the scalar reference.
#include <map>

#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

Bytes inverse(Bytes mask) {
  for (u8& bit : mask.values) bit ^= 1;
  return mask;
}

}  // namespace

TEST_ON_BOTH("set algebra, boxes and measures") {
  for (const Int3 size : kAwkwardSizes) {
    INFO(size);
    const Bytes a = random_mask(size, 0.5F, 1);
    const Bytes b = random_mask(size, 0.3F, 2);
    const Mask p = upload_mask(executor, a);
    const Mask q = upload_mask(executor, b);
    const auto expect = [&](const Mask& found, const auto& rule) {
      const Bytes expected = make_grid<u8>(found.size(), rule);
      CHECK(download(found) == expected.values);
      CHECK(measure(found)->voxels == std::count(expected.values.begin(), expected.values.end(), 1));
    };
    const auto in = [](const Bytes& grid, Int3 at) {
      return grid.has(at.x, at.y, at.z) && grid(at.x, at.y, at.z) != 0;
    };
    expect(p & q, [&](Int3 at) { return in(a, at) && in(b, at); });
    expect(p | ~q, [&](Int3 at) { return in(a, at) || !in(b, at); });
    expect(p - q, [&](Int3 at) { return in(a, at) && !in(b, at); });

    const Box box{{-3, size.y / 3, -1}, size - Int3{size.x / 4, -2, 0}};
    expect(crop(p, box), [&](Int3 at) { return in(a, at + box.low); });
    expect(box_mask(executor, size, box), [&](Int3 at) { return box.contains(at); });
    const Box found = measure(box_mask(executor, size, box))->box;
    CHECK(found.low == box.clipped(Box::whole(size)).low);
    CHECK(found.high == box.clipped(Box::whole(size)).high);
  }
}

TEST_ON_BOTH("dilation and erosion equal the reference") {
  for (const Int3 size : kAwkwardSizes) {
    INFO(size);
    const Bytes sparse = random_mask(size, 0.004F, 3);
    CHECK(download(dilate(upload_mask(executor, sparse), 3)) == reference::dilate(sparse, 3).values);
    CHECK(download(erode(upload_mask(executor, inverse(sparse)), 2)) ==
          inverse(reference::dilate(sparse, 2)).values);
  }
}

TEST_ON_BOTH("connected components equal the reference") {
  for (const Int3 size : kAwkwardSizes) {
    // A share of a third is near the threshold of percolation.
    for (const float share : {0.0F, 0.33F, 0.7F}) {
      INFO(size << " at " << share);
      const Bytes mask = random_mask(size, share, 4);
      const Bytes seeds = random_mask(size, 0.01F, 5);
      const reference::Grid<int> numbers = reference::components(mask);
      std::map<int, int> sizes;
      std::map<int, bool> seeded;
      for (std::size_t i = 0; i < mask.values.size(); ++i) {
        if (mask.values[i] == 0) continue;
        ++sizes[numbers.values[i]];
        seeded[numbers.values[i]] |= seeds.values[i] != 0;
      }
      std::vector<int> expected;
      expected.reserve(sizes.size());
      for (const auto& [number, voxels] : sizes) expected.push_back(voxels);
      std::sort(expected.rbegin(), expected.rend());

      const Components components(upload_mask(executor, mask));
      std::vector<int> found;
      for (const Component& component : components.list()) found.push_back(component.voxels);
      CHECK(found == expected);
      CHECK(download(connected_to(upload_mask(executor, mask), upload_mask(executor, seeds))) ==
            make_grid<u8>(size, [&](Int3 p) { return seeded[numbers(p.x, p.y, p.z)]; }).values);
    }
  }
}

TEST_ON_BOTH("a component has its box, and holes are filled") {
  const Int3 size{70, 12, 12};
  const Box outer{{20, 2, 3}, {67, 10, 11}};
  const Mask shell = box_mask(executor, size, outer) - box_mask(executor, size, outer.grown(-1));
  const Components components(shell.clone());
  REQUIRE(components.list().size() == 1);
  CHECK(components.list()[0].box.low == outer.low);
  CHECK(components.list()[0].box.high == outer.high);
  CHECK(measure(components.keep([](std::size_t i) { return i == 0; }))->voxels == measure(shell)->voxels);
  CHECK(measure(fill_holes(shell))->voxels == voxel_count(outer.size()));
}

TEST_ON_BOTH("each slice's box bounds its voxels") {
  const Int3 size{70, 9, 4};
  const Mask mask =
      box_mask(executor, size, {{30, 2, 1}, {34, 3, 3}}) ^ box_mask(executor, size, {{32, 2, 2}, {67, 8, 3}});
  const Pending<Box> pending = slice_boxes(mask);
  const std::span<const Box> boxes = pending.values();
  REQUIRE(boxes.size() == 4);
  CHECK((boxes[0].empty() && boxes[3].empty()));
  CHECK((boxes[1].low == Int3{30, 2, 1} && boxes[1].high == Int3{34, 3, 2}));
  CHECK((boxes[2].low == Int3{30, 2, 2} && boxes[2].high == Int3{67, 8, 3}));
  CHECK(measure(mask)->voxels == 4 + 2 + 35 * 6 - 2);
}

}  // namespace gpuseg::test
