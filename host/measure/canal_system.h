// Finds a tooth's roots, and the course of each canal in them. Places are in the tooth's frame, in mm.
#pragma once

#include "host/measure/path_cover.h"
#include "host/measure/polyline.h"
#include "host/measure/roots.h"

namespace gpuseg {

/// An opening is a place where a canal meets the root's outer surface.
struct Opening {
  Float3 centre;
  Float3 area;  // This vector points along the opening's normal, and its length is the area in mm².
  int region = -1;
};

struct MainCanal {
  SectionPath path;  // The path begins at the canal's orifice.
  Polyline line;     // The centre line has a point for each region of the path, and goes on to the foramen.
  std::optional<Opening> foramen;
  float volume = 0;
};

/// An accessory canal leaves the main canal with the index `canal`, at the length `arc` along its centre
/// line.
struct SideCanal {
  int canal;
  float arc;
  Opening foramen;
};

struct CanalSystem {
  SectionGraph graph;
  std::vector<RootShape> roots;
  std::vector<MainCanal> canals = {};  // The canals are sorted by root, and then by falling volume.
  std::vector<SideCanal> side_canals = {};
  /// Each root's canals are counted from this section, which is the first below the pulp chamber.
  std::vector<int> first_counted = {};
};

CanalSystem find_canal_system(const LabelRuns& tooth, const FramedTooth& shape, Executor& threads);

}  // namespace gpuseg
