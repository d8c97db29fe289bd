#include "host/measure/scan_info.h"

#include "host/measure/volumes.h"
#include "kernels/core/vectorised.h"

namespace gpuseg {
namespace {

/// A summary holds the range, sum and number of the finite voxels, before any scaling of their values.
struct Summary {
  double lowest = INFINITY, highest = -INFINITY, sum = 0, count = 0;

  void merge(const Summary& other) {
    *this = {min(lowest, other.lowest), max(highest, other.highest), sum + other.sum, count + other.count};
  }
};

template <class T>
Summary summarise(const std::vector<T>& voxels) {
  using Limits = std::numeric_limits<T>;
  T lowest = Limits::max();
  T highest = Limits::lowest();
  std::conditional_t<Limits::is_integer, i64, double> sum = 0;
  i64 count = 0;
  for (const T voxel : voxels) {
    if (!Limits::is_integer && !std::isfinite(voxel)) continue;
    lowest = min(lowest, voxel);
    highest = max(highest, voxel);
    sum += voxel;
    ++count;
  }
  if (count == 0) return {};
  return {static_cast<double>(lowest), static_cast<double>(highest), static_cast<double>(sum),
          static_cast<double>(count)};
}

}  // namespace

ScanInfo scan_info(ScanReader& scan, Executor& threads) {
  const ScanHeader& header = scan.header();
  const Int3 size = header.geometry.size;
  std::vector<Summary> slices(size.z);
  for_slices(threads, scan, size.z, [&](int begin, int end) {
    with_voxel_type(header.encoding.type, [&]<class T>(T) {
      std::vector<T> voxels(slice_area(size));
      for (int z = begin; z < end; ++z) {
        scan.read(z, 1, voxels.data());
        slices[z] = vectorised([&] { return summarise(voxels); });
      }
    });
  });
  Summary all;
  for (const Summary& slice : slices) all.merge(slice);
  const auto value = [&](double stored) {
    return all.count > 0 ? header.encoding.slope * stored + header.encoding.intercept : NAN;
  };
  const auto ends =
      std::minmax({static_cast<float>(value(all.lowest)), static_cast<float>(value(all.highest))});
  return {header.format,    voxel_of(size), header.geometry.spacing_mm(),
          ends.first,       ends.second,    value(all.sum / all.count),
          header.warnings()};
}

}  // namespace gpuseg
