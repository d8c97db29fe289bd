#include "host/report/preview_json.h"

namespace gpuseg::report {

Json json_of(const std::optional<Preview>& preview) {
  if (!preview) return nullptr;
  const auto& [layout, histogram] = *preview;
  Json slices{{"size", layout.size}, {"placed", layout.placed}};
  for (const auto& [tissue, colour] : layout.colours) slices["colours"][tissue] = colour;
  for (const auto& [left, size, extent, axis, index] : layout.tiles)
    slices["tiles"].push_back(
        {{"left", left}, {"size", size}, {"extent", extent}, {"axis", axis}, {"index", index}});
  return {{"slices", slices},
          {"histogram", {{"low", histogram.low}, {"step", histogram.step}, {"counts", histogram.counts}}}};
}

std::optional<Preview> preview_from(const Json& json) try {
  const Json& slices = json.at("slices");
  const Json& histogram = json.at("histogram");
  Preview preview{{slices.at("size"), slices.at("placed")},
                  {histogram.at("low"), histogram.at("step"), histogram.at("counts")}};
  for (const auto& colour : slices.at("colours").items())
    preview.slices.colours.emplace_back(colour.key(), colour.value());
  for (const Json& tile : slices.at("tiles"))
    preview.slices.tiles.push_back(
        {tile.at("left"), tile.at("size"), tile.at("extent"), tile.at("axis"), tile.at("index")});
  return preview;
} catch (const Json::exception&) {
  return std::nullopt;  // the scan's row is shown without pictures
}

}  // namespace gpuseg::report
