#include "host/fracture/stresses.h"

#include <Eigen/Eigenvalues>

namespace gpuseg::fracture {
namespace {

using mesh::ElementMesh;

constexpr struct {
  float below_neck =
      0.5F;  // Peaks lie this many tooth units below the enamel's edge, a notch where no stress settles.
  float radius = 0.5F;   // Stresses are averaged within this many tooth units.
  int candidates = 400;  // The average is taken around this many nodes with the largest stresses.
  int samples = 5;       // The average takes this many samples along an element's edge.
} kPeaks;

float largest_principal(const Stress& s) {
  Eigen::Matrix3d tensor;
  tensor << s[0], s[3], s[4], s[3], s[1], s[5], s[4], s[5], s[2];
  return static_cast<float>(Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>()
                                .computeDirect(tensor, Eigen::EigenvaluesOnly)
                                .eigenvalues()[2]);
}

/// Extrapolates the stress, which is linear in an element, from its four integration points to its nodes.
std::array<Stress, 10> at_nodes(const std::array<Stress, 4>& points) {
  std::array<Stress, 10> nodes{};
  for (int k = 0; k < 6; ++k) {
    const float sum = points[0][k] + points[1][k] + points[2][k] + points[3][k];
    for (int i = 0; i < 4; ++i)
      nodes[i][k] = (points[i][k] - mesh::kGaussOther * sum) / (mesh::kGaussOwn - mesh::kGaussOther);
    for (int node = 4; const auto& [i, j] : mesh::kTetEdges)
      nodes[node++][k] = (nodes[i][k] + nodes[j][k]) / 2;
  }
  return nodes;
}

/// Returns the mean of the largest principal stress in the dentine around a place, with a smoothly falling
/// weight.
float average_around(const ElementMesh& model, const std::vector<float>& principal, Float3 centre) {
  const float radius = kPeaks.radius * model.zones.frame.unit;
  const int n = kPeaks.samples;
  double sum = 0;
  double weights = 0;
  const auto dentine = std::ranges::equal_range(model.parts, u8{kDentine});
  for (auto element = dentine.begin() - model.parts.begin(); element < dentine.end() - model.parts.begin();
       ++element) {
    const std::span<const int> nodes = model.nodes_of(static_cast<int>(element));
    if (length(model.nodes[nodes[0]] - centre) > radius + model.element_mm) continue;
    const float volume = fabsf(model.corner_volumes(nodes)) / 6;
    for (int i = 0; i < n * n * n; ++i) {
      const Int3 p = position_of(i, all_axes(n));
      const int steps[] = {p.x, p.y, p.z, n - 1 - p.x - p.y - p.z};
      if (steps[3] < 0) continue;
      Float3 place;
      float value = 0;
      for (int k = 0; k < 4; ++k) {
        const float share = (static_cast<float>(steps[k]) + 0.25F) / static_cast<float>(n);
        place = place + model.nodes[nodes[k]] * share;
        value += principal[nodes[k]] * share;
      }
      const float weight =
          volume * square(max(1 - dot(place - centre, place - centre) / square(radius), 0.0F));
      sum += weight * value;
      weights += weight;
    }
  }
  return weights > 0 ? static_cast<float>(sum / weights) : -INFINITY;
}

/// Returns each node's mean stress over its elements. Stress jumps between materials, so a node that touches
/// dentine takes only the dentine's, and is marked in `is_dentine`.
std::vector<Stress> nodal_stresses(const ElementMesh& model, const Solution& solution,
                                   std::vector<bool>& is_dentine) {
  std::vector<Stress> tensors(model.nodes.size());
  std::vector<float> counts(model.nodes.size());
  for (const bool takes_dentine : {true, false}) {
    for (int element = 0; element < model.elements(); ++element) {
      if ((model.parts[element] == kDentine) != takes_dentine) continue;
      const std::array<Stress, 10> own = at_nodes(solution.stresses[element]);
      for (int i = 0; i < model.nodes_each; ++i) {
        const int node = model.nodes_of(element)[i];
        if (!takes_dentine && is_dentine[node]) continue;
        is_dentine[node] = takes_dentine;
        ++counts[node];
        std::ranges::transform(tensors[node], own[i], tensors[node].begin(),
                               [&](float mean, float value) { return mean + (value - mean) / counts[node]; });
      }
    }
  }
  return tensors;
}

/// Returns the nodes of the root's dentine that have the largest principal stresses, largest first.
std::vector<int> candidate_nodes(const ElementMesh& model, const std::vector<bool>& is_dentine,
                                 const std::vector<float>& principal) {
  const Float3 margin{0, 0, kPeaks.below_neck * model.zones.frame.unit};
  std::vector<int> root;
  for (int node = 0; node < std::ssize(model.nodes); ++node) {
    if (is_dentine[node] && model.zones.in_root(model.nodes[node] + margin)) root.push_back(node);
  }
  if (root.empty()) throw input_error("has no dentine in its root");
  std::ranges::stable_sort(root, std::greater(), [&](int node) { return principal[node]; });
  root.resize(min<std::size_t>(root.size(), kPeaks.candidates));
  return root;
}

StressPeak peak_at(const ElementMesh& model, float mpa, int node) {
  const bool is_on_wall = std::ranges::any_of(model.canal_wall, [&](const mesh::Face& face) {
    return std::ranges::count(mesh::kTetSides[face.side], node,
                              [&](int i) { return model.nodes_of(face.element)[i]; }) > 0;
  });
  return {mpa, model.in_world(model.nodes[node]), model.nodes[node].z - model.zones.frame.bottom(),
          is_on_wall};
}

}  // namespace

StressField find_stresses(const ElementMesh& model, const Solution& solution, const std::string& name) {
  std::vector<bool> is_dentine(model.nodes.size());
  StressField field;
  field.tensors = nodal_stresses(model, solution, is_dentine);
  std::ranges::transform(field.tensors, std::back_inserter(field.principal), largest_principal);
  const std::vector<int> nodes = candidate_nodes(model, is_dentine, field.principal);
  std::pair<float, int> best{-INFINITY, nodes[0]};
  for (const int node : nodes)
    best = std::max(best, {average_around(model, field.principal, model.nodes[node]), node});
  field.peaks = {name, peak_at(model, field.principal[nodes[0]], nodes[0]),
                 peak_at(model, best.first, best.second)};
  field.peak_place = model.nodes[best.second];
  return field;
}

}  // namespace gpuseg::fracture
