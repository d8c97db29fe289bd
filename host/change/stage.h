// A stage is one scan of a tooth in the course of its treatment, as labels.
#pragma once

#include "host/measure/tooth_measures.h"
#include "kernels/image/image.h"
#include "kernels/image/warp.h"

namespace gpuseg::change {

/// A canal is pulp or filling, and its wall is the hard tissue of the tooth.
inline constexpr u32 kCanalLabels = 1U << kPulp | 1U << kFilling;
inline constexpr u32 kWallLabels = 1U << kDentine | 1U << kEnamel;

inline bool is_wall(int label) { return label == kDentine || label == kEnamel; }

struct Stage {
  Geometry geometry;
  LabelRuns labels;  // The labels hold one tooth.
  LabelRuns cracks;
  Tooth measured;
};

/// A stage as it lies in the earlier scan's tooth frame, in which all changes are measured.
class PlacedStage {
 public:
  /// `to_frame` leads from the stage's voxels to that frame. The stage must outlive this object.
  PlacedStage(const Stage& stage, const AffineTransform& to_frame, Executor& threads);

  [[nodiscard]] const Stage& stage() const { return stage_; }
  /// The scan's grid has the frame as its world.
  [[nodiscard]] const Grid& grid() const { return grid_; }
  /// The mask of the canals covers `box` of the scan's voxels, and leaves a margin.
  [[nodiscard]] const Image<bool>& canals() const { return canals_; }
  [[nodiscard]] const Box& box() const { return box_; }
  [[nodiscard]] float voxel() const { return static_cast<float>(largest(grid_.spacing())); }

  [[nodiscard]] int label_at(Float3 place) const {
    return stage_.labels.at(nearest_voxel(to_voxels_(to_double(place))));
  }
  /// Returns the share of canal at a place, by trilinear interpolation. A wall lies where it is ½.
  [[nodiscard]] float canal_at(Float3 place) const {
    return interpolate<float>(canals_.view(), to_mask_.point(place));
  }

 private:
  const Stage& stage_;
  Grid grid_;
  AffineTransform to_voxels_;
  Box box_;
  Image<bool> canals_;
  AffineMap to_mask_;
};

}  // namespace gpuseg::change
