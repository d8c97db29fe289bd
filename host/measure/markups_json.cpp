// Writes the canals' centre lines as curves in 3D Slicer's markups format.
#include <fmt/format.h>

#include "host/io/json.h"
#include "host/measure/canal_tables.h"

namespace gpuseg {

std::string slicer_curves(const std::vector<Tooth>& teeth) {
  // Slicer recognises the format by this schema's name, and downloads nothing.
  Json json{{"@schema",
             "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
             "Schema/markups-schema-v1.0.0.json#"},
            {"markups", Json::array()}};
  const auto add = [&](const std::string& name, const std::vector<Point>& line) {
    Json points = Json::array();
    for (const Point& point : line) points.push_back({{"position", point}});
    json["markups"].push_back({{"type", "Curve"},
                               {"name", name},
                               {"coordinateSystem", "RAS"},
                               {"locked", true},
                               {"controlPoints", points},
                               {"display", {{"pointLabelsVisibility", false}, {"glyphScale", 1}}}});
  };
  for (std::size_t tooth = 0; tooth < teeth.size(); ++tooth) {
    for (int number = 1; const Root& root : teeth[tooth].roots) {
      const std::string owner = fmt::format("tooth {} root {}", tooth + 1, number++);
      for (int own = 1; const RootCanal& canal : root.canals)
        add(fmt::format("{} canal {}", owner, own++), canal.centre_line);
      for (int own = 1; const AccessoryCanal& canal : root.accessory_canals)
        add(fmt::format("{} accessory {}", owner, own++), canal.centre_line);
    }
  }
  return to_text(json, -1);
}

}  // namespace gpuseg
