#include "host/tooth/cavity.h"

#include "kernels/core/exact_math.h"
#include "kernels/image/components.h"
#include "kernels/image/mask.h"
#include "kernels/tooth/enclosure.h"

namespace gpuseg::tooth {
namespace {

// Thresholds on the number of blocked ray directions, of 26 (see Enclosure).
constexpr int kSeedDirections = 25;  // all but the way out through one opening
constexpr int kGrowthDirections = 21;
// Falling thresholds for filling an open chamber. In the plane of its rim up to 17 directions are blocked. On
// a flat surface 13 are, unless it is one of the lattice's own planes.
constexpr int kRimDirections[] = {19, 17, 15, 14};

constexpr float kMinPulpShare = 0.005F;  // of the largest piece of pulp

/// The connected components of a mask. For each, counts its voxels beside hard tissue (`wall`), those of them
/// near enamel (`enamel`), and those beside the outside (`opening_area`).
struct Hollows {
  Components parts;
  std::vector<int> wall, enamel, opening_area;

  /// `enclosed` holds the hollows, and any other voxels that do not count as the outside.
  Hollows(const Walls& walls, Mask hollows, const Mask& enclosed) : parts(std::move(hollows)) {
    const Mask lining = dilate(walls.hard, 1);
    wall = parts.overlap(lining);
    enamel = parts.overlap(lining & dilate(walls.enamel, 2));
    opening_area = parts.overlap(dilate(~(walls.hard | enclosed), 1));
  }

  [[nodiscard]] bool is_fissure(std::size_t i) const { return enamel[i] > 0.3 * wall[i]; }
};

/// The side of a cube with the tooth's volume, in voxels.
double equivalent_side(const Walls& walls) {
  return exact_exp2(exact_log2(static_cast<float>(measure(walls.hard).voxels)) / 3);
}

/// The enclosed components that hold a seed, except fissures, which are lined with enamel, and gaps between
/// roots, which are open all round.
Mask pulp_hollows(const Walls& walls, const Mask& enclosed, const Mask& seeds) {
  // Opening area over wall area: about 0.2 for a chamber that is cut open, and over 0.5 for a gap between
  // roots.
  constexpr double kMaxOpeningRatio = 0.35;
  const Hollows hollows(walls, enclosed.clone(), enclosed);
  const std::vector<int> seeded = hollows.parts.overlap(seeds);
  return hollows.parts.keep([&](std::size_t i) {
    return seeded[i] > 0 && !hollows.is_fissure(i) &&
           hollows.opening_area[i] < kMaxOpeningRatio * hollows.wall[i];
  });
}

/// Fills a chamber that is cut or broken open up to its rim. A hollow counts only if it is not much wider
/// than the opening that leads to it, so the pulp does not spill out of a foramen into the gap between the
/// roots; and if it could lie within the tooth's section, so the pulp does not creep out of a wide break.
Mask filled_to_rim(const Walls& walls, const Enclosure& enclosure, const Mask& pulp) {
  // Opening area over the area of contact with the pulp: about 10 for a chamber above its canal, and over 30
  // for the gap between roots beyond a foramen.
  constexpr int kMaxWidening = 14;
  const double max_opening = 0.75 * square(equivalent_side(walls));
  const Mask beside_pulp = dilate(pulp, 1);
  Mask filled = pulp.clone();
  for (const int directions : kRimDirections) {
    const Mask enclosed = enclosure.at_least(directions);
    const Hollows hollows(walls, enclosed - pulp, enclosed);
    const std::vector<int> pulp_contact = hollows.parts.overlap(beside_pulp);
    filled = filled | hollows.parts.keep([&](std::size_t i) {
      return !hollows.is_fissure(i) &&
             hollows.opening_area[i] < min<double>(kMaxWidening * pulp_contact[i], max_opening);
    });
  }
  return filled;
}

/// Removes cracks: thin sheets between two walls that meet the surface along a line. A canal, even a flat
/// one, meets it in a spot.
Mask without_cracks(const Walls& walls, const Mask& pulp) {
  constexpr double kMinCrackLength = 0.35;             // of the tooth's side: about 3 mm
  const int max_half_width = max(walls.reach / 2, 1);  // of a crack, in voxels
  const Mask body = dilate(opening(pulp, max_half_width), 1);
  const Mask sheets = (pulp & closing(walls.hard, max_half_width + 1)) - body - dilate(walls.tubes, 1);
  const Components openings(dilate(sheets & dilate(~(walls.hard | pulp), 1), max_half_width));
  const double min_length = kMinCrackLength * equivalent_side(walls);
  const Mask long_openings = openings.keep([&](std::size_t i) {
    return length(to_float(openings.list()[i].box.grown(-max_half_width).size())) > min_length;
  });
  return pulp - (dilate(connected_to(sheets, long_openings), max_half_width) - body);
}

}  // namespace

Cavity find_cavity(const Walls& walls) {
  const Enclosure enclosure(walls.hard);
  const Mask seeds = enclosure.at_least(kSeedDirections);
  const Mask deep = pulp_hollows(walls, enclosure.at_least(kGrowthDirections), seeds);
  Mask open = without_cracks(walls, filled_to_rim(walls, enclosure, deep));
  // Drop small components: pores and remnants of cracks. Tubes are included, since they connect the pieces of
  // a narrow cavity.
  const Mask whole = major_components(dilate(open | walls.tubes, 1), kMinPulpShare);
  open = open & whole;
  Mask canals = connected_to(whole, open) & walls.tubes & (walls.hard - dilate(open, 1));
  return {std::move(open), std::move(canals)};
}

}  // namespace gpuseg::tooth
