// Samples a tooth's labels in thin slices, on a lattice that may lie at any angle to the voxels.
#pragma once

#include "host/labels/label_runs.h"
#include "host/measure/space.h"
#include "kernels/tooth/decision.h"

namespace gpuseg {

/// The roots consist of all labels, and the canals of the pulp and any filling.
enum class Subject { kRoots, kCanals };
inline bool is_canal_label(int label) { return label == kPulp || label == kFilling; }

/// Each pixel is sampled at the centres of its eight octants, which lie at these offsets in pixels.
inline constexpr int kSamplesPerPixel = 8;
inline Double3 sample_offset(int i) { return to_double(position_of(i, all_axes(2))) * 0.5 - all_axes(0.25); }

/// A slice holds the pixels in a box around the subject. The box has z = 0, and its outermost pixels are
/// empty.
struct Slice {
  Box box;
  /// Bit i of a pixel is set in `hits` if its sample i lies in the subject, and in `filled` if it lies in a
  /// filling.
  std::vector<u8> hits, filled;

  [[nodiscard]] Int3 pixel(int index) const { return position_of(index, box.size()) + box.low; }
};

/// Samples each plane of `lattice`. `voxels` is the grid of the labels, and both grids share one world.
std::vector<Slice> slice_tooth(Subject subject, const LabelRuns& tooth, const Grid& voxels,
                               const Grid& lattice, Executor& threads);

}  // namespace gpuseg
