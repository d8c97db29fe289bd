#include "host/tooth/rings.h"

#include <algorithm>
#include <array>
#include <vector>

namespace gpuseg::tooth {
namespace {

constexpr struct {
  float turn = 0.15F;  // Noise turns a ring's normal about the axis by up to this many radians.
  float miss = 1.5F;   // The normal may miss the axis by this many voxels more, as the axis is not exact.
  /// Where a ring fades, its normal tilts along the axis. The sine of that tilt is at most this.
  float tilt = 0.7F;
  /// Any two cracks face some axis, but each from one side and distance. So the axis must be faced from
  /// `min_cells` more cells than by chance. A cell is a sixth of a radian wide and `cell_depth` voxels deep.
  int min_cells = 10;
  float cells_per_radian = 6, cell_depth = 8;
  int most_facets = 600;  // The search takes an even sample of this many facets.
} kRings;

Float3 radius_to(const Facet& facet, const RingAxis& axis) {
  Float3 radius = facet.position - axis.centre;
  radius[axis.along] = 0;
  return radius;
}

/// Returns 1 if the facet's normal meets the axis, which falls to 0 for one that misses it by more than noise
/// explains.
float facing(const RingAxis& axis, const Facet& facet) {
  if (fabsf(facet.normal[axis.along]) > kRings.tilt) return 0;
  const Float3 radius = radius_to(facet, axis);
  const float miss = cross(radius, facet.normal)[axis.along];
  return max(1 - square(miss) / (square(kRings.turn) * dot(radius, radius) + square(kRings.miss)), 0.0F);
}

/// Returns the number of cells from which a facet faces the axis. A unit vector's rounded multiple tells its
/// direction.
int count_cells(std::span<const Facet> facets, const RingAxis& axis) {
  std::vector<std::array<int, 4>> cells;
  for (const Facet& facet : facets) {
    if (!axis.is_faced_by(facet)) continue;
    const Float3 radius = radius_to(facet, axis);
    const float distance = max(length(radius), 1.0F);
    const Int3 direction = nearest_int(radius * (kRings.cells_per_radian / distance));
    cells.push_back({direction.x, direction.y, direction.z, nearest_int(distance / kRings.cell_depth)});
  }
  std::ranges::sort(cells);
  return static_cast<int>(std::ranges::unique(cells).begin() - cells.begin());
}

/// Returns the axis through the point at which two facets' normals meet, unless they are too near to
/// parallel.
std::optional<RingAxis> axis_between(const Facet& a, const Facet& b, int along) {
  constexpr float kMinSine = 0.25F;
  const float sine = cross(a.normal, b.normal)[along];
  if (fabsf(sine) < kMinSine) return std::nullopt;
  return RingAxis{along, a.position + a.normal * (cross(b.position - a.position, b.normal)[along] / sine)};
}

/// Moves the axis to where the facets face it best, by hill climbing.
RingAxis refined(RingAxis best, std::span<const Facet> facets) {
  float most = 0;
  for (const float step : {2.0F, 1.0F, 0.5F}) {
    const Float3 around = best.centre;
    for (int i = 0; i < kWindowVoxels; ++i) {
      if (window_step(i)[best.along] != 0) continue;
      const RingAxis axis{best.along, around + to_float(window_step(i)) * step};
      float score = 0;
      for (const Facet& facet : facets) score += facing(axis, facet);
      if (score > most) best = axis;
      most = max(most, score);
    }
  }
  return best;
}

}  // namespace

bool RingAxis::is_faced_by(const Facet& facet) const { return facing(*this, facet) > 0; }

std::optional<RingAxis> find_ring_axis(std::span<const Facet> facets) {
  // The decoys have the facets' places but each other's normals. Noise prefers some directions, so it faces a
  // distant axis as a ring does, but then the decoys do so too.
  std::vector<Facet> sample;
  std::vector<Facet> decoys;
  for (std::size_t i = 0; i < facets.size(); i += facets.size() / kRings.most_facets + 1) {
    sample.push_back(facets[i]);
    decoys.push_back({facets[i].position, facets[(i + facets.size() / 2) % facets.size()].normal});
  }
  int most = kRings.min_cells - 1;
  std::optional<RingAxis> found;
  for (std::size_t i = 1; i < sample.size(); ++i) {
    for (int along = 0; along < 3; ++along) {
      // Every other pair is of neighbours in the list, which mostly lie on one ring.
      const std::optional<RingAxis> axis = axis_between(sample[i], sample[i % 2 == 0 ? i - 1 : i / 2], along);
      const int cells = axis ? count_cells(sample, *axis) : 0;
      if (cells <= most) continue;
      const int excess = cells - count_cells(decoys, *axis);
      if (excess > most) found = axis;
      most = max(most, excess);
    }
  }
  return found ? std::optional(refined(*found, sample)) : std::nullopt;
}

}  // namespace gpuseg::tooth
