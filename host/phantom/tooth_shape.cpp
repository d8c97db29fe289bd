#include "host/phantom/tooth_shape.h"

#include <numbers>

#include "host/phantom/phantom.h"

namespace gpuseg::phantom {
namespace {

/// The union of two shapes, with a fillet of about `radius` where they meet.
float smooth_union(float a, float b, float radius) {
  return min(a, b) - square(max(radius - fabsf(a - b), 0.0F)) / (4 * radius);
}

}  // namespace

ToothShape::ToothShape(const ToothTraits& traits, Random& random) : traits_(traits) {
  for (int i = 0; i < traits.roots; ++i) {
    const double angle = 2 * std::numbers::pi * i / traits.roots;
    const Float3 outwards =
        Float3{static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle)), 0} *
        (traits.roots > 1 ? 1.0F : 0.0F);
    const Float3 lean{random.uniform(-0.7F, 0.7F), random.uniform(-0.7F, 0.7F), 0};
    roots_.push_back({outwards * 2.3F, outwards * random.uniform(0.3F, 1.3F) + lean,
                      random.uniform(10.5F, 12), traits.roots > 1 ? 2.1F : 3.2F});
  }
  for (int i = 0; i < 4; ++i) {
    cusps_.push_back({(i % 2 == 0 ? -1.0F : 1.0F) * random.uniform(2.2F, 2.6F),
                      (i < 2 ? -1.0F : 1.0F) * random.uniform(1.9F, 2.3F), random.uniform(4.1F, 4.8F)});
  }
}

ToothDistances ToothShape::at(Float3 p) const {
  constexpr float kAbsent = 100;       // mm: the distance to a filling or crack that the tooth does not have
  constexpr float kMaxEnamel = 1.35F;  // mm thick
  // The numbers below are anatomy in mm: centres, semi-axes and fillet radii. First come the crown's dentine
  // and the pulp chamber, then a dentine horn and a pulp horn under each cusp, then the tapering roots and
  // their canals.
  float core = ellipsoid_distance(p - Float3{0, 0, 0.8F}, {4.5F, 4, 3.7F});
  float pulp = ellipsoid_distance(p - Float3{0, 0, -0.1F}, {2.5F, 1.9F, 1.6F});
  for (const Float3 cusp : cusps_) {
    core = smooth_union(core, ellipsoid_distance(p - cusp + Float3{0, 0, 0.9F}, {1.4F, 1.4F, 2.3F}), 0.8F);
    pulp = smooth_union(pulp, ellipsoid_distance(p - cusp * Float3{0.6F, 0.55F, 0.3F}, {0.5F, 0.5F, 1.2F}),
                        0.6F);
  }
  for (const Root& root : roots_) {
    const float t = clamp(-p.z / root.length, 0.0F, 1.0F);
    const Float3 off_axis = p - (root.neck + root.bend * square(t) - Float3{0, 0, root.length * t});
    core = smooth_union(core, length(off_axis * Float3{1, 0.85F, 1}) - mix(root.radius, 0.95F, square(t)), 1);
    const Float3 off_canal = off_axis + root.neck * (0.35F * square(1 - t));
    pulp = smooth_union(
        pulp, length(off_canal * Float3{1, 1, p.z < 0 ? 0.0F : 1.0F}) - mix(0.7F, traits_.apex, t), 0.5F);
  }
  // Enamel thins to nothing at the neck.
  float tooth =
      core - kMaxEnamel * sqrtf(clamp((p.z - 0.2F) / 4, 0.0F, 1.0F)) * clamp(p.z - 0.2F, 0.0F, 1.0F);
  // Cuts and fractures are half-spaces, the filling is a cylinder, and the crack is a slab 0.18 mm thick.
  if (!traits_.crown) tooth = max(tooth, p.z + 0.1F);
  if (traits_.broken) tooth = max(tooth, 0.6F * p.x + 0.48F * p.y + 0.64F * p.z - 2.55F);
  const float filling = traits_.filling ? max(length(p * Float3{1, 1, 0}) - 1.5F, 2.9F - p.z) : kAbsent;
  const float crack = traits_.cracked ? max(fabsf(p.y - 0.15F * p.x - 0.1F * p.z) - 0.09F,
                                            max(-p.x, fabsf(p.z + 0.5F) - 2.5F))
                                      : kAbsent;
  return {tooth, core, pulp, filling, crack};
}

}  // namespace gpuseg::phantom
