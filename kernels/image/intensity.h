// These functions convert a scan's values, of any type and range, to 16-bit intensities. They also threshold
// intensities, count them and estimate their noise. None of them waits for the GPU.
#pragma once

#include "kernels/core/reductions.h"
#include "kernels/image/values.h"

namespace gpuseg {

/// Returns the range of the scan's values without their outliers. The range is empty if the values are all
/// equal or all missing. If `mask` is given, only its voxels count.
Pending<IntensityScale> robust_range(Executor& executor, const StoredView& scan, const Mask* mask = nullptr);

/// Detects padding by returning the value that at least six of the grid's eight corners hold exactly. Returns
/// `otherwise` if there is no such value.
Pending<float> corner_value(Executor& executor, const StoredView& scan, float otherwise = NAN);
/// Returns the mask of the voxels that hold data, which are those that are finite and not padding.
Mask present_voxels(Executor& executor, const StoredView& scan);
/// Returns the mask of the voxels that are finite and differ from `padding`. The GPU may still be computing
/// `padding` (kernels/core/pending.h).
Mask present_voxels(Executor& executor, const StoredView& scan, Parameter<float> padding);

/// Returns the intensities of the voxels in `box`. Beyond the scan's grid, the nearest voxel repeats.
Volume<u16> to_intensities(Executor& executor, const StoredView& scan, const Box& box, IntensityScale scale);
/// Returns the intensities of the box that the mask covers when it is placed at `origin`. They are at least 1
/// inside the mask, and 0 outside it.
Volume<u16> to_intensities(const Mask& mask, const StoredView& scan, Int3 origin, IntensityScale scale);

/// Returns the voxels with an intensity of at least `threshold`, in the whole grid or within a mask.
Mask intensities_from(const Volume<u16>& intensities, Parameter<int> threshold);
Mask intensities_from(const Volume<u16>& intensities, Parameter<int> threshold, const Mask& within);

/// A bin of a histogram of intensities is this many intensities wide. Such histograms leave out intensity 0.
inline constexpr int kIntensityBinWidth = 16;

PendingHistogram intensity_histogram(const Volume<u16>& intensities);
/// Returns the histogram of evenly spaced slices, enough of them to hold a few hundred thousand voxels.
PendingHistogram sampled_histogram(const Volume<u16>& intensities);
PendingHistogram intensity_histogram(const Volume<u16>& intensities, const Mask& mask);

/// Returns the standard deviation of the noise in a region of one material, in intensities. It uses the
/// median absolute difference between voxels two apart, whose noise is nearly independent, so edges in a
/// minority of the region do not disturb it.
Pending<float> estimate_noise(const Volume<u16>& intensities, const Mask& region);

}  // namespace gpuseg
