#include "host/measure/tooth_frame.h"

#include <algorithm>
#include <numbers>

#include "host/core/moments.h"
#include "kernels/core/reductions.h"
#include "kernels/measure/frame.h"

namespace gpuseg {
namespace {

constexpr struct {
  /// A cervical plane is fitted only if at least this many sectors, which is over half, have a point.
  int min_points = 19;
  /// A point is dropped from the fit if it lies further from the plane than this share of the tooth's length.
  float max_residual = 0.1F;
  /// The cervical plane is rejected if its normal's cosine with the long axis is below this, a tilt of about
  /// 45°.
  float min_cosine = 0.7F;
  /// The plane is lowered by this many voxels, from the centres of the lowest enamel voxels to the enamel's
  /// edge.
  float offset = 0.25F;
} kCervix;

/// Returns how far one step along each of the grid's axes goes in a direction of the grid's world.
Double3 steps_along(Double3 direction, const Grid& grid) {
  const Double3* axes = grid.to_world.axes;
  return {dot(axes[0], direction), dot(axes[1], direction), dot(axes[2], direction)};
}

/// Returns the direction of the canals, which is the one most nearly parallel to all their walls.
std::optional<Double3> canal_direction(const Patches& patches) {
  Moments normals;
  for (const Patch& patch : patches.canal_walls()) {
    for (const double sign : {-1, 1}) normals.add(to_double(patch.normal) * sign, patch.area);
  }
  return normals.count() > 0 ? std::optional(normals.axes()[0].direction) : std::nullopt;
}

/// Queues the sums of the moments of the whole tooth and of its enamel, in the grid's world.
Deferred<std::array<Moments, 2>> sum_moments(const DeviceRuns& tooth, const Grid& grid) {
  const RunView runs = tooth.view();
  const int slices = runs.rows().z;
  auto sums = Volume<SliceMoments>::zeros(tooth.executor(), {slices, 2, 1});
  scatter(tooth.executor(), runs.rows(), 1, SumMoments{runs, sums.data(), sums.data() + slices});
  return [pending = Pending(std::move(sums)), slices, first = runs.box.low.z, to_world = grid.to_world] {
    std::array<Moments, 2> both;
    for (int i = 0; i < 2 * slices; ++i) {
      const SliceMoments& slice = pending.values()[i];
      if (slice.count == 0) continue;
      const auto count = static_cast<double>(slice.count);
      const Double3 centre{static_cast<double>(slice.x) / count, static_cast<double>(slice.y) / count,
                           static_cast<double>(first + i % slices)};
      Moments& moments = both[i / slices];
      moments.add(to_world(centre), count);
      const u64 products[2][2] = {{slice.xx, slice.xy}, {slice.xy, slice.yy}};
      for (const auto& [a, b] : {std::pair{0, 0}, {0, 1}, {1, 0}, {1, 1}}) {
        moments.add_scatter(to_world.axes[a], to_world.axes[b],
                            static_cast<double>(products[a][b]) - count * centre[a] * centre[b]);
      }
    }
    return both;
  };
}

/// Returns the transform from the tooth's axes to the grid's world. The long axis is the principal axis that
/// best points at the enamel, since a short molar may be wider than it is long. Spreading roots without a
/// crown may have no long side, and take the direction of their canals.
AffineTransform find_axes(const Moments& all, const Moments& enamel, const Patches& patches) {
  constexpr double kMinCrownShare = 0.03;  // A tooth has a crown if this share of its volume is enamel.
  // A tooth counts as long if its variance along one principal axis is at least this many times the next
  // largest.
  constexpr double kMinElongation = 3;
  const auto axes = all.axes();
  const Double3 to_crown = enamel.count() > 0 ? enamel.centre() - all.centre() : Double3{};
  // Weighting each axis by its variance keeps an off-centre patch of enamel from tipping a long tooth over.
  const auto fit = [&](const Moments::Axis& a) { return std::abs(dot(a.direction, to_crown)) * a.variance; };
  Double3 along = std::ranges::max({axes[2], axes[1], axes[0]}, {}, fit).direction;
  if (enamel.count() < kMinCrownShare * all.count() && axes[2].variance < kMinElongation * axes[1].variance)
    along = canal_direction(patches).value_or(along);
  if (dot(along, to_crown) < 0) along = along * -1;
  const Double3 widest = axes[square(dot(axes[2].direction, along)) > 0.5 ? 1 : 2].direction;
  const Double3 across = unit_vector(widest - along * dot(widest, along));
  return {{across, cross(along, across), along}, all.centre()};
}

/// Returns the bounds of the tooth's voxel centres, plus a margin. The margin is half a voxel along the
/// grid's axes, and less in a slanting direction, where some centre comes closer to the true end.
Bounds find_bounds(const DeviceRuns& tooth, const Grid& grid) {
  const Bounds bounds =
      *reduce(tooth.executor(), tooth.view().rows(), BoundRuns{tooth.view(), grid.to_world});
  Double3 margin;
  for (int axis = 0; axis < 3; ++axis) {
    const Double3 steps = steps_along(AffineTransform().axes[axis], grid);
    const Double3 squares = steps * steps * (1 / dot(steps, steps));
    margin[axis] = length(squares * squares) * length(steps) / 2;
  }
  return bounds.grown(to_float(margin));
}

/// Returns -1 for each of the tooth's axes that must be reversed, and +1 for the others. x and y point to the
/// sides to which the dentine's outer surface is skewed. z is reversed only in a tooth without enamel, to put
/// the apex at the bottom: a root tapers, so its apex is the end further from the centroid.
Float3 choose_signs(const LabelRuns& tooth, const Patches& patches, const AffineTransform& to_axes,
                    const Bounds& bounds) {
  Double3 skew;
  for (const Patch& patch : patches.of[kOuterDentine]) {
    const Double3 p = to_axes(to_double(patch.centre));
    skew = skew + p * p * p * patch.area;
  }
  const bool is_upside_down = tooth.voxels(kEnamel) == 0 && bounds.middle().z > 0;
  return to_float({skew.x < 0 ? -1 : 1, skew.y < 0 ? -1 : 1, is_upside_down ? -1 : 1});
}

Sectors equal_sectors() {
  Sectors sectors{};
  for (int i = 0; float& slope : sectors.slopes)
    slope = tanf(2 * std::numbers::pi_v<float> * static_cast<float>(++i) / Sectors::kCount);
  return sectors;
}

/// Returns the lowest point of the enamel-dentine junction in each sector around the axis. Lone specks of
/// enamel have no central patch, and do not count.
std::vector<Float3> cervical_line(const DeviceRuns& tooth, const FramedTooth& shape) {
  const Sectors sector_of = equal_sectors();
  std::vector<float> bottoms(Sectors::kCount, INFINITY);
  for (const Patch& patch : shape.patches.of[kJunction]) {
    float& bottom = bottoms[sector_of(patch.centre)];
    if (patch.is_central()) bottom = min(bottom, patch.centre.z);
  }
  // The patches stop short of the enamel's edge, so each point moves to the lowest enamel voxel near it.
  const float margin = length(shape.patches.pitch);
  const float highest = std::ranges::max(bottoms, {}, [](float z) { return std::isinf(z) ? -z : z; });
  if (std::isinf(highest)) return {};
  for (float& bottom : bottoms) bottom -= margin;
  Executor& executor = tooth.executor();
  const RunView runs = tooth.view();
  const AffineTransform& to_frame = shape.frame.voxels.to_world;
  const auto floors = Volume<float>::upload(executor, bottoms);
  Volume<u64> keys(executor, {Sectors::kCount, runs.rows().z, 1});
  executor.fill(keys.data(), static_cast<u8>(LowestEnamel::kNone), keys.bytes());
  scatter(executor, runs.rows(), 1,
          LowestEnamel{runs, to_frame, sector_of, floors.data(), highest + margin, keys.view()});
  std::array<std::optional<Float3>, Sectors::kCount> lowest;
  for (int i = 0; const u64 key : keys.download()) {
    const Int3 place = position_of(i++, keys.size());
    if (key == LowestEnamel::kNone) continue;
    const Float3 point = mapped(to_frame, LowestEnamel::voxel_of(key, runs.box.low.z + place.y));
    std::optional<Float3>& own = lowest[place.x];
    if (!own || point.z < own->z) own = point;
  }
  std::vector<Float3> line;
  for (const std::optional<Float3>& point : lowest) {
    if (point) line.push_back(*point);
  }
  return line;
}

/// Fits the cervical plane by total least squares, dropping the worst outlier until the rest fit. Outliers
/// arise where a side of the crown is broken or filled, so that the enamel's edge lies far above the rest.
std::optional<Plane> fit_cervical_plane(std::vector<Float3> line, const ToothFrame& frame) {
  for (; std::ssize(line) >= kCervix.min_points; line.pop_back()) {
    Moments moments;
    for (const Float3 point : line) moments.add(to_double(point));
    const Double3 normal = moments.axes()[0].direction;
    Plane plane{to_float(moments.centre()), to_float(normal * (normal.z < 0 ? -1 : 1))};
    const auto residual = [&](Float3 p) { return fabsf(plane.height_of(p)); };
    std::ranges::stable_sort(line, {}, residual);
    if (residual(line.back()) > kCervix.max_residual * frame.bounds.size().z) continue;
    if (plane.normal.z < kCervix.min_cosine) break;
    const auto voxel = static_cast<float>(length(steps_along(normal, frame.voxels)));
    plane.point = plane.point - plane.normal * (voxel * kCervix.offset);
    return plane;
  }
  return std::nullopt;
}

}  // namespace

FramedTooth find_frame(const DeviceRuns& runs, const Grid& grid) {
  const LabelRuns& tooth = runs.host();
  // The first steps work around the middle of the tooth's box, since floats are coarse far from the origin.
  Grid near = grid;
  near.to_world.origin =
      grid.to_world.vector(to_double(all_axes(1) - tooth.box().low - tooth.box().high) * 0.5);
  const auto moments = sum_moments(runs, near);
  FramedTooth shape{{}, find_patches(runs, near)};
  const auto [all, enamel] = moments();
  const AffineTransform to_axes = find_axes(all, enamel, shape.patches).inverse();
  const Bounds bounds = find_bounds(runs, {grid.size, to_axes * near.to_world});
  const Float3 signs = choose_signs(tooth, shape.patches, to_axes, bounds);
  const AffineTransform to_frame = AffineTransform::scaling(to_double(signs)) * to_axes;
  for (std::vector<Patch>& patches : shape.patches.of) {
    for (Patch& p : patches)
      p = {mapped(to_frame, p.centre), to_float(to_frame.vector(to_double(p.normal))), p.area, p.cover};
  }
  ToothFrame& frame = shape.frame;
  frame.voxels = {grid.size, to_frame * near.to_world};
  frame.to_voxels = frame.voxels.to_world.inverse();
  frame.to_world = grid.to_world * frame.to_voxels;
  frame.bounds = Bounds::of({bounds.low * signs, bounds.high * signs});
  frame.unit =
      cbrtf(static_cast<float>(static_cast<double>(tooth.labelled_voxels()) * grid.voxel_volume())) / 10;
  frame.cervical_plane = fit_cervical_plane(cervical_line(runs, shape), frame);
  return shape;
}

}  // namespace gpuseg
