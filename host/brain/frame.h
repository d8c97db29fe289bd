// Finds a brain's own frame, whatever the head's pose and the order of the scan's axes.
#pragma once

#include "host/brain/preparation.h"

namespace gpuseg::brain {

/// In a brain's own frame, x points to its right, y forward and z up, in mm from the centre of the deep grey
/// matter. The scan's header says only whether its axes are right-handed.
struct Frame {
  Grid brain;       // This is the brain's grid, with the frame as its world.
  Image<u8> right;  // This is the U-Net's nn::Lead for the right side, with the frame as its world.
};

/// Returns the transform from the voxels of a brain that has priors into its frame, to within about 10°, or
/// nothing if it has no frame. Waits for the GPU.
std::optional<AffineTransform> rough_frame(const PreprocessedBrain& brain);

/// Finds the frame of a brain that has priors. Returns nothing if the scan lacks the cerebellum or the
/// brainstem, or one side's deep grey matter. Waits for the GPU.
std::optional<Frame> find_frame(const PreprocessedBrain& brain);

}  // namespace gpuseg::brain
