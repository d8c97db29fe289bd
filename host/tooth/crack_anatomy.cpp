#include "host/tooth/crack_anatomy.h"

#include <unordered_set>

#include "host/tooth/valley_graph.h"

namespace gpuseg::tooth {
namespace {

/// Returns the unit vector that leads out of a sheet at a point of its rim, or nothing for a point within it.
std::optional<Float3> way_out(std::span<const ValleyPoint> points, int point, ValleyGraph& graph,
                              Float3 sides) {
  constexpr int kHops = 3;
  // At a straight rim, the nearby points lie half of kHops inwards on average.
  constexpr float kMinOffset = 1;
  constexpr std::size_t kInnerLinks = 8;
  if (graph.links(point).size() >= kInnerLinks) return std::nullopt;
  const std::vector<int> patch = graph.around({point}, kHops);
  Int3 sum;
  for (const int other : patch) sum = sum + points[point].voxel - points[other].voxel;
  const Float3 offset = to_float(sum) * sides * (1 / static_cast<float>(patch.size()));
  return length(offset) > kMinOffset ? std::optional(offset * (1 / length(offset))) : std::nullopt;
}

}  // namespace

bool is_in_shadow(const ValleyPoint& point, const ValleyFinder& finder) {
  return std::ranges::any_of(std::array{-3.0F, -2.0F, 2.0F, 3.0F}, [&](float flanks) {
    const int label = finder.label_at(point, point.normal * (flanks * ValleyScale::kFlank));
    return label == kEnamel || label == kFilling;
  });
}

Rim::Rim(std::span<const ValleyPoint> sheet, const ValleyFinder& finder) : sheet_(sheet), finder_(finder) {
  ValleyGraph graph(sheet, finder.sides());
  for (int point = 0; point < std::ssize(sheet); ++point) {
    const std::optional<Float3> direction = way_out(sheet, point, graph, finder.sides());
    if (!direction) continue;
    ++points_;
    if (const std::optional<Ray> ray = cast(point, *direction)) rays_.push_back(*ray);
  }
}

std::optional<Rim::Ray> Rim::cast(int point, Float3 direction) const {
  // A surface disturbs the filter as far as the smoothing and the flanks reach together.
  constexpr int kBlindVoxels = 7;
  int in_dentine = 0;
  int label = kDentine;
  for (int step = 1; step <= kBlindVoxels; ++step) {
    label = finder_.label_at(sheet_[point], direction * static_cast<float>(step));
    if (label == kDentine) in_dentine = step;
    // A wide crack is itself labelled as outside, so that label counts only at the ray's end.
    if (label != kDentine && label != kOutside) break;
  }
  if (label == kDentine) return std::nullopt;
  return Ray{point, direction, in_dentine + 1, min<int>(label, kPulp)};
}

bool Rim::is_that_of_a_crack() const {
  constexpr int kRimPerContact = 10;  // The sheet meets a kind of surface if a tenth of its rim does.
  // It meets it on one side if the rays' mean is longer than this. That of a half circle's rays is 2/π long.
  constexpr float kOneSided = 0.6F;
  std::array<int, kPulp + 1> counts{};
  std::array<Float3, kPulp + 1> sums;
  for (const Ray& ray : rays_) {
    ++counts[ray.label];
    sums[ray.label] = sums[ray.label] + ray.direction;
  }
  const auto meets = [&](ToothLabel label) { return kRimPerContact * counts[label] > points_; };
  const auto starts_at = [&](ToothLabel label) {
    return meets(label) && length(sums[label]) > kOneSided * static_cast<float>(counts[label]);
  };
  // An isthmus meets the outside too where the root is cut, but along far less of its rim than it meets pulp.
  const bool goes_through = meets(kPulp) && 2 * counts[kOutside] > counts[kPulp];
  return meets(kEnamel) || (goes_through && meets(kOutside)) || starts_at(kPulp) || starts_at(kOutside);
}

std::vector<ValleyPoint> Rim::margin() const {
  const Float3 sides = finder_.sides();
  const Int3 size = finder_.box().high + all_axes(1);
  std::unordered_set<i64> taken;
  for (const ValleyPoint& point : sheet_) taken.insert(offset_of(point.voxel, size));
  std::vector<ValleyPoint> added;
  for (const Ray& ray : rays_) {
    for (int step = 1; step < ray.steps; ++step) {
      ValleyPoint point = sheet_[ray.point];
      const Float3 floor = point.floor(sides) + ray.direction / sides * static_cast<float>(step);
      const int axis = point.axis(sides);
      point.voxel = nearest_int(floor);
      point.offset = floor[axis] - static_cast<float>(point.voxel[axis]);
      // Each line of voxels across the sheet gets one point.
      const auto is_taken = [&](int across) {
        return taken.contains(offset_of(point.voxel + unit_step(axis) * across, size));
      };
      if (!finder_.box().contains(point.voxel) || std::ranges::any_of(std::array{-2, -1, 0, 1, 2}, is_taken))
        continue;
      taken.insert(offset_of(point.voxel, size));
      added.push_back(point);
    }
  }
  return added;
}

}  // namespace gpuseg::tooth
