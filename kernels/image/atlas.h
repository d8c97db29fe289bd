// Samples three stacks of slices, at any angle, into one tall picture: an atlas.
#pragma once

#include "kernels/core/view.h"
#include "kernels/image/grid_map.h"
#include "kernels/image/run_view.h"

namespace gpuseg {

/// A stack of parallel slices through a scan. Positions and steps are in the scan's voxels.
struct SliceStack {
  Int3 size;      // The columns and rows of a slice, and the number of slices.
  int top = 0;    // The row of the atlas at which the first slice begins.
  Float3 origin;  // The position of the first slice's top left pixel.
  Float3 right, down, step;
};

struct Atlas {
  static constexpr int kStacks = 3;
  SliceStack stacks[kStacks];
  Int3 size;  // The picture's width and height, and a depth of 1.

  /// The positions of one row of pixels in a volume, in fixed point.
  struct Line {
    static constexpr int kFractionBits = 12;
    Int3 first, right;
    int width, y;

    GPUSEG_HD Int3 voxel(int x) const {
      const Int3 at = first + right * x;
      return {at.x >> kFractionBits, at.y >> kFractionBits, at.z >> kFractionBits};
    }
  };

  /// Places a row of the atlas in a volume, to which `from_scan` maps the scan's voxels. Consecutive indices
  /// give the same row of consecutive slices, since those lie near each other in memory.
  GPUSEG_HD Line line(int index, const GridMap& from_scan = {}) const {
    constexpr float kOne = 1 << Line::kFractionBits;
    const SliceStack stack = index >= stacks[2].top   ? stacks[2]
                             : index >= stacks[1].top ? stacks[1]
                                                      : stacks[0];
    const int slice = (index - stack.top) % stack.size.z;
    const int row = (index - stack.top) / stack.size.z;
    const Float3 first =
        stack.origin + stack.step * static_cast<float>(slice) + stack.down * static_cast<float>(row);
    return {nearest_int(((first + all_axes(0.5F)) * from_scan.scale + from_scan.origin) * kOne),
            nearest_int(stack.right * from_scan.scale * kOne), stack.size.x,
            stack.top + slice * stack.size.y + row};
  }
};

/// Returns a value's grey level from 0 to 255. NaN becomes black.
GPUSEG_HD u8 grey_level(float value, float black, float gain) {
  const float grey = (value - black) * gain;
  return static_cast<u8>(grey > 0 ? min(grey, 255.0F) : 0);
}

/// Stores the grey level of each pixel of an atlas, from the nearest voxel of an image.
template <class T>
struct ShadeAtlas {
  Atlas atlas;
  View<const T> image;
  GridMap from_scan;
  float black, gain;
  View<u8> out;

  GPUSEG_HD auto row(int index, int /*z*/) const {
    const Atlas::Line line = atlas.line(index, from_scan);
    return [line, source = image, zero = black, factor = gain, pixels = out.row(line.y, 0)](Int3 p) {
      const Int3 voxel = line.voxel(p.x);
      const bool exists = p.x < line.width && within(voxel, source.size);
      pixels[p.x] = grey_level(exists ? static_cast<float>(source[voxel]) : zero, zero, factor);
    };
  }
  GPUSEG_HD void operator()(Int3 p) const { row(p.y, p.z)(p); }
};

/// Adds the label of the nearest voxel to each pixel of an atlas.
struct LabelAtlas {
  Atlas atlas;
  RunView labels;
  View<u8> out;

  GPUSEG_HD auto row(int index, int /*z*/) const {
    const Atlas::Line line = atlas.line(index);
    return [line, source = labels, pixels = out.row(line.y, 0)](Int3 p) {
      if (p.x < line.width) pixels[p.x] |= source[line.voxel(p.x)];
    };
  }
  GPUSEG_HD void operator()(Int3 p) const { row(p.y, p.z)(p); }
};

}  // namespace gpuseg
