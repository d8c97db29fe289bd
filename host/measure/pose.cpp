#include "host/measure/pose.h"

#include <algorithm>
#include <numbers>

#include "host/measure/moments.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {
namespace {

constexpr int kSectors = 36;

/// The long axis is the principal axis that best points at the enamel, since a short molar may be wider than
/// it is long. With no enamel it is the longest.
void find_axes(const LabelRuns& tooth, Float3 voxel_mm, Pose& pose) {
  Moments all;
  Moments enamel;
  tooth.for_each([&](const Run& run, int y, int z) {
    const Float3 middle = middle_of(run.first, run.end(), y, z, voxel_mm);
    all.add(middle, run.length(), voxel_mm.x);
    if (run.label == kEnamel) enamel.add(middle, run.length());
  });
  const auto axes = all.axes();
  const Float3 to_crown = enamel.count() > 0 ? enamel.centre() - all.centre() : Float3{};
  int best = 2;
  for (const int other : {1, 0}) {
    // An off-centre patch of enamel must not turn a long tooth on its side.
    const auto fit = [&](int i) { return fabsf(dot(axes[i].direction, to_crown)) * axes[i].variance; };
    if (fit(other) > fit(best)) best = other;
  }
  pose.axis = {all.centre(), axes[best].direction * (dot(axes[best].direction, to_crown) < 0 ? -1.0F : 1.0F)};
  pose.across = axes[best == 2 ? 1 : 2].direction;
}

/// A voxel reaches half its side beyond its centre where the axis is the grid's own. The more the axis
/// slants, the closer some voxel's centre comes to the true end.
void find_ends(const LabelRuns& tooth, Float3 voxel_mm, Pose& pose) {
  tooth.for_each([&](const Run& run, int y, int z) {
    for (const int x : {run.first, run.last}) {
      const float height = pose.axis.height_of(to_float({x, y, z}) * voxel_mm);
      pose.bottom = min(pose.bottom, height);
      pose.top = max(pose.top, height);
    }
  });
  const Float3 squares = pose.axis.normal * pose.axis.normal;
  const float reach = length(squares * squares * voxel_mm) / 2;
  pose.bottom -= reach;
  pose.top += reach;
}

/// The lowest point of the enamel-dentine junction in each sector around the axis. Lone specks of enamel have
/// no central patch, and do not count.
std::vector<Float3> cervical_line(const LabelRuns& tooth, Float3 voxel_mm, const Patches& patches,
                                  const Pose& pose) {
  const Float3 third = cross(pose.axis.normal, pose.across);
  const auto sector_of = [&](Float3 p) {
    const Float3 offset = p - pose.axis.point;
    const float turn = atan2f(dot(offset, third), dot(offset, pose.across)) / (2 * std::numbers::pi_v<float>);
    return clamp(static_cast<int>((turn + 0.5F) * kSectors), 0, kSectors - 1);
  };
  std::array<float, kSectors> floors{};
  floors.fill(INFINITY);
  for (const Patch& patch : patches.of[kJunction]) {
    float& floor = floors[sector_of(patch.centre)];
    if (patch.central) floor = min(floor, pose.axis.height_of(patch.centre));
  }
  // The patches stop short of the edge, which the voxels then give.
  const float reach = length(patches.pitch);
  const float highest = *std::max_element(floors.begin(), floors.end());
  std::array<std::optional<Float3>, kSectors> lowest;
  tooth.for_each([&](const Run& run, int y, int z) {
    if (run.label != kEnamel) return;
    const auto [first, end] = pose.axis.clip(run, y, z, voxel_mm, -INFINITY, highest + reach);
    if (first >= end) return;
    for (const int x : {first, end - 1}) {
      const Float3 p = to_float({x, y, z}) * voxel_mm;
      const int sector = sector_of(p);
      const float height = pose.axis.height_of(p);
      if (height > floors[sector] - reach &&
          (!lowest[sector] || height < pose.axis.height_of(*lowest[sector])))
        lowest[sector] = p;
    }
  });
  std::vector<Float3> line;
  for (const std::optional<Float3>& point : lowest) {
    if (point) line.push_back(*point);
  }
  return line;
}

Plane fit_plane(const std::vector<Float3>& points, Float3 upwards) {
  Moments moments;
  for (const Float3& point : points) moments.add(point);
  const Float3 normal = moments.axes()[0].direction;
  return {moments.centre(), normal * (dot(normal, upwards) < 0 ? -1.0F : 1.0F)};
}

/// Where a side of the crown is broken or filled, the enamel's edge lies far above the rest, and is left out.
std::optional<Plane> find_cervix(std::vector<Float3> line, Float3 voxel_mm, const Pose& pose) {
  constexpr float kMaxWave = 0.1F;  // of the tooth's length, to either side of the plane
  constexpr float kMinUprightness = 0.7F;
  for (; std::ssize(line) > kSectors / 2; line.pop_back()) {
    Plane plane = fit_plane(line, pose.axis.normal);
    const auto misfit = [&](Float3 p) { return fabsf(plane.height_of(p)); };
    std::stable_sort(line.begin(), line.end(), [&](Float3 a, Float3 b) { return misfit(a) < misfit(b); });
    if (misfit(line.back()) > kMaxWave * (pose.top - pose.bottom)) continue;
    if (dot(plane.normal, pose.axis.normal) < kMinUprightness) break;
    plane.point = plane.point - plane.normal * (length(plane.normal * voxel_mm) / 4);  // below the centres
    return plane;
  }
  return std::nullopt;
}

}  // namespace

std::pair<int, int> Plane::clip(const Run& run, int y, int z, Float3 voxel_mm, float low, float high) const {
  const float start = height_of(to_float({run.first, y, z}) * voxel_mm);
  const float step = normal.x * voxel_mm.x;
  if (step == 0) return {run.first, start >= low && start < high ? run.end() : run.first};
  const auto crossing = [&](float height) {
    const float steps = (height - start) / step;
    return run.first + static_cast<int>(clamp(step > 0 ? ceilf(steps) : floorf(steps) + 1, 0.0F,
                                              static_cast<float>(run.length())));
  };
  return {crossing(step > 0 ? low : high), crossing(step > 0 ? high : low)};
}

Pose find_pose(const LabelRuns& tooth, Float3 voxel_mm, const Patches& patches) {
  Pose pose;
  find_axes(tooth, voxel_mm, pose);
  find_ends(tooth, voxel_mm, pose);
  // A root tapers, so its centre lies nearer its upper end.
  if (tooth.voxels(kEnamel) == 0 && pose.top > -pose.bottom) {
    pose.axis.normal = pose.axis.normal * -1;
    pose.top = -std::exchange(pose.bottom, -pose.top);
  }
  pose.cervix = find_cervix(cervical_line(tooth, voxel_mm, patches, pose), voxel_mm, pose);
  return pose;
}

}  // namespace gpuseg
