// Aligns two images by a rigid or an affine transform, with robust least squares on their intensities. What
// only one of them shows is an outlier, and does not pull the fit. A pyramid takes one Aligner for each of
// its levels.
#pragma once

#include "kernels/image/image.h"
#include "kernels/registration/alignment.h"

namespace gpuseg::registration {

enum class Freedom { kRigid, kAffine };

struct Fit {
  AffineTransform transform;  // The transform leads from the fixed image's world to the moving one's.
  double cost = 1;            // The cost runs from 0 for equal images to 1 if every sample is an outlier.
  double agreement = 0;       // This share of the samples has under half of an outlier's residual.
};

struct Sampling {
  int samples;  // About this many of the fixed image's voxels are compared.
  float
      min_slope;  // They are among those at which the intensity changes by this much in a unit of the world.
  float outlier;  // A voxel whose intensities differ by this much has no say.
};

class Aligner {
 public:
  /// Both images must have the same intensities for the same things. `moving` must outlive the aligner. Waits
  /// for the GPU, and throws InputError if the fixed image has no edges.
  Aligner(const Image<u16>& fixed, const Image<u16>& moving, const Sampling& sampling);

  /// Improves all the starts side by side, and returns the different fits that they reach, the best first.
  /// Waits for the GPU once in each iteration.
  [[nodiscard]] std::vector<Fit> refine(std::vector<Fit> starts, Freedom freedom, int max_iterations) const;

 private:
  /// Returns about how far apart two transforms place a sample.
  [[nodiscard]] double distance(const AffineTransform& a, const AffineTransform& b) const;

  const Image<u16>& moving_;
  float outlier_;
  /// The samples' places are relative to their centroid, in units of their spread. This leads from there to
  /// the world.
  AffineTransform to_world_;
  Volume<AlignmentSample> samples_;
};

}  // namespace gpuseg::registration
