#include "host/fracture/calculix.h"

#include <fstream>
#include <map>
#include <numbers>

#include "host/core/text.h"
#include "host/io/output_file.h"

namespace gpuseg::fracture {
namespace {

/// Returns the nodal forces of a bite as deck lines. An even traction on a quadratic triangle acts only on
/// the middles of its edges, a third on each.
std::string bite(const mesh::ElementMesh& model, Double3 direction, double newtons) {
  std::map<int, double> shares;
  double total = 0;
  for (const auto& [element, side] : model.biting_faces) {
    const auto node = [&, own = model.nodes_of(element), nodes = mesh::kTetSides[side]](int i) {
      return own[nodes[i]];
    };
    const float area = length(
        cross(model.nodes[node(1)] - model.nodes[node(0)], model.nodes[node(2)] - model.nodes[node(0)]));
    for (int i = 3; i < 6; ++i) shares[node(i)] += area;
    total += 3.0 * area;
  }
  const Double3 force = model.to_world.vector(direction) * (newtons / total);
  std::string text = "*CLOAD, OP=NEW\n";
  for (const auto& [node, share] : shares) {
    for (int axis = 0; axis < 3; ++axis)
      text += fmt::format("{}, {}, {:.6e}\n", node + 1, axis + 1, share * force[axis]);
  }
  return text;
}

Error failure(const std::string& output) {
  std::string_view rest = std::string_view(output).substr(min(output.find("*ERROR"), output.size()));
  return Error(rest.empty()
                   ? "CalculiX stopped, as it does with too little memory; give a larger `element_size`"
                   : fmt::format("CalculiX failed: {}", take_line(rest)));
}

}  // namespace

std::vector<Load> loads_on(const mesh::ElementMesh& model, const FractureSettings& settings,
                           std::vector<std::string>& warnings) {
  std::vector<Load> loads;
  if (model.biting_faces.empty()) {
    warnings.emplace_back("has no surface to bite on, so the bites are left out");
  } else {
    const double newtons = settings.bite_newtons;
    const double angle = settings.oblique_degrees * std::numbers::pi / 180;
    loads.push_back(
        {"axial", fmt::format("A bite of {:g} N along the axis", newtons), bite(model, {0, 0, -1}, newtons)});
    loads.push_back({"oblique", fmt::format("A bite of {:g} N at {:g}°", newtons, settings.oblique_degrees),
                     bite(model, {std::sin(angle), 0, -std::cos(angle)}, newtons)});
  }
  if (model.canal_wall.empty()) {
    warnings.emplace_back("has no canal in its root, so the packing is left out");
  } else {
    loads.push_back({"packing", fmt::format("{:g} MPa in the canals", settings.pressure_mpa),
                     fmt::format("*CLOAD, OP=NEW\n*DSLOAD\nCANAL_WALL, P, {:g}\n", settings.pressure_mpa)});
  }
  return loads;
}

std::string model_deck(const mesh::ElementMesh& model) {
  return deck_text(model) +
         fmt::format("*ELSET, ELSET=ALL_ELEMENTS, GENERATE\n1, {}\n*BOUNDARY\nSUPPORT, 1, 3\n",
                     model.elements());
}

// Conjugate gradients take a third of the time of the direct solver, and a small part of its memory.
std::string load_step(const Load& load) {
  return fmt::format(
      "** {}\n*STEP\n*STATIC, SOLVER=ITERATIVE SCALING\n{}*NODE PRINT, NSET=ALL_NODES\nU\n"
      "*EL PRINT, ELSET=ALL_ELEMENTS\nS\n*END STEP\n",
      load.name, load.keywords);
}

Solution solve(const mesh::ElementMesh& model, const std::string& deck, const std::stop_token& stop) {
  const ScratchFolder folder;
  write_text_file(folder.path() / "model.inp", deck);
  const Program::Result result = kCalculix.run({"model"}, folder, stop);
  if (!result.succeeded || result.output.find("*ERROR") != std::string::npos) throw failure(result.output);

  std::ifstream file(folder.path() / "model.dat");
  std::optional<Solution> solution = parse_solution(file, model.nodes.size(), model.elements());
  if (!solution) throw failure(result.output);
  return std::move(*solution);
}

}  // namespace gpuseg::fracture
