// Registers a brain to a template, and brings its tissues into the template's space.
#pragma once

#include "host/brain/brain.h"
#include "host/registration/deformable.h"

namespace gpuseg::brain {

/// What registration needs to know of a brain. Its grids lie in the world in which ITK places the brain's
/// file.
struct BrainOutline {
  Image<Float4> channels;    // These are the BrainChannels, in voxels of 2 mm.
  AffineTransform to_frame;  // This leads from the channels' voxels to the brain's own frame.
  Grid brain;                // This is the grid of the brain's labels.
};

/// Returns a brain's outline, or nothing if it has no priors or no frame. The `labels` are 1 CSF, 2 grey and
/// 3 white matter, and `scan` is the grid on which ITK places its file. Waits for the GPU.
std::optional<BrainOutline> outline_of(const PreprocessedBrain& brain, const Volume<u8>& labels,
                                       const Grid& scan);

/// A template is labelled once, and kept in the host's memory for all the scans of a study.
class Template {
 public:
  /// Throws InputError unless the scan is a T1 image of a whole human brain or head.
  Template(ScanReader& scan, Executor& executor);

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  /// Registers a brain, as the moving image, to the template.
  [[nodiscard]] registration::Registration register_brain(const BrainOutline& brain) const;
  /// Returns the share of an atlas's labelled voxels that lie in the template's brain. Both are in the host's
  /// memory.
  [[nodiscard]] double share_in_brain(const Image<u16>& atlas) const;
  /// Returns the template's own tissue labels.
  [[nodiscard]] Image<u8> labels(Executor& executor) const {
    return {Volume<u8>::upload(executor, labels_, label_grid_.size), label_grid_};
  }

 private:
  Geometry geometry_;
  std::vector<Float4> channels_;
  std::vector<u8> labels_;
  Grid channel_grid_, label_grid_;
  AffineTransform to_frame_;
};

/// Returns how well a brain fits the template, from 0 to 1. It is the least overlap of its tissues, its deep
/// grey matter and its hindbrain. The ventricles are left out, since a narrow one overlaps little in the best
/// of fits.
double template_overlap(const registration::Registration& fit);

/// Returns the whole displacement of each voxel of a grid, in mm and in ITK's LPS world. The three components
/// follow one another along z.
Volume<float> itk_displacements(const registration::Deformation& deformation, const Grid& grid);

/// Returns the Jacobian determinant of a grid's `itk_displacements`, for the voxels that are not on its
/// faces.
Volume<float> jacobian_of(const Volume<float>& displacements, const Grid& grid);

/// Carries the shares of CSF, grey and white matter, from 0 to 255, from the box `brain` of the grid `scan`
/// onto a template's.
std::array<Volume<u8>, 3> carry_tissues(const std::array<Volume<u8>, 3>& shares, const Grid& scan,
                                        const Box& brain, const registration::Deformation& to_scan,
                                        const Grid& onto);

/// Returns the volume of a tissue that the scan has for each unit of the template's volume.
Volume<float> modulated(const Volume<u8>& shares, const Volume<float>& jacobian);
/// Returns a map with its values rounded as the modulated ones are.
Volume<float> rounded_map(const Volume<float>& values);

/// Returns the sum of the shares in each region from 0 to `last_region`, in voxels. Waits for the GPU.
std::vector<double> sum_regions(const Volume<u16>& regions, const Volume<u8>& shares, int last_region);

}  // namespace gpuseg::brain
