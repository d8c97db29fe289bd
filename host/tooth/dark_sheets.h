// Links the valleys in dentine into dark sheets by hysteresis, and chooses the sheets that are cracks.
#pragma once

#include "host/tooth/rings.h"
#include "host/tooth/valleys.h"

namespace gpuseg::tooth {

/// The points of a sheet, in the order of their voxels.
using Points = std::vector<ValleyPoint>;

/// What the search needs to know of the scan. Levels are intensities.
struct CrackSearch {
  float dentine, contrast;
  float max_width;  // The widest crack, in the shortest sides of the scan's voxel.
};

/// The limits of one search, in intensities.
struct SheetLimits {
  float faint, deep;
  float darkest;          // A darker shade is that of a gap that is too wide.
  float shade_per_voxel;  // The mean intensity of a valley's floor and flanks falls by this much for each
                          // voxel of the gap's width.
};

/// The sheets that may be cracks, and a few facets of each.
struct DarkSheets {
  SheetLimits limits = {};
  std::vector<Points> deep = {};
  std::vector<Facet> facets = {};
};

/// Searches all the finder's dentine, about `slab_voxels` at a time.
DarkSheets find_sheets(const ValleyFinder& finder, const CrackSearch& search, i64 slab_voxels);

/// Returns the cracks in the sheets. A crack has a core that is deep, broad, of even width and no part of a
/// ring.
std::vector<Points> cracks_among(const DarkSheets& sheets, const ValleyFinder& finder,
                                 const std::optional<RingAxis>& rings);

/// Whether one sheet goes on in another's plane, beyond a gap that a ring or a thin canal has left between
/// them.
bool continues(const Points& one, const Points& other, Float3 sides);

}  // namespace gpuseg::tooth
