#include "host/report/model.h"

#include <numbers>

namespace gpuseg::report {

PointCloud point_cloud_of(const ToothShape& tooth) {
  constexpr std::size_t kMaxPoints = 4000;
  constexpr float kHalfRange = 127;
  const ToothFrame& frame = tooth.frame;
  const std::vector<Patch> outside = joined<Patch>(
      {tooth.patches.of[kOuterEnamel], tooth.patches.of[kOuterDentine], tooth.patches.of[kOuterFilling]});
  float reach = frame.bounds.size().z / 2;
  for (const Patch& patch : outside) reach = max(reach, hypotf(patch.centre.x, patch.centre.y));
  const auto quantised = [&](const std::vector<Float3>& places) {
    std::vector<std::int8_t> bytes;
    for (const Float3 place : places) {
      const Float3 p = Float3{place.x, place.y * frame.handedness(), place.z - frame.bounds.middle().z} *
                       (kHalfRange / reach);
      for (int axis = 0; axis < 3; ++axis)
        bytes.push_back(static_cast<std::int8_t>(nearest_int(clamp(p[axis], -kHalfRange, kHalfRange))));
    }
    return bytes;
  };
  // The points are picked with steps of the golden ratio, since a fixed stride would show the lattice as
  // stripes.
  const auto some_of = [&](const std::vector<Patch>& patches) {
    std::vector<Float3> places(min(patches.size(), kMaxPoints));
    for (std::size_t i = 0; i < places.size(); ++i) {
      const double share =
          (static_cast<double>(i) + std::fmod(static_cast<double>(i) * std::numbers::phi, 1)) /
          static_cast<double>(places.size());
      places[i] = patches[static_cast<std::size_t>(share * static_cast<double>(patches.size()))].centre;
    }
    return quantised(places);
  };
  PointCloud cloud{some_of(outside), some_of(tooth.patches.canal_walls()), {}};
  const CanalSystem& system = tooth.system;
  for (const MainCanal& canal : system.canals)
    cloud.centre_lines.push_back(quantised(canal.line.resampled(frame.unit / 2)));
  for (const SideCanal& side : system.side_canals)
    cloud.centre_lines.push_back(
        quantised({system.canals[side.canal].line.at(side.arc), side.foramen.centre}));
  return cloud;
}

}  // namespace gpuseg::report
