#include "host/measure/walls.h"

#include "host/measure/nearest.h"

namespace gpuseg {

std::vector<Wall> find_walls(const ToothShape& shape, Executor& threads) {
  // A wall is left out if an opening lies within this many times its thickness.
  constexpr float kWallsToOpening = 2;
  const Patches& patches = shape.patches;
  std::vector<Float3> outside, normals, holes, inside;
  for (const MainCanal& canal : shape.system.canals) {
    if (!canal.foramen) holes.push_back(canal.line.points().back());
  }
  for (const Patch& patch : patches.of[kOuterDentine]) {
    if (!patch.central) continue;
    outside.push_back(patch.centre);
    normals.push_back(patch.normal);
  }
  for (const Patch& patch : joined<Patch>({patches.of[kOpening], patches.of[kOuterFilling]}))
    holes.push_back(patch.centre);
  // Central patches are the precise ones, but a canal that is thinner than the lattice has none.
  std::vector<Patch> canals = patches.canal_walls();
  std::erase_if(canals, [&](const Patch& patch) { return !shape.frame.in_root(patch.centre); });
  for (const Patch& patch : canals) {
    if (patch.central) inside.push_back(patch.centre);
  }
  const NearestPoint central(inside);
  for (const Patch& patch : canals) {
    if (!patch.central && std::isinf(central.to(patch.centre, length(patches.pitch)).distance))
      inside.push_back(patch.centre);
  }
  const NearestPoint surface(outside);
  const NearestPoint openings(holes);
  const float slack = length(patches.pitch) / 2;  // A patch reaches this many mm from its centre.

  std::vector<Wall> walls = parallel_map(threads, std::ssize(inside), [&](int i) -> Wall {
    const auto [index, distance] = surface.to(inside[i]);
    if (std::isinf(distance) ||
        !std::isinf(openings.to(inside[i], kWallsToOpening * max(distance, 2 * slack)).distance))
      return {};
    // The wall's thickness is the distance to the outer patch as a small disc, not to its centre.
    const float depth = dot(outside[index] - inside[i], normals[index]);
    const float beside = max(sqrtf(max(square(distance) - square(depth), 0.0F)) - slack, 0.0F);
    return {hypotf(depth, beside), inside[i], outside[index]};
  });
  std::erase_if(walls, [](const Wall& wall) { return std::isinf(wall.thickness); });
  return walls;
}

}  // namespace gpuseg
