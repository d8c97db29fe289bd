#include "host/tooth/framed_scan.h"

#include <algorithm>

#include "kernels/image/plane_maxima.h"
#include "kernels/image/rearrange.h"

namespace gpuseg::tooth {
namespace {

Float3 relative_shape(Float3 sides) {
  // The ratios are rounded, so that the digits with which a file states its voxel size change no label.
  constexpr float kSteps = 256;
  Float3 shape = sides / all_axes(smallest(sides));
  for (int axis = 0; axis < 3; ++axis) shape[axis] = rintf(shape[axis] * kSteps) / kSteps;
  return shape;
}

/// The mean, and the second and third central moments, of the planes' indices along one axis.
struct ProfileMoments {
  double mean = 0, second = 0, third = 0;
};

/// Weights each plane by how far its maximum rises above the lowest quarter of the profile's range, in which
/// the planes of air lie.
ProfileMoments moments_of(const std::vector<float>& maxima) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const float maximum : maxima) {
    low = std::fmin(low, maximum);
    high = std::fmax(high, maximum);
  }
  const auto sum = [&](double about, int power) {
    double total = 0;
    for (double index = 0; const float maximum : maxima) {
      double term = std::fmax(maximum - (3 * low + high) / 4, 0);
      for (int i = 0; i < power; ++i) term *= index - about;
      total += term;
      ++index;
    }
    return total;
  };
  const double weight = sum(0, 0);
  if (!(weight > 0)) return {};
  const double mean = sum(0, 1) / weight;
  return {mean, sum(mean, 2) / weight, sum(mean, 3) / weight};
}

}  // namespace

Grid working_grid(Int3 size, Float3 voxel_sides) {
  constexpr float kMaxElongation = 16;  // A larger ratio is a header's error, and must not drive the binning.
  Float3 shape = relative_shape(voxel_sides);
  for (int axis = 0; axis < 3; ++axis) shape[axis] = min(kMaxElongation, shape[axis]);
  return Grid::upright(size, to_double(shape));
}

Float3 voxel_shape(const Grid& grid) { return relative_shape(to_float(grid.spacing())); }

Frame Frame::of_specimen(DeviceScan& scan, i64 slab_voxels) {
  const Int3 size = scan.size();
  PlaneMaxima maxima(scan.executor(), size, scan.header().encoding);
  const auto thickness = static_cast<int>(clamp<i64>(slab_voxels / slice_area(size), 1, size.z));
  for (int z = 0; z < size.z; z += thickness) maxima.add(scan.slices(z, min(z + thickness, size.z)), z);
  std::array<ProfileMoments, 3> moments;
  std::ranges::transform(maxima.profiles(), moments.begin(), moments_of);

  // A scan that may be too large to hold must be read slice by slice, so its slices stay the frame's.
  constexpr i64 kAlwaysHeldVoxels = i64{1} << 28;
  const bool is_streamed = voxel_count(size) > kAlwaysHeldVoxels;
  const Double3 sides = working_grid(size, scan.header().geometry.voxel_shape()).spacing();
  std::array order{0, 1, 2};
  std::ranges::stable_sort(order.begin(), order.end() - (is_streamed ? 1 : 0), {},
                           [&](int axis) { return moments[axis].second * square(sides[axis]); });
  AffineTransform to_world = AffineTransform::scaling({});
  for (int own = 0; const int axis : order) {
    const double sign = moments[axis].third < 0 ? -1 : 1;
    to_world.axes[axis][own] = sign * sides[axis];
    to_world.origin[own++] = -std::floor(sign * moments[axis].mean) * sides[axis];
  }
  const Grid stored{size, to_world};
  return {stored, stored.reoriented()};
}

template <class T>
void FramedScan::copy_voxels(const AffineTransform& to_stored, View<T> out) {
  const Box source = covering(Box::whole(out.size), to_stored).clipped(Box::whole(scan_.size()));
  // The slices of a scan that is streamed are asked for singly if some are skipped, and a few at a time if
  // they cut across the frame's.
  constexpr int kFewSlices = 64;
  const int axis = to_stored.inverse().main_axis(2);
  const int step = static_cast<int>(std::abs(to_stored.axes[axis].z));
  int count = source.size().z;
  if (!scan_.is_whole() && (step > 1 || axis != 2)) count = step > 1 ? 1 : kFewSlices;
  Box filled;
  for (int z = source.low.z; z < source.high.z; z += count) {
    if (count == 1 && (z - static_cast<int>(to_stored.origin.z)) % step != 0) continue;
    const StoredView slices = scan_.slices(z, min(z + count, source.high.z));
    filled.merge(rearrange<T>(executor(), {static_cast<const T*>(slices.data), slices.size},
                              AffineTransform::translation(to_double(Int3{0, 0, -z})) * to_stored, out));
  }
  repeat_edges(executor(), out, filled);
}

StoredView FramedScan::read(Int3 first, Int3 size, Int3 step) {
  const Int3 bytes = size * Int3{static_cast<int>(bytes_of(type())), 1, 1};
  if (voxel_count(bytes) > voxel_count(buffer_.size())) {
    buffer_ = {};
    buffer_ = Volume<u8>(executor(), bytes);
  }
  with_voxel_type(type(), [&]<class T>(T /*voxel*/) {
    // Copying does not care for a sign.
    using Bits = std::conditional_t<std::is_same_v<T, i16>, u16, T>;
    copy_voxels(frame_.to_stored() * AffineTransform::scaling(to_double(step), to_double(first)),
                View<Bits>{reinterpret_cast<Bits*>(buffer_.data()), size});
  });
  return {buffer_.data(), size, scan_.header().encoding};
}

std::vector<std::pair<int, int>> FramedScan::slabs(int begin, int end, int thickness) const {
  std::vector<std::pair<int, int>> ranges;
  for (int z = begin; z < end; z += thickness) ranges.emplace_back(z, min(z + thickness, end));
  if (runs_backwards()) std::ranges::reverse(ranges);
  return ranges;
}

}  // namespace gpuseg::tooth
