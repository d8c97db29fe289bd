// Converts a scan's values, of any type and range, to 16-bit intensities. Also thresholds, histograms and
// noise estimation on intensities. Nothing here waits for the GPU.
#pragma once

#include "kernels/core/cooperative.h"
#include "kernels/image/values.h"

namespace gpuseg {

/// The range of the values without their outliers. It is empty if they are all alike, or all missing.
/// If `mask` is given, only its voxels count.
Pending<IntensityScale> robust_range(Executor& executor, const StoredView& scan, const Mask* mask = nullptr);

/// The value that at least six of the grid's eight corners hold exactly, or else `otherwise`. It detects
/// padding.
Pending<float> corner_value(Executor& executor, const StoredView& scan, float otherwise = NAN);
/// The voxels that hold data.
Mask present_voxels(Executor& executor, const StoredView& scan);
/// The same with a padding in place of the scan's, which the host need not know.
Mask present_voxels(Executor& executor, const StoredView& scan, Parameter<float> padding);

/// The intensities of `box`. Beyond the grid the nearest voxel repeats.
Volume<u16> to_intensities(Executor& executor, const StoredView& scan, const Box& box, IntensityScale scale);
/// The same for the box that a mask covers from `origin`. They are at least 1 inside the mask, and 0 outside.
Volume<u16> to_intensities(const Mask& mask, const StoredView& scan, Int3 origin, IntensityScale scale);

/// The voxels with an intensity of at least `threshold`, in the whole grid or in a mask.
Mask intensities_from(const Volume<u16>& intensities, Parameter<int> threshold);
Mask intensities_from(const Volume<u16>& intensities, Parameter<int> threshold, const Mask& within);

/// Of the histograms of intensities. Those leave out intensity 0.
inline constexpr int kIntensityBinWidth = 16;

PendingHistogram intensity_histogram(const Volume<u16>& intensities);
/// The same in enough of the slices for a few hundred thousand voxels.
PendingHistogram sampled_histogram(const Volume<u16>& intensities);
PendingHistogram intensity_histogram(const Volume<u16>& intensities, const Mask& mask);

/// The standard deviation of the noise in a region of one material, from the median absolute difference of
/// voxels two apart, whose noise is nearly independent. It is robust to edges in a minority of the region.
Pending<float> estimate_noise(const Volume<u16>& intensities, const Mask& region);

}  // namespace gpuseg
