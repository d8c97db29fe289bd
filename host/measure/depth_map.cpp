#include "host/measure/depth_map.h"

#include "kernels/core/reductions.h"
#include "kernels/image/distance.h"
#include "kernels/image/intensity.h"
#include "kernels/image/mask.h"
#include "kernels/image/smooth.h"
#include "kernels/measure/frame.h"

namespace gpuseg {
namespace {

constexpr struct {
  /// The lattices' steps, in tooth units. A tooth unit (tooth_frame.h) is about 1 mm in a molar.
  float canal_step = 0.1F, root_step = 0.25F;
  /// The depths are smoothed by this many steps, and by more along the axis, along which canals change least.
  Float3 canal_smoothing{1.7F, 1.7F, 2}, root_smoothing{0.7F, 0.7F, 1};
  float closing = 0.65F;  // The roots are smoothed by this many steps before their surface is found.
} kDepth;

/// Returns a lattice that covers `bounds` below the neck, with an empty margin. Its points lie at whole steps
/// from the tooth's axis.
Grid lattice_over(Bounds bounds, float step, const ToothFrame& frame) {
  constexpr int kMargin = 2;
  constexpr float kMaxSide = 300;  // The steps are longer than usual if the labels are scattered far apart.
  if (!(bounds.low.z < frame.neck())) bounds = Bounds::of({{0, 0, frame.neck()}});
  bounds.high.z = frame.neck();
  step = max(step, largest(bounds.size()) / kMaxSide);
  const Int3 low = nearest_int(bounds.low * (1 / step)) - all_axes(kMargin);
  const Int3 high = nearest_int(bounds.high * (1 / step)) + all_axes(kMargin + 1);
  const int sections = nearest_int(bounds.size().z / step) + kMargin;
  const Float3 origin{static_cast<float>(low.x) * step, static_cast<float>(low.y) * step,
                      frame.neck() - step / 2};
  return {{high.x - low.x, high.y - low.y, sections},
          AffineTransform::scaling({step, step, -step}, to_double(origin))};
}

/// Returns the number of pieces into which each side of a voxel should be cut, which is its length in steps.
/// Slices that lie parallel to the sections would beat with them, so those are cut finer.
Float3 pieces_of_voxel(const AffineTransform& to_lattice) {
  Float3 sides = to_float(Grid{{}, to_lattice}.spacing());
  for (int axis = 0; axis < 3; ++axis)
    sides[axis] *= std::abs(to_lattice.axes[axis].z) > 0.95F * sides[axis] ? 4.0F : 1.0F;
  return sides;
}

/// Returns the share of each cube of a lattice that the labels from `least_label` on take up.
Volume<u16> shares_of(const DeviceRuns& tooth, int least_label, const ToothFrame& frame,
                      const Grid& lattice) {
  Executor& executor = tooth.executor();
  const AffineTransform to_lattice = lattice.to_world.inverse() * frame.voxels.to_world;
  auto sums = Volume<u32>::zeros(executor, lattice.size);
  const DepositRuns deposit{tooth.view(),
                            least_label,
                            to_lattice,
                            pieces_of_voxel(to_lattice),
                            kWholeCube * static_cast<float>(std::abs(to_lattice.determinant())),
                            sums.view()};
  // Two pieces reach the same point only if they lie within two steps of each other along each axis.
  double reach = 2;
  for (const Double3& step : to_lattice.inverse().axes) reach += 2 * std::abs(step.z);
  const Int3 rows = tooth.view().rows();
  scatter(executor, {deposit.pieces().y * deposit.pieces().z, rows.y, rows.z},
          static_cast<int>(min<double>(reach, rows.z)), deposit);
  return generate(executor, lattice.size, ShareOfSum{sums.view()});
}

DepthMap with_depths(const Grid& lattice, Volume<u16> shares, Volume<u16> filled, Float3 smoothing) {
  constexpr int kDeepest = USHRT_MAX / kDepthStep - 2;
  const Volume<int> squares =
      squared_distances(~intensities_from(shares, kWholeCube / 2), Box::whole(lattice.size), kDeepest);
  Volume<u16> depths = smooth(
      generate(shares.executor(), lattice.size, DepthOfShare{squares.view(), shares.view()}), smoothing);
  return {lattice, to_host(std::move(shares)), to_host(std::move(filled)), to_host(std::move(depths))};
}

}  // namespace

DepthMap canal_depths(const DeviceRuns& tooth, const ToothFrame& frame) {
  static_assert(kPulp + 1 == kFilling && kFilling + 1 == kToothLabels);
  const auto voxel = static_cast<float>(length(frame.voxels.spacing()));
  const Bounds bounds = *reduce(tooth.executor(), tooth.view().rows(),
                                BoundRuns{tooth.view(), frame.voxels.to_world, kPulp, frame.neck() + voxel});
  const Grid lattice = lattice_over(bounds.grown(all_axes(voxel / 2)), kDepth.canal_step * frame.unit, frame);
  Volume<u16> filled;
  if (tooth.host().voxels(kFilling) > 0) filled = shares_of(tooth, kFilling, frame, lattice);
  return with_depths(lattice, shares_of(tooth, kPulp, frame, lattice), std::move(filled),
                     kDepth.canal_smoothing);
}

DepthMap root_depths(const DeviceRuns& tooth, const ToothFrame& frame) {
  const Grid lattice = lattice_over(frame.bounds, kDepth.root_step * frame.unit, frame);
  const Volume<u16> inside = generate(tooth.executor(), lattice.size,
                                      ShareOfTooth{tooth.view(), frame.to_voxels * lattice.to_world});
  return with_depths(lattice, smooth(inside, all_axes(kDepth.closing)), {}, kDepth.root_smoothing);
}

}  // namespace gpuseg
