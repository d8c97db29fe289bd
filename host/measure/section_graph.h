// Builds the Reeb graph of a tooth's roots or canals by height: its nodes are the regions of thin sections
// across the long axis, and its edges join regions that continue each other. Lengths are in mm.
#pragma once

#include "host/measure/slicer.h"
#include "host/measure/tooth_frame.h"

namespace gpuseg {

struct SectionRegion {
  int section = 0;  // Sections are numbered from the neck down.
  Float3 centre = {};
  float radius = 0;  // This is the radius of the largest circle that fits into the region.
  float volume = 0, filled_volume = 0;
  int piece = 0;   // Regions that touch within their section share a piece number.
  int system = 0;  // Regions that are connected through any sections share a system number.
  /// `part_of` is the index of the region into which this one was merged, or -1 if there is none.
  int part_of = -1;
  std::vector<int> above = {}, below = {};
};

struct SectionGraph {
  struct Section : Slice {
    int first_region = 0;
    std::vector<i16> ids = {};  // Each pixel holds its region's index minus `first_region`, or -1 for none.
    std::vector<bool> is_core = {};

    [[nodiscard]] int region_at(Int3 p) const;
  };

  Grid lattice;  // Each plane of this grid is one section, and its world is the tooth's frame.
  AffineTransform to_pixels;
  std::vector<Section> cuts = {};
  /// The regions are in the order of their sections, followed by those that bridge gaps.
  std::vector<SectionRegion> regions = {};

  [[nodiscard]] float step() const { return static_cast<float>(lattice.to_world.axes[0].x); }
  [[nodiscard]] int sections() const { return lattice.size.z; }
  [[nodiscard]] int section_at(double height) const { return nearest_voxel(to_pixels({0, 0, height})).z; }
  /// Returns the index of the region at a place or within a pixel of it, or -1 if there is none.
  [[nodiscard]] int region_near(Float3 place) const;
  void connect(int upper, int lower);
  /// Merges the region `part` into the region `whole` of the same section.
  void absorb(int part, int whole);
  /// Joins two regions by a straight line of new regions that have no volume.
  void bridge(int upper, int lower);
};

/// Builds the graph. A section is divided into regions wherever it is much narrower than on both sides, as at
/// an isthmus.
SectionGraph build_section_graph(Subject subject, const LabelRuns& tooth, const ToothFrame& frame,
                                 Executor& threads);

}  // namespace gpuseg
