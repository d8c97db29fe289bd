#include "host/tooth/cavity.h"

#include "kernels/core/exact_math.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/tooth/enclosure.h"

namespace gpuseg::tooth {
namespace {

// Directions, of 26, in which a voxel is walled in.
constexpr int kSurelyInside = 25;  // all but the way out through one opening
constexpr int kLikelyInside = 21;
// In the plane of a rim up to 17 are. On a flat surface 13 are, unless it is one of the lattice's own planes.
constexpr int kTowardsRim[] = {19, 17, 15, 14};

constexpr float kMinPulpShare = 0.005F;  // of the largest piece of pulp

/// The connected parts of a mask, and what surrounds each, in voxels.
struct Hollows {
  Components parts;
  std::vector<int> wall, enamel, mouth;

  /// `sheltered` holds them, and any other voxels that do not count as the outside.
  Hollows(const Walls& walls, Mask hollows, const Mask& sheltered) : parts(std::move(hollows)) {
    const Mask lining = dilate(walls.hard, 1);
    wall = parts.overlap(lining);
    enamel = parts.overlap(lining & dilate(walls.enamel, 2));
    mouth = parts.overlap(dilate(~(walls.hard | sheltered), 1));
  }

  [[nodiscard]] bool is_fissure(std::size_t i) const { return enamel[i] > 0.3 * wall[i]; }
};

/// The side of a cube with the tooth's volume, in voxels.
double side_of(const Walls& walls) {
  return exact_exp2(exact_log2(static_cast<float>(measure(walls.hard).voxels)) / 3);
}

/// A fissure is lined with enamel, and a gap between roots is open all round its rim.
Mask pulp_hollows(const Walls& walls, const Mask& sheltered, const Mask& seeds) {
  // Of the wall: a chamber that is cut open has about 0.2, and a gap between roots over 0.5.
  constexpr double kMaxMouth = 0.35;
  const Hollows hollows(walls, sheltered.clone(), sheltered);
  const std::vector<int> seeded = hollows.parts.overlap(seeds);
  return hollows.parts.keep([&](std::size_t i) {
    return seeded[i] > 0 && !hollows.is_fissure(i) && hollows.mouth[i] < kMaxMouth * hollows.wall[i];
  });
}

/// Fills a chamber that is cut or broken open up to its rim. A hollow counts only if it is not much wider
/// than the opening that leads to it, so the pulp does not spill out of a foramen into the gap between the
/// roots; and if it could lie within the tooth's section, so the pulp does not creep out of a wide break.
Mask filled_to_rim(const Walls& walls, const Enclosure& enclosure, const Mask& pulp) {
  // A chamber is about 10 times its canal, and that gap over 30 times a foramen.
  constexpr int kMaxWidening = 14;
  const double widest = 0.75 * square(side_of(walls));
  const Mask beside_pulp = dilate(pulp, 1);
  Mask filled = pulp.clone();
  for (const int directions : kTowardsRim) {
    const Mask sheltered = enclosure.at_least(directions);
    const Hollows hollows(walls, sheltered - pulp, sheltered);
    const std::vector<int> old_mouth = hollows.parts.overlap(beside_pulp);
    filled = filled | hollows.parts.keep([&](std::size_t i) {
      return !hollows.is_fissure(i) && hollows.mouth[i] < min<double>(kMaxWidening * old_mouth[i], widest);
    });
  }
  return filled;
}

/// A crack is a thin sheet between two walls that meets the surface along a line. A canal, even a flat one,
/// meets it in a spot.
Mask without_cracks(const Walls& walls, const Mask& pulp) {
  constexpr double kShortestCrack = 0.35;        // of the tooth's side: about 3 mm
  const int thickest = max(walls.reach / 2, 1);  // half-width
  const Mask body = dilate(opening(pulp, thickest), 1);
  const Mask sheets = (pulp & closing(walls.hard, thickest + 1)) - body - dilate(walls.tubes, 1);
  const Components mouths(dilate(sheets & dilate(~(walls.hard | pulp), 1), thickest));
  const double shortest = kShortestCrack * side_of(walls);
  const Mask long_mouths = mouths.keep([&](std::size_t i) {
    return length(to_float(mouths.list()[i].box.grown(-thickest).size())) > shortest;
  });
  return pulp - (dilate(connected_to(sheets, long_mouths), thickest) - body);
}

}  // namespace

Cavity find_cavity(const Walls& walls) {
  const Enclosure enclosure(walls.hard);
  const Mask seeds = enclosure.at_least(kSurelyInside);
  const Mask deep = pulp_hollows(walls, enclosure.at_least(kLikelyInside), seeds);
  Mask open = without_cracks(walls, filled_to_rim(walls, enclosure, deep));
  // Pores and scraps of cracks are not pulp. Canals tie the true pieces of a narrow cavity together.
  const Mask whole = major_components(dilate(open | walls.tubes, 1), kMinPulpShare);
  open = open & whole;
  Mask canals = connected_to(whole, open) & walls.tubes & (walls.hard - dilate(open, 1));
  return {std::move(open), std::move(canals)};
}

}  // namespace gpuseg::tooth
