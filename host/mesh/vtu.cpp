// Writes a model and any results on it for ParaView. VTK orders an element's nodes as Abaqus does.
#include "host/mesh/element_mesh.h"

namespace gpuseg::mesh {

std::string vtu_text(const ElementMesh& mesh, const std::vector<NodeField>& fields) {
  constexpr int kHexahedron = 12, kQuadraticTetrahedron = 24;
  std::string text = fmt::format(
      "<?xml version=\"1.0\"?>\n<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" "
      "byte_order=\"LittleEndian\">\n"
      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n",
      mesh.nodes.size(), mesh.elements());
  const auto add = [&](const char* type, const std::string& name, int components, const auto& values) {
    fmt::format_to(std::back_inserter(text),
                   "<DataArray type=\"{}\" Name=\"{}\"{} format=\"ascii\">\n{}\n</DataArray>\n", type, name,
                   components > 1 ? fmt::format(" NumberOfComponents=\"{}\"", components) : "",
                   fmt::join(values, " "));
  };
  std::vector<float> coordinates;
  for (const Float3 node : mesh.nodes) {
    for (const double mm : mesh.in_world(node)) coordinates.push_back(static_cast<float>(mm));
  }
  std::vector<int> ends(mesh.elements());
  for (int i = 0; i < mesh.elements(); ++i) ends[i] = (i + 1) * mesh.nodes_each;
  text += "<Points>\n";
  add("Float32", "Points", 3, coordinates);
  text += "</Points>\n<Cells>\n";
  add("Int32", "connectivity", 1, mesh.connectivity);
  add("Int32", "offsets", 1, ends);
  add("UInt8", "types", 1,
      std::vector(ends.size(), mesh.nodes_each == 8 ? kHexahedron : kQuadraticTetrahedron));
  text += "</Cells>\n<CellData Scalars=\"tissue\">\n";
  add("UInt8", "tissue", 1, mesh.parts);
  text += "</CellData>\n<PointData>\n";
  for (const auto& [name, components, values] : fields) add("Float32", name, components, values);
  return text.append("</PointData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n");
}

}  // namespace gpuseg::mesh
