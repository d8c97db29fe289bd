#include "host/labels/scan_grid.h"

#include <algorithm>

#include "kernels/image/resample.h"

namespace gpuseg {
namespace {

/// Returns the ways in which a header can be read, as transforms from the scan's voxels to the map's: as
/// NIfTI has it, as ITK has it, and with the scan's voxel size, since an editor may know another or drop its
/// unit.
std::vector<AffineTransform> header_readings(const Geometry& map, const Geometry& own) {
  constexpr double kMaxVolumeRatio = 1000;  // A map may have up to ten voxels along one of the scan's.
  constexpr double kRounding = 1.01;
  if (!map.is_placed()) return {};
  Geometry rescaled = map;
  rescaled.set_spacing(own.spacing_mm().value_or(Spacing{1, 1, 1}));
  std::vector<AffineTransform> readings{voxel_to_voxel(own.grid(), map.grid()),
                                        voxel_to_voxel(own.grid(), rescaled.grid())};
  if (own.is_placed()) readings.insert(readings.begin(), voxel_to_voxel(own, map));
  // A map that has the scan's size and other voxels was not resampled, but has lost its voxel size.
  const double limit = map.size == own.size ? kRounding : kMaxVolumeRatio * kRounding;
  std::erase_if(readings, [&](const AffineTransform& reading) {
    const double ratio = std::abs(reading.determinant());
    return !(ratio < limit && ratio > 1 / limit);
  });
  return readings;
}

bool moves_no_voxel(const AffineTransform& transform, Int3 size) {
  constexpr double kMaxDriftVoxels = 0.25;
  const std::array<Int3, 4> corners{Int3{}, {size.x, 0, 0}, {0, size.y, 0}, {0, 0, size.z}};
  return std::ranges::all_of(corners, [&](Int3 corner) {
    return length(transform(to_double(corner)) - to_double(corner)) < kMaxDriftVoxels;
  });
}

u8 nearest_label(View<const u8> labels, Double3 position) {
  Int3 voxel;
  for (int axis = 0; axis < 3; ++axis) {
    const double nearest = std::round(position[axis]);
    if (!(nearest >= 0 && nearest < labels.size[axis])) return 0;
    voxel[axis] = static_cast<int>(nearest);
  }
  return labels[voxel];
}

double count_labelled(const std::vector<u8>& labels) {
  return static_cast<double>(std::ssize(labels) - std::ranges::count(labels, 0));
}

/// Returns the map's labels in the scan's voxels, by the reading that agrees best with the sample among those
/// that keep the labels within the scan.
std::vector<u8> best_placed(ScanReader& map, std::vector<AffineTransform> readings, const ScanGrid& scan,
                            Executor& threads) {
  constexpr double kMinShareWithin = 0.95;  // Resampling alone changes a volume by less than the rest.
  const Int3 size = map.header().geometry.size;
  const Int3 scan_size = scan.geometry.size;
  const std::vector<u8> voxels = read_labels(map);
  const ImageView<u8> image{threads.host(), {voxels.data(), size}, {size}};
  const auto centre = [](Int3 sides) { return to_double(sides - all_axes(1)) * 0.5; };
  std::ranges::stable_sort(readings, std::greater(), [&](const AffineTransform& reading) {
    const auto label_at = [&](Int3 voxel) {
      return nearest_label({voxels.data(), size}, reading(to_double(voxel)));
    };
    // Without a sample, a reading that gives both grids one centre is likelier than one that shifts them.
    const bool shares_centre = length(reading(centre(scan_size)) - centre(size)) < 0.5;
    return std::pair(scan.sample.count_unchanged(label_at), shares_centre);
  });
  for (const AffineTransform& reading : readings) {
    std::vector<u8> placed = resample(image, {scan_size, reading}).download();
    if (count_labelled(placed) * std::abs(reading.determinant()) >= kMinShareWithin * count_labelled(voxels))
      return placed;
  }
  throw input_error(
      "has {} x {} x {} voxels where its scan has {} x {} x {}, and its header does not place its labels "
      "within "
      "the scan; check that they are this scan's, and save them on its grid",
      size.x, size.y, size.z, scan_size.x, scan_size.y, scan_size.z);
}

}  // namespace

std::unique_ptr<ScanReader> on_scan_grid(std::unique_ptr<ScanReader> map, bool is_from_fiji,
                                         const ScanGrid& scan, Executor& threads) {
  const Int3 size = scan.geometry.size;
  std::vector<AffineTransform> readings;
  if (!is_from_fiji) readings = header_readings(map->header().geometry, scan.geometry);
  if (map->header().geometry.size == size) {
    const bool is_reversed = is_from_fiji && scan.tiff_is_reversed;
    const auto is_in_place = [&](const AffineTransform& reading) { return moves_no_voxel(reading, size); };
    // Most maps need no resampling, and are read slice by slice, however large they are.
    if (!is_reversed && (readings.empty() || std::ranges::any_of(readings, is_in_place))) {
      return slice_reader({scan.geometry, {VoxelType::kU8}, "", {}}, false,
                          [source = std::move(map)](int z, u8* out) { read_labels(*source, z, 1, out); });
    }
    readings.push_back(is_reversed ? AffineTransform::scaling({1, 1, -1}, {0, 0, size.z - 1.0})
                                   : AffineTransform());
  }
  auto placed = std::make_unique<MemoryScan<u8>>(scan.geometry, VoxelType::kU8,
                                                 best_placed(*map, readings, scan, threads));
  if (scan.sample.labels.empty() && !is_from_fiji)
    placed->add_note("the corrected labels have another header than the scan; look whether they lie on it");
  return placed;
}

}  // namespace gpuseg
