// Meshes a tooth as quadratic tetrahedra, in its own frame. The labels are resampled, their surfaces smoothed
// and coarsened, the inside filled, and the edges curved.
#include <map>

#include "host/mesh/quadratic.h"
#include "host/mesh/socket.h"
#include "host/mesh/spurs.h"
#include "host/mesh/tet_mesh.h"

namespace gpuseg::mesh {
namespace {

/// These settings size the mesh. A tooth unit (host/measure/tooth_frame.h) is about 1 mm in a molar.
constexpr struct {
  float min_side = 0.1F;   // The labels are resampled to voxels of at least this many tooth units.
  float default_edge = 2;  // By default, the longest edge has this many tooth units.
  /// An element size is refused if it is under `min_edge` tooth units or under `min_edge_voxels` voxels.
  float min_edge = 0.35F, min_edge_voxels = 3;
  float speck = 0.03F;  // A piece of under this many cubic tooth units is a speck, and is removed.
  int min_speck_voxels = 6;
  /// Smoothing moves a surface by at most this many voxels, which spares thin layers.
  float max_offset = 0.42F;
  float min_jacobian = 0.3F;  // A curved element's Jacobian keeps at least this share of the straight one's.
} kTets;

MeshImage prepare_image(const LabelRuns& labels, const Zones& zones, const std::optional<Socket>& socket,
                        Executor& threads) {
  const Grid& grid = zones.frame.voxels;
  const float side = max(kTets.min_side * zones.frame.unit, cbrtf(static_cast<float>(grid.voxel_volume())));
  Float3 step = all_axes(side) / to_float(grid.spacing());
  // Resampling to nearly the same voxel size would only add a moiré.
  for (int axis = 0; axis < 3; ++axis) step[axis] = step[axis] > 0.8F && step[axis] < 1.3F ? 1 : step[axis];
  if (resampled_count(labels.box(), step) > kMaxVoxels)
    throw input_error("is too slender or scattered for tetrahedra");
  MeshImage image = resample_for_mesh(labels, grid, step, true, threads);
  std::vector<u8> order = labels_by_volume(labels);
  blunt_foramina(image, zones, threads);
  make_well_composed(image, order, threads);
  if (socket) add_socket(image, zones, *socket);
  const float speck = kTets.speck * powf(zones.frame.unit / side, 3);
  remove_specks(image, max(nearest_int(speck), kTets.min_speck_voxels), threads);
  order.insert(order.begin(), {kCancellous, kBone, kLigament});
  do {
    make_well_composed(image, order, threads);
  } while (socket && keep_bone_off_tooth(image));
  return image;
}

/// Returns the smooth surfaces of the labels in the image, coarsened to edges of at most `edge` mm.
CoarseSurface make_surface(const Source& tooth, const MeshImage& image, float edge, float refinement,
                           const std::stop_token& stop, Executor& threads) {
  std::vector<double> in_voxels(kLabelValues), in_mm3(kLabelValues);
  for (const u8 label : image.labels) ++in_voxels[label];
  if (in_voxels[kDentine] == 0) throw input_error("has too little dentine for tetrahedra");
  for (int label = 1; label < kToothLabels; ++label) {
    in_voxels[label] = image.volume_of(tooth.labels.voxels(label));
    in_mm3[label] = tooth.volume_mm3(tooth.labels.voxels(label));
  }
  SurfaceNet net = make_surface_net(image, in_voxels, kTets.max_offset, threads, kLigament);
  return remesh(FineSurface::analyse(std::move(net), image, edge / kLongestEdge, refinement), in_mm3, stop);
}

/// Returns the determinant of an element's Jacobian at the point with these barycentric coordinates.
float jacobian(const ElementMesh& mesh, std::span<const int> nodes, const Shares& shares) {
  const std::array<Float3, 4> slopes = slopes_at(mesh.nodes, nodes, shares);
  return six_volumes(slopes[0], slopes[1], slopes[2], slopes[3]);
}

Shares towards_corner(int corner, float own) {
  Shares shares{};
  shares.fill((1 - own) / 3);
  shares[corner] = own;
  return shares;
}

/// Halves the bulges of the edges of every element that they distort, until no element is distorted.
void straighten_distorted(ElementMesh& mesh) {
  const auto is_distorted = [&](std::span<const int> nodes) {
    const float straight = mesh.corner_volumes(nodes);
    for (int i = 0; i < 8; ++i) {
      if (jacobian(mesh, nodes, towards_corner(i % 4, i < 4 ? 1 : kGaussOwn)) / straight < kTets.min_jacobian)
        return true;
    }
    return false;
  };
  // The bulges are halved in at most this many rounds, after which nothing is left of them.
  constexpr int kMaxRounds = 24;
  bool again = true;
  for (int round = 0; round < kMaxRounds && std::exchange(again, false); ++round) {
    for (int element = 0; element < mesh.elements(); ++element) {
      const std::span<const int> nodes = mesh.nodes_of(element);
      if (!is_distorted(nodes)) continue;
      again = true;
      for (int edge = 4; const auto& [i, j] : kTetEdges) {
        Float3& middle = mesh.nodes[nodes[edge++]];
        middle = middle * 0.5F + (mesh.nodes[nodes[i]] + mesh.nodes[nodes[j]]) * 0.25F;
      }
    }
  }
}

void add_elements(TetMesh tets, const CoarseSurface& surface, ElementMesh& mesh) {
  for (Tet& tet : tets.tets) {
    Float3 centre;
    for (const int corner : tet.corners) centre = centre + tets.vertices[corner] * 0.25F;
    if (tet.label == kFilling && mesh.zones.in_root(centre)) tet.label = kRootFilling;
    if (mesh.zones.frame.handedness() < 0) std::swap(tet.corners[0], tet.corners[1]);
  }
  // Sorting each part by height gives neighbouring nodes close numbers, which spares a solver's caches.
  std::ranges::stable_sort(
      tets.tets, {}, [&](const Tet& tet) { return std::pair(tet.label, tets.vertices[tet.corners[0]].z); });
  // `numbers` maps each edge to its middle node. A corner is keyed as the edge from a vertex to itself.
  std::unordered_map<u64, int> numbers;
  const auto add_node = [&](int a, int b) {
    const auto [entry, is_new] = numbers.try_emplace(edge_key(a, b), static_cast<int>(mesh.nodes.size()));
    mesh.connectivity.push_back(entry->second);
    if (!is_new) return;
    const auto bulge = surface.bulges.find(entry->first);
    mesh.nodes.push_back((tets.vertices[a] + tets.vertices[b]) * 0.5F +
                         (bulge != surface.bulges.end() ? bulge->second : Float3{}));
  };
  for (const Tet& tet : tets.tets) {
    for (const int corner : tet.corners) add_node(corner, corner);
    for (const auto& [i, j] : kTetEdges) add_node(tet.corners[i], tet.corners[j]);
    mesh.parts.push_back(tet.label);
  }
  straighten_distorted(mesh);
  for (int element = 0; element < mesh.elements(); ++element) {
    for (int i = 0; i < 4; ++i)
      mesh.volumes_mm3[mesh.parts[element]] +=
          fabsf(jacobian(mesh, mesh.nodes_of(element), towards_corner(i, kGaussOwn))) / 24;
  }
}

void add_boundaries(ElementMesh& mesh) {
  std::map<std::array<int, 3>, Face> unmatched;
  for (int element = 0; element < mesh.elements(); ++element) {
    for (int side = 0; side < 4; ++side) {
      const Face face{element, side, -1, kOutside};
      std::array<int, 3> corners{};
      std::copy_n(mesh.nodes_of(face).begin(), 3, corners.begin());
      std::ranges::sort(corners);
      const auto [entry, is_new] = unmatched.try_emplace(corners, face);
      if (is_new) continue;
      const Face other = unmatched.extract(entry).mapped();
      if (mesh.parts[element] == mesh.parts[other.element]) continue;
      mesh.boundaries.push_back({element, side, other.element, mesh.parts[other.element]});
      mesh.boundaries.push_back({other.element, other.side, element, mesh.parts[element]});
    }
  }
  for (const auto& [corners, face] : unmatched) mesh.boundaries.push_back(face);
}

void add_sets(ElementMesh& mesh, bool has_socket) {
  const Zones& zones = mesh.zones;
  std::vector<int> held;
  std::vector<int> biting;
  for (Face& face : mesh.boundaries) {
    const u8 part = mesh.parts[face.element];
    const std::array<int, 6> nodes = mesh.nodes_of(face);
    Shares middle{};
    for (int i = 0; i < 3; ++i) middle[kTetSides[face.side][i]] = 1.0F / 3;
    const SurfacePoint centre = point_on(mesh, face, middle);
    face.is_canal_wall = part == kDentine && is_canal(face.beyond) && zones.frame.in_root(centre.place);
    if (face.beyond != kOutside) continue;
    const bool is_crest = centre.outwards.z > 0.5F;
    if (has_socket ? is_bone(part) && !is_crest : part != kEnamel && zones.in_root(centre.place))
      held.insert(held.end(), nodes.begin(), nodes.end());
    if (part != kPulp && zones.bites(centre.place, centre.outwards))
      biting.insert(biting.end(), nodes.begin(), nodes.end());
  }
  mesh.node_sets = {{has_socket ? "SUPPORT" : "ROOT_SURFACE", held}, {"BITING_SURFACE", biting}};
  for (auto& [name, nodes] : mesh.node_sets) {
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  }
}

}  // namespace

ElementMesh make_tetrahedra(const Source& tooth, std::optional<double> element_mm,
                            const std::optional<Socket>& socket, const std::stop_token& stop,
                            Executor& threads) {
  kTetGen.require();
  const ToothFrame frame = find_frame({tooth.labels, threads.host()}, grid_in_mm(tooth.geometry)).frame;
  const double usual_edge = round_to_digits(kTets.default_edge * frame.unit, 2).value();
  const double voxel_limit = kTets.min_edge_voxels * largest(frame.voxels.spacing());
  const double min_edge = round_to_digits(max<double>(kTets.min_edge * frame.unit, voxel_limit), 2).value();
  ElementMesh mesh{Zones(frame, 0), frame.to_world, element_mm.value_or(max(usual_edge, min_edge)), 10};
  if (mesh.element_mm < min_edge)
    throw input_error("has too little detail for tetrahedra under {:g} mm; give a larger `element_size`",
                      min_edge);
  const auto edge = static_cast<float>(mesh.element_mm);
  const float refinement = sqrtf(static_cast<float>(mesh.element_mm / usual_edge));

  const MeshImage image = prepare_image(tooth.labels, mesh.zones, socket, threads.host());
  const CoarseSurface surface = make_surface(tooth, image, edge, refinement, stop, threads);
  TetMesh tets = fill_with_tets(surface, edge, stop);
  improve(tets, surface, edge);
  add_elements(std::move(tets), surface, mesh);
  add_boundaries(mesh);
  add_sets(mesh, socket.has_value());
  return mesh;
}

}  // namespace gpuseg::mesh
