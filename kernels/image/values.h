// This file converts a scan's stored voxels to its values, and those values to 16-bit intensities.
#pragma once

#include <algorithm>

#include "kernels/image/stored.h"

namespace gpuseg {

/// This is the highest intensity, which is low enough to be smoothed without overflow.
inline constexpr int kMaxIntensity = 65520;

/// An IntensityScale maps scan values linearly to intensities: `low` becomes 1 and `high` becomes
/// kMaxIntensity. Values beyond those two are clamped. Intensity 0 means that there is no data.
struct IntensityScale {
  float low = 0;
  float high = 0;

  /// A range too narrow to divide by counts as empty.
  GPUSEG_HD bool empty() const { return !(high / 2 - low / 2 > 1e-33F); }
  GPUSEG_HD double step() const { return (double{high} - low) / (kMaxIntensity - 1); }
  GPUSEG_HD double value_of(double intensity) const { return low + (intensity - 1) * step(); }
  /// Returns the intensity of any scan value. The result is clamped to ±1e7, which keeps a cast to int
  /// defined.
  GPUSEG_HD double intensity_of(double value) const { return clamp(1 + (value - low) / step(), -1e7, 1e7); }
};

/// A Decoding turns stored voxels into values. A value is present if it is finite and not the padding.
struct Decoding {
  float slope, intercept, padding;

  static Decoding of(const StoredView& scan) {
    return {scan.encoding.slope, scan.encoding.intercept, scan.padding};
  }
  template <class T>
  GPUSEG_HD float value(T stored) const {
    return fmaf(static_cast<float>(stored), slope, intercept);
  }
  GPUSEG_HD bool present(float value) const { return fabsf(value == padding ? INFINITY : value) < INFINITY; }
};

/// Values reads a scan's voxels in their stored type, and returns them decoded.
template <class T>
struct Values {
  View<const T> voxels;
  Decoding decoding;

  GPUSEG_HD float operator[](Int3 p) const { return decoding.value(voxels[p]); }
};

/// Calls `use` with the scan's Values of its own voxel type, and returns the result.
template <class Use>
decltype(auto) with_values(const StoredView& scan, const Use& use) {
  return with_voxel_type(scan.encoding.type, [&]<class T>(T) {
    return use(Values<T>{{static_cast<const T*>(scan.data), scan.size}, Decoding::of(scan)});
  });
}

/// A Ramp maps a range linearly onto [0, top]. It halves the values first, since the width of a range of
/// floats can overflow. An empty range maps every value to 0.
struct Ramp {
  float half_low, gain, top;

  GPUSEG_HD static Ramp over(IntensityScale range, int top) {
    const auto height = static_cast<float>(top);
    return {range.low / 2, range.empty() ? 0 : height / (range.high / 2 - range.low / 2), height};
  }
  /// Returns the place of a finite value on the ramp, clamped to [0, top].
  GPUSEG_HD float operator()(float value) const {
    return clamp_number(fmaf(value, 0.5F, -half_low) * gain, 0, top);
  }
};

// A source of intensities has a `size`, a function from a stored voxel to its intensity, and `with_voxels`,
// which passes a pointer to the voxels in their own type.

/// This source of intensities reads a scan and converts its values by an IntensityScale.
struct ScanIntensities {
  const void* data;
  Int3 size;
  VoxelType type;
  Decoding decoding;
  Ramp ramp;

  ScanIntensities(const StoredView& scan, IntensityScale scale)
      : data(scan.data),
        size(scan.size),
        type(scan.encoding.type),
        decoding(Decoding::of(scan)),
        ramp(Ramp::over(scale, kMaxIntensity - 1)) {}

  template <class Use>
  GPUSEG_HD auto with_voxels(const Use& use) const {
    if (type == VoxelType::kU8) return use(static_cast<const u8*>(data));
    if (type == VoxelType::kI16) return use(static_cast<const i16*>(data));
    if (type == VoxelType::kU16) return use(static_cast<const u16*>(data));
    return use(static_cast<const float*>(data));
  }
  template <class T>
  GPUSEG_HD int operator()(T stored) const {
    const float value = decoding.value(stored);
    const bool present = decoding.present(value);
    const int intensity = 1 + nearest_int(ramp(present ? value : 0.0F));
    return present ? intensity : 0;
  }
};

/// This source of intensities reads a volume that holds intensities already.
struct VolumeIntensities {
  const u16* data;
  Int3 size;

  template <class Use>
  GPUSEG_HD auto with_voxels(const Use& use) const {
    return use(data);
  }
  GPUSEG_HD int operator()(u16 stored) const { return stored; }
};

/// Converts `count` voxels along x from `first` to intensities, in a loop that the CPU vectorises. Beyond the
/// grid the nearest voxel repeats, but at least one of the voxels must lie within the grid along x.
template <class Source>
void convert_row(const Source source, Int3 first, int count, u16* out) {
  const int begin = max(-first.x, 0);
  const int end = min(count, source.size.x - first.x);
  source.with_voxels([&](const auto* voxels) {
    const auto* row = voxels + offset_of(clamp_into({0, first.y, first.z}, source.size), source.size);
    GPUSEG_INDEPENDENT
    for (int x = begin; x < end; ++x) out[x] = static_cast<u16>(source(row[first.x + x]));
  });
  std::fill(out, out + begin, out[begin]);
  std::fill(out + end, out + count, out[end - 1]);
}

}  // namespace gpuseg
