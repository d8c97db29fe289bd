#include "tests/reference/reference.h"

namespace reference {
namespace {

/// Calls `visit` with the offset of each neighbouring voxel that differs along at most `axes` axes.
template <class Visit>
void each_step(int axes, const Visit& visit) {
  Bytes(3, 3, 3).each([&](int x, int y, int z) {
    const int moved = std::abs(x - 1) + std::abs(y - 1) + std::abs(z - 1);
    if (moved > 0 && moved <= axes) visit(x - 1, y - 1, z - 1);
  });
}

}  // namespace

Grid<int> components(const Bytes& mask) {
  auto out = Grid<int>::like(mask);
  int count = 0;
  std::vector<std::array<int, 3>> open;
  const auto reach = [&](int x, int y, int z) {
    if (!mask.has(x, y, z) || mask(x, y, z) == 0 || out(x, y, z) != 0) return;
    if (open.empty()) ++count;
    out(x, y, z) = count;
    open.push_back({x, y, z});
  };
  mask.each([&](int x, int y, int z) {
    reach(x, y, z);
    for (std::size_t next = 0; next < open.size();) {
      const std::array<int, 3> at = open[next++];
      each_step(1, [&](int dx, int dy, int dz) { reach(at[0] + dx, at[1] + dy, at[2] + dz); });
    }
    open.clear();
  });
  return out;
}

Bytes dilate(Bytes mask, int radius) {
  for (int step = 0; step < radius; ++step) {
    const Bytes before = mask;
    each_step(1 + step % 2, [&](int dx, int dy, int dz) {
      mask.each([&](int x, int y, int z) { mask(x, y, z) |= before.near(x + dx, y + dy, z + dz); });
    });
  }
  return mask;
}

}  // namespace reference
