// Finds a tooth's roots, and the course of each canal in them. Places are in the tooth's frame, in mm.
#pragma once

#include "host/measure/configuration.h"
#include "host/measure/polyline.h"
#include "host/measure/roots.h"

namespace gpuseg {

/// An opening is a place where a canal meets the root's outer surface.
struct Opening {
  Float3 centre;
  Float3 area;  // This vector points along the opening's normal, and its length is the area in mm².
  int node = kAbsent;
};

/// How far a basin belongs to a canal.
struct Claim {
  /// The closeness is 1 for the canal's own lumen, and falls to 0 for a basin that lies apart from it.
  float closeness = 0;
  /// The canal has this part of the basin's volume. The parts of all canals sum to 1 in a basin that touches
  /// any.
  float part = 0;
};

struct Course {
  Polyline line{{Float3{}}};  // The centre line runs from the orifice to the root's surface.
  Polyline seen = line;       // This is the line down to where the labels lose the canal.
  float unseen = 0;           // This many mm of the line run where the labels show no canal.
  std::optional<Opening> foramen = {};
};

struct MainCanal {
  int path = 0, root = 0;
  int orifice = 0;                 // The canal begins in this section.
  std::vector<Claim> claims = {};  // There is a claim on each basin of the graph.
  float volume = 0;
  Course course = {};

  /// Returns the arc length at which the centre line passes each basin, or NaN if the canal has no part of
  /// it.
  [[nodiscard]] std::vector<float> arcs_of_basins(const BasinGraph& graph) const;
};

/// An accessory canal leaves the main canal with the index `canal`, at the length `arc` along its centre
/// line.
struct SideCanal {
  int canal;
  float arc;
  Opening foramen;
};

struct CanalSystem {
  Roots roots;
  BasinGraph graph;
  std::vector<RidgePath> paths = {};
  std::vector<Reading> readings = {};  // The usual reading of the paths comes first.
  std::vector<MainCanal> canals = {};  // The canals are sorted by root, and then by falling volume.
  std::vector<SideCanal> side_canals = {};
};

/// Maps the depths where the runs are, and traces them on the host's threads.
CanalSystem find_canal_system(const DeviceRuns& runs, const FramedTooth& shape);

}  // namespace gpuseg
