// Finds the stresses at a model's nodes from those at its integration points, and their peaks in the root.
#pragma once

#include "host/fracture/calculix.h"

namespace gpuseg::fracture {

struct StressField {
  std::vector<Stress> tensors;
  std::vector<float> principal;  // Each node has its largest principal stress here, in MPa.
  LoadCase peaks;
  Float3 peak_place;  // The averaged stress peaks at this place in the tooth's frame.
};

StressField find_stresses(const mesh::ElementMesh& model, const Solution& solution, const std::string& name);

}  // namespace gpuseg::fracture
